"""The manual's examples, run as they are printed, on files of the names that they use."""

import doctest
import os
import re
import signal
import subprocess
import sys
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from scipy.io import savemat

from scorewire import synthetic
from support.processes import environment, free_port

ROOT = Path(__file__).parents[2]
PAGE_NAMES = "library retrieval embeddings tracking tracking-files mot output plots runs challenges server scaling"
PAGES = ["README.md", *(f"docs/{name}.md" for name in PAGE_NAMES.split())]
# Two things change: a page's hosts become loopback, and a server gets time to start.
PRELUDE = """
set -e
scorewire() {
  case $1 in
    serve | init) exec scorewire "$@" ;;
    backup) command scorewire "$@" ;;
    *) command scorewire "$@" --retry-seconds 60 ;;
  esac
}
"""


@pytest.fixture
def folder(tmp_path):
    for name, flipped in (("ours", 0.1), ("csq", 0.2), ("itq", 0.3)):
        job = synthetic.retrieval(50, 2000, 32, flipped=flipped)
        np.savez(tmp_path / name, query=job["query_codes"], gallery=job["gallery_codes"])
    for name in ("query_labels", "gallery_labels"):
        np.save(tmp_path / name, job[name])
    truth = dict(zip(("Shaking", "Bolt"), synthetic.truth(2, 50).values(), strict=True))
    results = {f"results/{name}": synthetic.tracker(truth, noise) for name, noise in (("KCF", 0.2), ("ECO", 0.1))}
    for path, sequences in {"OTB100/anno": truth, **results}.items():
        (tmp_path / path).mkdir(parents=True)
        for name, boxes in sequences.items():
            np.savetxt(tmp_path / path / f"{name}.txt", boxes, "%.2f", ",")
    crowd = synthetic.mot_truth()
    for name, rows in crowd.items():
        for path, contents in (
            (f"MOT17/train/{name}/gt/gt.txt", rows),
            (f"trackers/ours/{name}.txt", synthetic.mot_results(crowd)[name]),
        ):
            (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
            np.savetxt(tmp_path / path, contents, "%g", ",")
    people = synthetic.embeddings(30, 500, 16, classes=10, cameras=3)
    keys = {"embeddings": "f", "labels": "label", "cameras": "cam"}
    savemat(
        tmp_path / "pytorch_result.mat",
        {f"{side}_{key}": people[f"{side}_{name}"] for side in ("query", "gallery") for name, key in keys.items()},
    )
    return tmp_path


@pytest.mark.parametrize("page", PAGES)
def test_the_examples_run(folder, page):
    blocks = re.findall(r"^```(python|sh)\n(.*?)^```", (ROOT / page).read_text(), re.S | re.M)
    python, shell = ("\n".join(code for language, code in blocks if language == each) for each in ("python", "sh"))
    ports = defaultdict(lambda: str(free_port()))
    shell = re.sub(r"0\.0\.0\.0|[a-z-]+\.example\.org", "127.0.0.1", shell)
    shell = re.sub(r"\b(50051|8786|8443)\b", lambda port: ports[port[0]], shell)
    settings = environment(PATH=f"{Path(sys.executable).parent}:{environment()['PATH']}")
    printed = ""
    for command in ([sys.executable, "-c", python], ["bash", "-c", PRELUDE + shell]):
        with (folder / "printed").open("w") as output, (folder / "errors").open("w") as errors:
            done = subprocess.Popen(command, cwd=folder, env=settings, stdout=output, stderr=errors, process_group=0)
        try:
            assert done.wait() == 0, (folder / "errors").read_text()
        finally:
            with suppress(ProcessLookupError):  # a page need not leave any server behind
                os.killpg(done.pid, signal.SIGKILL)
        printed += (folder / "printed").read_text()
    assert re.search("'KCF'" if page.endswith("files.md") else r"\b0\.\d{3}|max_memory", printed)


def test_the_tutorial_prints_what_it_shows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = (ROOT / "docs/tutorial.md").read_text().replace("```\n", "\n")
    outcome = doctest.DocTestRunner().run(doctest.DocTestParser().get_doctest(text, {}, "tutorial", None, 0))
    assert outcome.attempted > 20 and not outcome.failed


def test_the_links_lead_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md"), ROOT / "examples/README.md"]:
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            linked = page.parent / target if target else page
            assert linked.exists(), (page.name, target)
            assert not anchor or f"# {anchor.replace('-', ' ')}\n" in linked.read_text().lower(), (page.name, anchor)
