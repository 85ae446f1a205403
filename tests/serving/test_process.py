"""A server as a process: start, stop, health, reflection, logs, metrics and sizes."""

import queue
import subprocess
import sys

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import ProtoReflectionDescriptorDatabase
from pytest import approx

import scorewire
from scorewire import synthetic
from support.processes import Server, free_port, refusal, run, wait_until
from support.samples import WORKED, WORKED_MAP, long_job


def test_health_and_reflection(server):
    for name in ("", "scorewire.v1.EvaluationService"):
        answer = health_pb2_grpc.HealthStub(server.channel()).Check(health_pb2.HealthCheckRequest(service=name))
        assert answer.status == answer.SERVING
    database = ProtoReflectionDescriptorDatabase(server.channel())
    assert "scorewire.v1.EvaluationService" in database.get_services()
    assert database.FindFileContainingSymbol("scorewire.v1.Codes").name == "scorewire/v1/arrays.proto"


def test_sigterm_lets_a_call_finish_and_each_call_is_logged_once():
    with Server() as server, server.connect(retry_seconds=0) as client:
        with pytest.raises(scorewire.InputError):
            client.retrieval(**WORKED, top_k=0, name="line\nbreak")
        assert server.metrics()['scorewire_calls_total{method="EvaluateRetrieval",status="INVALID_ARGUMENT"}'] == 1
        job = client.submit_retrieval(**long_job(2000))
        wait_until(lambda: server.metrics()["scorewire_open_calls"])
        assert server.stop() == 0 and job.result().map == approx(0.1, abs=0.01)
        calls = [(event["method"], event["status"]) for event in server.events() if "method" in event]
        assert calls == [("EvaluateRetrieval", "INVALID_ARGUMENT"), ("StreamRetrieval", "OK")]


def test_two_servers_cannot_share_a_port(server):
    assert f"cannot listen on {server.address}" in refusal("serve", "--listen", server.address)


def test_a_unix_socket_and_a_proxy_setting(tmp_path, server):
    with Server(listen=f"unix:{tmp_path}/socket") as local, local.connect() as client:
        assert client.retrieval(**WORKED).map == approx(WORKED_MAP)
    proxy = f"http://127.0.0.1:{free_port()}"
    assert (
        "max_bits" in run("info", "--server", server.address, https_proxy=proxy, grpc_proxy=proxy, no_proxy="").stdout
    )


def test_no_server_at_the_address():
    address = f"127.0.0.1:{free_port()}"
    assert f"no scorewire server answers at {address}" in refusal("info", "--server", address, "--retry-seconds", 0.2)
    assert "HOST:PORT" in refusal("info", "--server", "http://127.0.0.1:1/")


def test_answers_and_requests_above_4_mib(remote, embedded):
    job = synthetic.retrieval(3, 400_000, 96, multi_hot=False) | {"ranks": "all"}
    result = remote.retrieval(**job)
    assert result.message.ByteSize() > 4 << 20 and result == embedded.retrieval(**job)
    truth = synthetic.truth(1, 400_000)
    boxes = {"predicted": synthetic.tracker(truth, 0.1), "truth": truth, "per_frame": True}
    frames = remote.tracking(**boxes)
    assert frames.message.ByteSize() > 4 << 20 and frames == embedded.tracking(**boxes)
    assert remote.plot(frames, dpi=40) == embedded.plot(frames, dpi=40)


def test_embedded_use_opens_no_socket_and_imports_little():
    script = """
import sys, psutil, scorewire
with scorewire.connect() as client:
    client.tracking(predicted=[1, 1, 2, 2], truth=[1, 1, 2, 2])
    print(sorted({"grpc", "numba", "matplotlib"} & set(sys.modules)), psutil.Process().net_connections("all"))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True, stdin=subprocess.DEVNULL) == "[] []\n"


def test_kernels_are_cached_on_disk():
    script = """
import sys, scorewire
with scorewire.connect() as client:
    for labels in ([0, 1], [[0, 1], [1, 1]]):
        client.retrieval(query_codes=[[1], [0]], query_labels=labels, leave_one_out=True, graded=True, ties="best")
print("numba" in sys.modules)
"""
    compiled = [subprocess.check_output([sys.executable, "-c", script], text=True) for _ in range(2)]
    assert compiled[1] == "False\n"


def test_progress(client):
    reports = []
    client.retrieval(**long_job(6000), progress=lambda *report: reports.append(report))
    assert reports == sorted(reports) and 0 < reports[0][0] < reports[0][1] == 6000


def test_cancelling_or_a_deadline_frees_the_server(server, remote):
    job = remote.submit_retrieval(**long_job(400_000))
    wait_until(lambda: server.metrics()["scorewire_reserved_bytes"] > 50 << 20)
    assert job.cancel()
    wait_until(server.is_idle, seconds=5)
    with pytest.raises(scorewire.DeadlineError, match=r"timeout of 0\.3 s"):
        remote.retrieval(**long_job(400_000), timeout=0.3)
    wait_until(server.is_idle, seconds=5)


def test_cancelling_or_a_deadline_stops_embedded_work():
    with scorewire.connect() as client:
        with pytest.raises(scorewire.DeadlineError):
            client.retrieval(**long_job(400_000), timeout=0.3)
        reports = []
        job = client.submit_retrieval(**long_job(400_000), progress=lambda done, total: reports.append(done / total))
        wait_until(lambda: reports)
        job.cancel()
    assert job.cancelled() and reports[-1] < 0.5


def test_health_reads_requests_that_come_together_and_ends_a_watch_that_has_none(server):
    silence = queue.SimpleQueue()
    with server.channel() as channel:
        watch = channel.stream_stream("/grpc.health.v1.Health/Watch")(iter(silence.get, None))
        assert watch.code() == grpc.StatusCode.UNAVAILABLE
        silence.put(None)
        check = health_pb2_grpc.HealthStub(channel).Check
        calls = [check.future(health_pb2.HealthCheckRequest(service="unknown")) for _ in range(5)]
        assert {call.code() for call in calls} == {grpc.StatusCode.NOT_FOUND}
