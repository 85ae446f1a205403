import json
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from support.processes import environment

EXAMPLE = Path(__file__).parents[2] / "examples/train_hashing.py"


def test_two_ranks_learn_and_score_as_one_process_does(where, embedded, tmp_path):
    torch = pytest.importorskip("torch")
    done = subprocess.run(
        [sys.executable, EXAMPLE, "--epochs", "3", "--save", tmp_path / "weights.pt"],
        capture_output=True,
        text=True,
        env=environment(SCOREWIRE_SERVER=where[-1] if where else ""),
        timeout=240,
    )
    assert done.returncode == 0, done.stderr
    first, second, last = map(json.loads, done.stdout.splitlines())
    assert first["map"] < second["map"] < last["map"]
    assert last["map"] > 0.7  # chance is about 0.1

    example = runpy.run_path(str(EXAMPLE))
    model, arrays = example["make_model"](), {}
    model.load_state_dict(torch.load(tmp_path / "weights.pt"))
    for side, split in zip(("query", "gallery"), example["make_splits"]()[1:], strict=True):
        assert len(split) % example["RANKS"], "the sampler should have to pad"
        _, features, labels = split.tensors
        arrays |= {f"{side}_codes": model(features), f"{side}_labels": labels}
    codes, embeddings = (future.result() for future in example["submit"](embedded, arrays).values())
    assert {name: last[name] for name in codes.scalars()} == pytest.approx(codes.scalars(), abs=1e-12)
    # Batches of another size move the outputs in their last digits, which a sign hides and a distance does not.
    assert last["embeddings/map_at_r"] == pytest.approx(embeddings.map_at_r, abs=1e-5)
    assert first["embeddings/map_at_r"] < last["embeddings/map_at_r"]
