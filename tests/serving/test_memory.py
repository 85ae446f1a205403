"""Whatever is sent, with or without a token, a server stays within its idle size plus 1.5 times --max-memory."""

import queue
import sys
import time
from collections import Counter
from contextlib import ExitStack, contextmanager

import grpc
import numpy as np
import pytest

import scorewire
from scorewire import synthetic
from scorewire.codec import chunks
from scorewire.codec.services import METHODS
from scorewire.v1 import evaluation_pb2 as pb
from support.memory import peak_mib
from support.processes import ADMIN_TOKEN, Server, wait_until
from support.samples import WORKED

pytestmark = [pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc"), pytest.mark.lowest]

BUDGET_MIB = 256
ADMIN = [("authorization", f"Bearer {ADMIN_TOKEN}")]
LARGE = pb.EvaluateRetrievalRequest(
    options={"top_k": [1], "no_curves": True},
    arrays={
        "query_codes": {"rows": 1, "bits": 1024, "encoding": "CODE_ENCODING_FLOAT32", "data": bytes(4096)},
        "gallery_codes": {"rows": 3660, "bits": 1024, "encoding": "CODE_ENCODING_FLOAT32", "data": bytes(3660 * 4096)},
        "query_labels": {"rows": 1, "values": [1]},
        "gallery_labels": {"rows": 3660, "values": [1] * 3660},
    },
)


@pytest.fixture(scope="module")
def small():
    with Server("--max-memory", BUDGET_MIB / 1024, token=ADMIN_TOKEN) as server:
        server.idle_mib = server.resident_mib()
        yield server


@contextmanager
def bounded(server, with_workers=False):
    with peak_mib(server, with_workers) as peak, server.channel() as channel:
        yield channel
    assert peak[0] <= server.idle_mib + 1.5 * BUDGET_MIB
    wait_until(server.is_idle)
    wait_until(lambda: server.resident_mib() < server.idle_mib + BUDGET_MIB / 2, seconds=5)


def statuses(calls):
    return Counter(call.code().name for call in calls)


def field(number, payload):
    size, length = len(payload), bytearray()
    while size > 127:
        length.append(size & 127 | 128)
        size >>= 7
    return bytes([number << 3 | 2, *length, size]) + payload


def open_call(channel, path, metadata, *messages):
    outbox = queue.SimpleQueue()
    for message in messages:
        outbox.put(message)
    call = channel.stream_stream(path)(iter(outbox.get, None), metadata=metadata)
    call.add_done_callback(lambda _: outbox.put(None))
    return call, outbox


def open_stream(channel, method, *messages):
    return open_call(channel, METHODS[method].path, ADMIN, *messages)


@pytest.mark.parametrize(
    ("path", "metadata", "status"),
    [
        (METHODS["EvaluateRetrieval"].path, [], "UNAUTHENTICATED"),
        (METHODS["EvaluateRetrieval"].path, ADMIN, "OK"),
        ("/grpc.health.v1.Health/Check", [], "OK"),
        ("/grpc.reflection.v1.ServerReflection/ServerReflectionInfo", ADMIN, "INVALID_ARGUMENT"),
        ("/no.such.Service/Method", [], "UNIMPLEMENTED"),
    ],
)
def test_many_large_calls_at_once_on_many_connections(small, path, metadata, status):
    data = LARGE.SerializeToString()
    with bounded(small), ExitStack() as stack:
        channels = [stack.enter_context(small.channel()) for _ in range(10)]
        calls = [each.unary_unary(path).future(data, metadata=metadata) for each in channels * 4]
        assert statuses(calls) == {status: 40}


def test_requests_that_are_refused_once_parsed_are_freed_at_once(small):
    request = pb.EvaluateRetrievalRequest()
    request.CopyFrom(LARGE)
    request.arrays.gallery_codes.rows += 1
    data = request.SerializeToString()
    with peak_mib(small) as peak, small.channel() as channel:
        call = channel.unary_unary(METHODS["EvaluateRetrieval"].path)
        assert {call.future(data, metadata=ADMIN).code().name for _ in range(30)} == {"INVALID_ARGUMENT"}
    assert peak[0] < small.idle_mib + 0.75 * BUDGET_MIB


def test_one_message_far_above_the_limit(small):
    with bounded(small) as channel:
        call = channel.unary_unary(METHODS["Plot"].path).future(bytes(450 << 20), metadata=ADMIN)
        assert call.code().name in ("RESOURCE_EXHAUSTED", "UNAVAILABLE")


def test_idle_streams_with_millions_of_ranks(small):
    options = field(1, field(3, b"\x01" * 15_000_000))
    with bounded(small) as channel:
        calls = [open_stream(channel, "StreamRetrieval", options)[0] for _ in range(8)]
        wait_until(lambda: small.metrics()["scorewire_reserved_bytes"] > 60e6 or all(call.done() for call in calls))
        time.sleep(0.5)


def all_send(calls, message):
    for each in (message, None):
        for _, outbox in calls:
            outbox.put(each)


def test_idle_streams_that_all_send_at_once(small):
    with bounded(small) as channel:
        streams = [open_stream(channel, "StreamRetrieval", field(1, b"")) for _ in range(40)]
        wait_until(lambda: small.metrics()["scorewire_open_calls"] == 40)
        time.sleep(1)
        all_send(streams, field(2, LARGE.arrays.SerializeToString()))
        assert set(statuses(call for call, _ in streams)) <= {"ABORTED", "UNAVAILABLE"}


def test_every_kind_of_silent_call_of_several_tokens_sends_at_once_to_a_full_server(tmp_path):
    paths = [METHODS["StreamRetrieval"].path, METHODS["EvaluateRetrieval"].path, "/grpc.health.v1.Health/Watch"]
    with Server("--max-memory", BUDGET_MIB / 1024, "--data-dir", tmp_path, token=ADMIN_TOKEN) as server:
        server.idle_mib = server.resident_mib()
        tokens = [[("authorization", f"Bearer {server.connect().tokens.add(name)}")] for name in "abcd"]
        with bounded(server) as channel:
            chunk = pb.CallInChunksRequest(method="Compare", chunk={"data": b"\x01" * 2**20}).SerializeToString()
            open_stream(channel, "CallInChunks", *[chunk] * 150)
            wait_until(lambda: server.metrics()["scorewire_reserved_bytes"] > 180 * 2**20)
            calls = [open_call(channel, path, token) for path in paths for token in tokens * 4]
            time.sleep(1)
            all_send(calls, LARGE.SerializeToString())
            time.sleep(2)


@pytest.mark.parametrize(
    ("method", "data"),
    [
        ("EvaluateTracking", lambda: field(2, b"\x12\x00" * 7_500_000)),  # empty batches
        ("EvaluateTracking", lambda: field(1, b"\x62\x00" * 8_000_000)),  # empty notes
        ("Compare", lambda: b"\x0a\x00" * 7_500_000),  # empty results
    ],
)
def test_messages_that_are_far_larger_once_parsed(small, method, data):
    with bounded(small) as channel:
        call = channel.unary_unary(METHODS[method].path).future(data(), metadata=ADMIN)
        assert call.code().name == "RESOURCE_EXHAUSTED"


def test_the_same_in_chunks(small):
    pieces = chunks.split(b"\x0a\x00" * 20_000_000)
    requests = [pb.CallInChunksRequest(method="Compare", chunk=chunk).SerializeToString() for chunk in pieces]
    with bounded(small) as channel:
        assert statuses([open_stream(channel, "CallInChunks", *requests)[0]]) == {"RESOURCE_EXHAUSTED": 1}


def test_compressed_messages(small):
    with bounded(small) as channel:
        call = channel.unary_unary(METHODS["EvaluateRetrieval"].path)
        settings = {"metadata": ADMIN, "compression": grpc.Compression.Gzip}
        calls = [call.future(data, **settings) for data in (LARGE.SerializeToString(), bytes(100 << 20))]
        assert [each.code().name for each in calls] == ["OK", "RESOURCE_EXHAUSTED"]


def test_large_answers_that_nobody_reads(small):
    rows = 400_000
    codes, labels = {"bits": 8, "encoding": 1}, {"encoding": "LABEL_ENCODING_CLASS_INT32"}
    arrays = {}
    for side, count in (("query", 1), ("gallery", rows)):
        arrays[f"{side}_codes"] = codes | {"rows": count, "data": bytes(count)}
        arrays[f"{side}_labels"] = labels | {"rows": count, "data": bytes(4 * count)}
    parts = [{"options": {"all_ranks": True}}, {"arrays": arrays}, {"commit": {"query_rows": 1, "gallery_rows": rows}}]
    messages = [pb.StreamRetrievalRequest(**part).SerializeToString() for part in parts]
    with bounded(small), small.channel(("grpc.http2.bdp_probe", 0)) as channel:
        calls = [open_stream(channel, "StreamRetrieval", *messages)[0] for _ in range(40)]
        wait_until(lambda: small.metrics()["scorewire_reserved_bytes"] > 100e6)
        time.sleep(1)
        assert small.metrics()["scorewire_reserved_bytes"] > 100e6
        ended = [call.details() for call in calls if call.done()]
        assert len(ended) < 30 and all("gave way" in details for details in ended)  # not all can fit at once


def test_more_streamed_jobs_than_fit_all_finish(small, embedded):
    job = synthetic.retrieval(2, 80_000, 1024, multi_hot=False) | {"top_k": 10, "curves": False}
    job |= {name: np.packbits(job[name] > 0, axis=1) for name in ("query_codes", "gallery_codes")} | {"packed": "msb"}
    with bounded(small), small.connect() as client:
        jobs = [client.submit_retrieval(**job) for _ in range(24)]
        assert {each.result().map for each in jobs} == {embedded.retrieval(**job).map}


def test_a_plot_that_needs_too_much(small):
    points = np.random.default_rng(0).random((2, 4000))
    curve = {"k": range(1, 4001), "precision": points[0], "recall": points[1]}
    request = METHODS["Plot"].request(
        retrieval=[{"name": "a", "pr_by_rank": curve}], kinds=["PLOT_KIND_PR_BY_RANK"], width=30, height=30, dpi=200
    )
    with bounded(small, with_workers=True) as channel:
        call = channel.unary_unary(METHODS["Plot"].path).future(request.SerializeToString(), metadata=ADMIN)
        assert call.code().name in ("OK", "RESOURCE_EXHAUSTED")
        with small.connect() as client:
            assert client.plot(client.retrieval(**WORKED), kinds="pr_by_rank")[0].data.startswith(b"\x89PNG")


def test_a_job_above_the_budget_is_refused_at_once(small):
    job = synthetic.retrieval(1, 3_000_000, 8, multi_hot=False)
    with small.connect() as client, pytest.raises(scorewire.LimitError, match="above the server's memory limit of 256"):
        client.retrieval(**job, ranks="all")
