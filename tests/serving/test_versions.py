"""A server refuses the fields that it does not know, and a client sends the released server none that it would miss."""

import os
import subprocess
import sys
from pathlib import Path

import grpc
import pytest
from pytest import approx

import scorewire
from scorewire.codec import chunks
from scorewire.codec.services import METHODS
from scorewire.transport import newer_fields
from scorewire.v1 import evaluation_pb2 as pb
from support.processes import ADMIN_TOKEN, Server
from support.samples import WORKED, WORKED_MAP

RELEASE = "5b32514"
UNKNOWN = b"\xf8\x07\x01"  # field 127, set to 1
BOX, HALF = [10, 10, 20, 20], [10, 10, 20, 10]


@pytest.mark.lowest
@pytest.mark.parametrize(
    ("method", "data", "where"),
    [
        ("GetInfo", UNKNOWN, "GetInfoRequest"),
        ("EvaluateRetrieval", b"\x0a\x03" + UNKNOWN, "RetrievalOptions"),
        ("StreamTracking", b"\x0a\x03" + UNKNOWN, "TrackingOptions"),
        ("EvaluateTracking", b"\x12\x05\x12\x03" + UNKNOWN, "FrameBatch"),
        (
            "CallInChunks",
            pb.CallInChunksRequest(method="Plot", chunk=next(chunks.split(UNKNOWN))).SerializeToString(),
            "PlotRequest",
        ),
    ],
)
def test_unknown_fields_are_refused_at_any_depth(server, method, data, where):
    call = server.channel().stream_stream(METHODS[method].path)(iter([data]))
    assert call.code() == grpc.StatusCode.INVALID_ARGUMENT and f"no field 127 of {where}" in call.details()


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    """The command that runs the released Python."""
    archive = subprocess.run(
        ["git", "archive", RELEASE, "client", "server"], capture_output=True, cwd=Path(__file__).parents[2]
    )
    if archive.returncode:
        pytest.skip("this clone does not have the released commit")
    folder = tmp_path_factory.mktemp("released")
    subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
    return ["env", f"PYTHONPATH={folder}/client{os.pathsep}{folder}/server", "NUMBA_DISABLE_JIT=1", sys.executable]


def test_the_released_server(released, tmp_path):
    # Its retrieval kernel would take long to compile, and is not what is tested.
    script = "from scorewire_server.serving import warm; warm.warm = id; from scorewire.cli.main import main; main()"
    with Server("--data-dir", tmp_path, token=ADMIN_TOKEN, command=[*released, "-c", script]) as old:
        client = old.connect()
        truth = {"a": BOX, "b": BOX}
        client.datasets.add_tracking("d", truth=truth, protocol="plain")
        client.datasets.add_retrieval("e", **{name: WORKED[name] for name in ("query_labels", "gallery_labels")})
        assert client.tracking(predicted={"a": HALF, "b": BOX}, dataset="d", record="r").mean_overlap == 0.75
        with client.tracking_stream() as stream:
            stream.update("a", HALF, BOX)
            assert stream.current().frames == 1 and stream.finish().mean_overlap == 0.5
        with pytest.raises(scorewire.InputError, match="top_k must be positive"):  # so the request was let through
            client.retrieval(**WORKED, top_k=0)
        result = scorewire.connect().tracking(trackers={"x": truth, "y": {"a": HALF, "b": HALF}}, truth=truth)
        assert client.compare(result).differences[0].difference == approx(0.5)
        for field, call in {
            "tags": lambda: client.tracking(predicted=BOX, truth=BOX, tags={"seed": "1"}, record="s"),
            "sealing": lambda: client.datasets.add_tracking("f", truth=truth, protocol="otb", sealed=True),
            "best": lambda: client.runs.leaderboard("d", best=True),
        }.items():
            with pytest.raises(scorewire.SetupError, match=f"older scorewire, which would ignore `{field}`"):
                call()
        assert ([each.name for each in client.datasets.list()], len(client.runs.list())) == (["d", "e"], 1)


def test_the_released_client_passes_back_fields_that_it_does_not_know(released, server):
    script = f"""
import scorewire
client = scorewire.connect({server.address!r})
job = { ({name: value.tolist() for name, value in WORKED.items()}) }
result = client.retrieval(**job, per_query=True)
print(result.map, client.compare([result, result]).differences[0].difference)
"""
    printed = subprocess.check_output([*released, "-c", script], text=True)
    assert [float(word) for word in printed.split()] == approx([WORKED_MAP, 0])


def test_the_table_of_known_fields_is_the_releases(released):
    script = f"""
from scorewire.v1 import evaluation_pb2, store_pb2, tokens_pb2
for name in {list(newer_fields._KNOWN)}:
    print(max(store_pb2.DESCRIPTOR.pool.FindMessageTypeByName("scorewire.v1." + name).fields_by_number, default=0))
"""
    printed = subprocess.check_output([*released, "-c", script], text=True)
    assert [int(word) for word in printed.split()] == list(newer_fields._KNOWN.values())
