"""Each token's share of calls, memory and cores, and what happens when it has used that up."""

import queue
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import grpc
import numpy as np
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from pytest import approx

import scorewire
from scorewire.codec.services import METHODS
from scorewire.v1 import evaluation_pb2 as pb
from support.processes import ADMIN_TOKEN, Server, wait_until
from support.samples import WORKED, WORKED_MAP, long_job

MIB = 1 << 20


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    folder = tmp_path_factory.mktemp("store")
    limits = ("--max-memory", 0.25, "--max-calls", 16, "--threads", 2)
    with Server("--data-dir", folder, *limits, token=ADMIN_TOKEN) as server, server.connect() as server.admin:
        server.folder = folder
        yield server


@pytest.fixture
def member(team, request):
    """Makes a token, and returns its secret."""
    yield lambda name: team.admin.tokens.add(f"{name}-{request.node.name}")
    wait_until(team.is_idle)


def idle_stream(channel, secret, held_mib=0):
    """A call in chunks that has sent about this much, and then waits."""
    outbox = queue.SimpleQueue()
    for size in [0] + [MIB] * held_mib:
        outbox.put(pb.CallInChunksRequest(method="Compare", chunk={"data": bytes(size)}).SerializeToString())
    metadata = [("authorization", f"Bearer {secret}")]
    call = channel.stream_stream(METHODS["CallInChunks"].path)(iter(outbox.get, None), metadata=metadata)
    call.add_done_callback(lambda _: outbox.put(None))
    return call


def holds(server, mib):
    return server.metrics()["scorewire_reserved_bytes"] >= mib * MIB


def job_of(mib):
    """A quick job that sends this much, and needs about three times that."""
    rows = mib * 8192
    return {
        "query_codes": np.zeros((1, 128), np.uint8),
        "gallery_codes": np.zeros((rows, 128), np.uint8),
        "query_labels": [1],
        "gallery_labels": np.ones(rows, int),
        "packed": "msb",
        "top_k": 1,
        "curves": False,
    }


@pytest.mark.parametrize("through_the_folder", [False, True])
def test_idle_streams_lock_nobody_out_and_close_with_their_token(team, member, request, through_the_folder):
    greedy, other = member("greedy"), member("other")
    with team.channel() as channel, team.connect(token=other, timeout=20) as client:
        streams = [idle_stream(channel, greedy) for _ in range(40)]
        wait_until(lambda: team.metrics()["scorewire_waiting_calls"] == 32)
        assert team.metrics()["scorewire_open_calls"] == 8
        assert client.retrieval(**WORKED).map == approx(WORKED_MAP)
        with scorewire.connect(data_dir=team.folder) if through_the_folder else team.connect(timeout=20) as admin:
            admin.tokens.revoke(f"greedy-{request.node.name}")
        wait_until(lambda: all(stream.done() for stream in streams), seconds=5)
        assert {stream.code().name for stream in streams} == {"UNAUTHENTICATED"}


def test_administrators_have_room_when_members_fill_the_server(team, member):
    with team.channel() as channel:
        streams = []
        for number, share in enumerate([8, 4, 2, 1, 1]):
            secret = member(number)
            streams += [idle_stream(channel, secret, held_mib=12) for _ in range(share)]
            wait_until(lambda: team.metrics()["scorewire_open_calls"] == len(streams))  # noqa: B023
        assert team.admin.retrieval(**WORKED, timeout=20).map == approx(WORKED_MAP)
        with team.connect(token=member("late")) as late:
            with pytest.raises(scorewire.DeadlineError):
                late.retrieval(**WORKED, timeout=0.3)
            waiting = late.submit_retrieval(**WORKED, timeout=30)
            wait_until(lambda: team.metrics()["scorewire_waiting_calls"] == 1)
            streams[0].cancel()
            assert waiting.result().map == approx(WORKED_MAP)


def test_a_member_alone_may_use_the_whole_budget_but_only_borrows_it(team, member):
    greedy, other = member("greedy"), member("other")
    with team.channel() as channel, team.connect(token=other, timeout=60) as client:
        stream = idle_stream(channel, greedy, held_mib=210)
        wait_until(lambda: holds(team, 230))
        assert client.retrieval(**WORKED).map == approx(WORKED_MAP) and not stream.done()
        assert client.retrieval(**job_of(20)).map == 1
        assert stream.code() == grpc.StatusCode.UNAVAILABLE and "gave way" in stream.details()


def test_jobs_of_several_tokens_that_cannot_fit_together_all_finish(team, member):
    def work(secret):
        with team.connect(token=secret, timeout=120) as client:
            return client.retrieval(**job).map

    job = job_of(40)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, [member(number) for number in range(4)])) == [1] * 4


def test_calls_whose_requests_never_come_lock_nobody_out(team, member):
    silence = queue.SimpleQueue()
    with team.channel() as channel, team.connect(token=member("late"), timeout=30) as client:
        calls = []
        for number in range(3):
            metadata = [("authorization", f"Bearer {member(number)}")]
            start = channel.stream_unary(METHODS["Compare"].path).future
            calls += [start(iter(silence.get, None), metadata=metadata) for _ in range(2)]
        wait_until(lambda: team.metrics()["scorewire_open_calls"] == 6)
        assert team.admin.info(), "an administrator has room"
        assert client.retrieval(**WORKED).map == approx(WORKED_MAP)
        assert {call.code().name for call in calls if call.done()} == {"UNAVAILABLE"}
    for _ in calls:
        silence.put(None)


def test_streams_up_to_the_limit_take_turns_and_the_next_waits():
    box = [1, 1, 4, 4]
    with Server("--max-memory", 0.25) as server, server.connect() as client, ExitStack() as stack:
        assert client.info().limits["max_streams"] == 12
        streams = [stack.enter_context(client.tracking_stream(timeout=60)) for _ in range(12)]
        for frames in range(1, 6):
            for stream in streams:
                stream.update("a", box, box)
                assert stream.current().frames == frames
        with pytest.raises(scorewire.DeadlineError):
            client.retrieval(**job_of(10), timeout=0.5)
        assert client.retrieval(**WORKED).map == approx(WORKED_MAP)  # which is not streamed
        waiting = client.submit_retrieval(**job_of(10), timeout=60)
        streams[0].finish()
        assert waiting.result().map == 1


def test_cores_are_shared_by_token_and_not_by_call(tmp_path):
    done = {}

    def submit(client, name):
        return client.submit_retrieval(**job, progress=lambda queries, _: done.update({name: queries}))

    job = long_job(40_000)
    job |= {name: job[name][:200_000] for name in ("gallery_codes", "gallery_labels")}
    with ExitStack() as stack:
        server = stack.enter_context(Server("--data-dir", tmp_path, "--threads", 2, token=ADMIN_TOKEN))
        many, one = (server.connect(token=server.connect().tokens.add(name)) for name in ("many", "one"))
        jobs = [*(submit(many, number) for number in range(6)), submit(one, "one")]
        stack.callback(lambda: [each.cancel() for each in jobs])
        wait_until(lambda: len(done) == 7)
        before = dict(done)
        wait_until(lambda: done["one"] > before["one"] + 3000)
        gained = {name: done[name] - before[name] for name in done}
        health = health_pb2_grpc.HealthStub(server.channel())
        waits = []
        for _ in range(10):
            started = time.monotonic()
            assert health.Check(health_pb2.HealthCheckRequest()).status == 1
            waits.append(time.monotonic() - started)
        assert many.retrieval(**WORKED).map == approx(WORKED_MAP)  # nor do its long jobs hold up its short one
        assert not any(each.done() for each in jobs)
    assert gained["one"] > 0.3 * sum(gained.values())  # a share by call would be a seventh
    assert sorted(waits)[5] < 0.25


def test_small_limits():
    with Server("--max-calls", 2, "--max-memory", 0.02, "--idle-timeout", 1) as server, server.connect() as client:
        assert client.info().limits["max_calls"] == 2
        with pytest.raises(scorewire.LimitError, match="memory limit of 20 MiB"):
            client.retrieval(**job_of(10))
        with client.tracking_stream() as first, client.tracking_stream():
            assert client.retrieval(**WORKED).map == approx(WORKED_MAP)  # once the first has been idle too long
            with pytest.raises(scorewire.LimitError, match="idle"):
                first.current()
        with pytest.raises(grpc.RpcError) as refused:
            server.channel().unary_unary(METHODS["Plot"].path)(bytes(client.info().limits["max_message_bytes"] + 1))
        assert refused.value.code() == grpc.StatusCode.RESOURCE_EXHAUSTED
