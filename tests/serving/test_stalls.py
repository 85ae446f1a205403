"""Health answers whatever runs, and deadlines and SIGTERM hold."""

import pickle
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from functools import cache

import grpc
import numpy as np
import psutil
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

import scorewire
from scorewire import synthetic
from scorewire.codec.services import METHODS
from scorewire.v1 import evaluation_pb2 as pb
from scorewire_server.serving import messages
from support.processes import Server, wait_until


@contextmanager
def health_answers(server):
    """Times are in the server's CPU seconds where those are fewer, so that a busy test machine does not count."""
    stub, process = health_pb2_grpc.HealthStub(server.channel()), psutil.Process(server.process.pid)
    waits, over = [], threading.Event()

    def ask():
        while not over.wait(0.02):
            started = time.monotonic(), sum(process.cpu_times()[:2])
            stub.Check(health_pb2.HealthCheckRequest())
            waits.append(min(time.monotonic() - started[0], sum(process.cpu_times()[:2]) - started[1]))

    thread = threading.Thread(target=ask)
    thread.start()
    try:
        yield
    finally:
        over.set()
        thread.join()
    assert len(waits) > 3 and max(waits) < 0.25


@cache
def slow_plot():
    """Dozens of very large images."""
    truth = synthetic.truth(20, 10)
    result = scorewire.connect().tracking(predicted=truth, truth=truth, per_frame=True)
    request = METHODS["Plot"].request(tracking=[result.message], sequences=list(truth), width=30, height=30, dpi=100)
    return request.SerializeToString()


def drawing(server):
    return [child for child in psutil.Process(server.process.pid).children() if child.status() != psutil.STATUS_ZOMBIE]


def test_a_plot_holds_up_nothing_and_ends_with_its_deadline(server):
    with health_answers(server), pytest.raises(grpc.RpcError, match="DEADLINE_EXCEEDED"):
        server.channel().unary_unary(METHODS["Plot"].path)(slow_plot(), timeout=1.5)
    wait_until(lambda: server.is_idle() and not drawing(server), seconds=2)


def test_sigterm_holds_during_a_plot_that_never_ends():
    with Server() as server, server.channel() as channel:
        call = channel.unary_unary(METHODS["Plot"].path).future(slow_plot())
        (worker,) = wait_until(lambda: drawing(server))
        server.process.terminate()
        started = time.monotonic()
        while server.process.poll() is None and worker.is_running():
            worker.suspend()  # as slow as any plot can be, at no cost to other tests
            time.sleep(0.02)
            assert time.monotonic() - started < 10
        assert server.process.wait(2) == 0 and not worker.is_running()
        assert call.code().name in ("UNAVAILABLE", "CANCELLED")


def test_a_result_of_very_many_sequences_does_not_hold_up_health(server):
    box, count = {"rows": 1, "values": [1, 1, 4, 4]}, 30_000
    batches = [{"sequence": str(number), "predicted": box, "truth": box} for number in range(count)]
    parts = [{"options": {}}, {"frames": {"batches": batches}}, {"commit": {"predicted_rows": count}}]
    requests = [pb.StreamTrackingRequest(**part).SerializeToString() for part in parts]
    with health_answers(server):
        answers = list(server.channel().stream_stream(METHODS["StreamTracking"].path)(iter(requests)))
    data = b"".join(pb.StreamTrackingResponse.FromString(answer).chunk.data for answer in answers)
    assert len(pb.StreamTrackingResponse.FromString(data).result.trackers[0].sequences) == count


def test_a_message_handled_in_pieces_is_the_same_message():
    curve = {"threshold": range(1000), "value": range(1000)}
    tracker = {"name": "a", "sequences": [{"name": str(number), "success_curve": curve} for number in range(100)]}
    result = {"protocol": "otb", "tags": {"a": "b"}, "trackers": [tracker, {}, tracker], "notes": ["x"]}
    request = pb.CompareRequest(tracking=[result, {}, result], bootstrap={"seed": 3})
    data = request.SerializeToString()
    assert len(data) > 4 << 20 and messages.parse(pb.CompareRequest, data) == request
    pieces = messages.in_pieces(pb.CompareRequest.FromString(data), lambda: None)
    assert max(map(len, pieces)) < 20_000 and pb.CompareRequest.FromString(b"".join(pieces)) == request


def test_a_plot_worker_that_is_paused_while_it_answers_loses_nothing():
    """The server pauses it to claim memory, which cuts a write short, and unbuffered Python would not finish that."""
    points = np.random.default_rng(0).random((2, 500))
    curve = {"k": range(1, 501), "precision": points[0], "recall": points[1]}
    request = METHODS["Plot"].request(retrieval=[{"name": "a", "pr_by_rank": curve}], kinds=["PLOT_KIND_PR_BY_RANK"])
    command = [sys.executable, "-u", "-m", "scorewire_server.serving.plot_process", str(1 << 32)]
    with psutil.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as worker:
        worker.stdin.write(pickle.dumps(request.SerializeToString()))
        worker.stdin.close()
        worker.stdout.peek()
        time.sleep(0.1)  # by when the pipe is full
        worker.suspend()
        wait_until(lambda: worker.status() == psutil.STATUS_STOPPED)
        worker.resume()
        assert len(pickle.load(worker.stdout)) > 100_000
