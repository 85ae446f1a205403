"""The grpcurl commands in docs/wire.md, as typed there."""

import json
import re
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

from scorewire.v1 import evaluation_pb2, store_pb2, tokens_pb2
from support.processes import ADMIN_TOKEN, Server, environment, run

PAGE = (Path(__file__).parents[2] / "docs/wire.md").read_text()


@pytest.fixture
def typed(server, tmp_path):
    if not shutil.which("grpcurl"):
        pytest.skip("grpcurl is not installed")

    def run_block(word, address=server.address, flags="-plaintext", **settings):
        (block,) = (block for block in re.findall(r"```sh\n(.*?)```", PAGE, re.DOTALL) if word in block)
        script = block.replace("127.0.0.1:50051", address).replace("-plaintext", flags)
        command = ["bash", "-eo", "pipefail", "-c", script]
        done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, env=environment(**settings))
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run_block


def test_the_page_names_every_call():
    for module in (evaluation_pb2, store_pb2, tokens_pb2):
        (service,) = module.DESCRIPTOR.services_by_name.values()
        assert [method.name for method in service.methods if f"`{method.name}`" not in PAGE] == []


def test_reflection_and_health(typed):
    output = typed("Health/Check")
    assert "scorewire.v1.EvaluationService\n" in output
    assert '"status": "SERVING"' in output


def test_retrieval(typed):
    result = json.loads(typed("query_codes"))["result"]
    assert result["map"] == pytest.approx(5 / 6)
    assert result["pr_by_rank"]["precision"] == pytest.approx([1, 1 / 2, 2 / 3])


def test_embeddings_and_many_objects(typed):
    assert json.loads(typed("query_embeddings"))["result"]["mrr"] == 0.5
    assert json.loads(typed("/EvaluateMot"))["result"]["trackers"][0]["mota"] == 0.5


def test_streamed_tracking(typed):
    running, final = map(json.loads, re.split(r"\n(?=\{)", typed("/StreamTracking")))
    trackers = running["running"]["trackers"] + final["result"]["trackers"]
    assert [(tracker["frames"], tracker["mean_overlap"]) for tracker in trackers] == [(1, 1), (2, 0.75)]


def test_plot(typed, tmp_path):
    typed("/Plot")
    assert ElementTree.parse(tmp_path / "pr.svg").getroot().tag.endswith("svg")
    assert "ours" in (tmp_path / "pr.svg").read_text()


def test_the_flags_for_a_server_with_tls_and_tokens(typed, tmp_path):
    run("init", "--data-dir", tmp_path, "--host", "127.0.0.1")
    flags = re.search(r"`(-cacert .*?)`", PAGE)[1]
    with Server("--data-dir", tmp_path, token=ADMIN_TOKEN) as team:
        access = {"SCOREWIRE_CA": tmp_path / "tls/cert.pem", "SCOREWIRE_TOKEN": ADMIN_TOKEN}
        output = typed("query_codes", team.address, flags, **access)
    assert json.loads(output)["result"]["map"] == pytest.approx(5 / 6)
