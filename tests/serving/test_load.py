"""Many clients, dying clients, restarts and long service, with real processes."""

import itertools
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from pytest import approx

import scorewire
from scorewire import synthetic
from support.processes import Server, environment, wait_until
from support.samples import WORKED, WORKED_MAP

BOX, HALF = [10, 10, 20, 20], [10, 10, 20, 10]


def test_64_clients_at_once(team_server, embedded):
    def work(client, seed, **recording):
        truth = synthetic.truth(3, 300, seed)
        ranking = client.retrieval(**synthetic.retrieval(100, 5000, 32, seed=seed), top_k=100, **recording)
        with client.tracking_stream(protocol="otb") as stream:
            for name, boxes in synthetic.tracker(truth, 0.1).items():
                stream.update(name, boxes, truth[name])
                stream.current()
            return ranking, stream.finish(), seed % 8 or client.plot(ranking, kinds="pr_by_rank", dpi=30)

    together = threading.Barrier(64)

    def one_client(seed):
        with team_server.connect(retry_seconds=0) as client:
            client.info()
            together.wait(60)
            return work(client, seed, record="shared", step=seed)

    with ThreadPoolExecutor(64) as pool:
        assert list(pool.map(one_client, range(64))) == [work(embedded, seed) for seed in range(64)]
    assert team_server.connect().runs.get("shared").run.step_count == 64


def test_clients_killed_mid_stream_leak_nothing(team_server):
    script = """
import sys, numpy as np, scorewire
client = scorewire.connect()
streams = [client.tracking_stream(record="cut", per_frame=True) for _ in range(4)]
for stream in streams:
    stream.update("a", np.ones((100_000, 4)), np.ones((100_000, 4)))
    stream.current()
print("sent", flush=True)
sys.stdin.read()
"""
    settings = environment(SCOREWIRE_SERVER=team_server.address, SCOREWIRE_TOKEN=team_server.token)
    resident = []
    for _ in range(6):
        with subprocess.Popen([sys.executable, "-c", script], stdin=-1, stdout=-1, env=settings) as process:
            assert process.stdout.readline() == b"sent\n" and not team_server.is_idle()
            process.kill()
        wait_until(team_server.is_idle)
        resident.append(team_server.resident_mib())
    assert resident[-1] - resident[1] < 30  # each round holds 10 MiB of frames, and more in passing
    assert team_server.connect().runs.list() == []
    assert {event["status"] for event in team_server.events() if event.get("method") == "StreamTracking"} <= {
        "CANCELLED",
        "ABORTED",
    }


def test_memory_is_flat_over_thousands_of_calls():
    def refused():
        with pytest.raises(scorewire.InputError):
            client.retrieval(**WORKED, top_k=0)

    with Server() as server, server.connect() as client:
        calls = itertools.cycle(
            [
                lambda: client.retrieval(**WORKED),
                lambda: client.retrieval(**WORKED, per_query=True),
                lambda: client.tracking(predicted=HALF, truth=BOX),
                lambda: client.tracking(predicted=HALF, truth=BOX, per_frame=True),
                refused,
            ]
        )
        resident = []
        for count in (500, 2000):
            for call in itertools.islice(calls, count):
                call()
            resident.append(server.resident_mib())
        assert resident[1] - resident[0] < 2


def test_calls_and_streams_ride_out_a_restart():
    with Server() as server, server.connect() as client, client.tracking_stream() as stream:
        capped = client.tracking_stream(replay_bytes=1000)
        for each in (stream, capped):
            each.update("a", np.tile(BOX, (300, 1)), np.tile(BOX, (300, 1)))
            each.current()
        server.kill()
        job = client.submit_retrieval(**WORKED)
        server.start()
        assert job.result().map == approx(WORKED_MAP)
        stream.update("a", np.tile(HALF, (300, 1)), np.tile(BOX, (300, 1)))
        assert (stream.finish().frames, stream.finish().mean_overlap) == (600, 0.75)
        with pytest.raises(scorewire.UnavailableError, match="replay_bytes"):
            capped.finish()
        server.kill()
        with pytest.raises(scorewire.DeadlineError, match="no scorewire server answers"):
            client.retrieval(**WORKED, timeout=0.5)


def test_two_servers_behind_round_robin():
    def calls(server):
        return server.metrics().get('scorewire_calls_total{method="EvaluateRetrieval",status="OK"}', 0)

    with Server() as first, Server() as second, scorewire.connect(f"{first.address},{second.address}") as client:
        wait_until(lambda: client.retrieval(**WORKED) and calls(first) and calls(second))
        first.process.terminate()
        assert [client.retrieval(**WORKED).map for _ in range(200)] == approx([WORKED_MAP] * 200)
        assert first.process.wait(30) == 0 and calls(second) > 100
