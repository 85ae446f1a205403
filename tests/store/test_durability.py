"""What was acknowledged stays, and what was not leaves nothing."""

import hashlib
import itertools
import random
import resource
import subprocess
import sys
import threading
import time

import grpc
import numpy as np
import pytest
from pytest import approx

import scorewire
from scorewire.v1 import evaluation_pb2, store_pb2, store_pb2_grpc
from support.processes import ADMIN_TOKEN, wait_until
from support.samples import WORKED, WORKED_MAP

AUTHORISED = [("authorization", f"Bearer {ADMIN_TOKEN}")]
BOX = {"rows": 1, "values": [1, 1, 4, 4]}


def truth_for(number, frames=2000):
    return {"a": np.random.default_rng(number).random((frames, 4)) + 1}


def assert_only_whole_files(folder, count):
    files = list((folder / "arrays").iterdir())
    assert all(path.name == f"{hashlib.sha256(path.read_bytes()).hexdigest()}.npy" for path in files)
    assert len(files) == count


def test_killing_the_server_during_writes_20_times_loses_nothing(team_server, tmp_path):
    steps, datasets, numbers, chance = [], [], itertools.count(), random.Random(0)

    def keep_writing(write, acknowledged):
        with team_server.connect(retry_seconds=0) as client, pytest.raises(scorewire.UnavailableError):
            for number in numbers:
                write(client, number)
                acknowledged.append(number)

    writers = [
        (lambda client, number: client.retrieval(**WORKED, record="r", step=number), steps),
        (
            lambda client, number: client.datasets.add_tracking(str(number), truth=truth_for(number), protocol="plain"),
            datasets,
        ),
    ]
    for _ in range(20):
        before = len(steps), len(datasets)
        threads = [threading.Thread(target=keep_writing, args=writer) for writer in writers]
        for thread in threads:
            thread.start()
        wait_until(lambda: len(steps) > before[0] and len(datasets) > before[1])  # noqa: B023
        time.sleep(chance.uniform(0, 0.02))
        team_server.kill()
        for thread in threads:
            thread.join()
        team_server.start()
    with team_server.connect() as client:
        stored = {step.step: step.score for step in client.runs.get("r").run.steps}
        assert set(steps) <= set(stored) and list(stored.values()) == approx([WORKED_MAP] * len(stored))
        names = [int(each.name) for each in client.datasets.list()]
        assert set(datasets) <= set(names)
        for number in names:
            assert client.tracking(predicted=truth_for(number), dataset=str(number)).mean_center_error == 0
    assert_only_whole_files(tmp_path / "store", len(names) + 1)  # they share one file of absent flags


def test_a_repeated_write_is_stored_once_and_a_cut_one_never(team_server, tmp_path):
    store = store_pb2_grpc.StoreServiceStub(team_server.channel())
    parts = [
        {"header": {"name": "d", "protocol": "otb", "request_id": "add"}},
        {"frames": {"sequences": [{"name": "a", "truth": BOX}]}},
        {"tracking_commit": {"held_truth_rows": 1}},
    ]
    upload = [store_pb2.AddDatasetRequest(**part) for part in parts]
    with pytest.raises(grpc.RpcError, match="ABORTED"):
        store.AddDataset(iter(upload[:-1]), metadata=AUTHORISED)
    assert not (tmp_path / "store/arrays").exists()
    assert store.AddDataset(iter(upload), metadata=AUTHORISED) == store.AddDataset(iter(upload), metadata=AUTHORISED)

    def record(request_id, height, **record):
        batch = {"sequence": "a", "predicted": {"rows": 1, "values": [1, 1, 4, height]}, "truth": BOX}
        options = {"record": {"run": "r", "request_id": request_id, **record}}
        request = evaluation_pb2.EvaluateTrackingRequest(options=options, frames={"batches": [batch]})
        team_server.stub().EvaluateTracking(request, metadata=AUTHORISED)

    record("first", 4)
    record("second", 2, replace=True)
    record("first", 4)  # a late repeat neither fails nor undoes the replacement
    assert [step.score for step in team_server.connect().runs.get("r").run.steps] == [0.5]
    for height, changed in ((4, {"step": 1}), (1, {"replace": True})):
        with pytest.raises(grpc.RpcError, match="used before"):
            record("first", height, **changed)
    removal = store_pb2.RemoveDatasetRequest(name="d", request_id="remove")
    store.RemoveDataset(removal, metadata=AUTHORISED)
    team_server.connect().datasets.add_tracking("d", truth=truth_for(0), protocol="otb")
    store.RemoveDataset(removal, metadata=AUTHORISED)
    assert team_server.connect().datasets.get("d").frames == 2000


def test_a_write_that_the_disk_refuses_leaves_nothing(team_server, tmp_path):
    with team_server.connect() as client:
        client.datasets.add_tracking("small", truth=truth_for(0), protocol="plain")
        unlimited = resource.prlimit(team_server.process.pid, resource.RLIMIT_FSIZE, (1 << 20, resource.RLIM_INFINITY))
        large = truth_for(1, 100_000)
        with pytest.raises(scorewire.LimitError, match="disk is full"):
            client.datasets.add_tracking("large", truth=large, protocol="plain")
        with pytest.raises(scorewire.LimitError, match="disk is full"):
            client.tracking(predicted=large, truth=large, per_frame=True, record="large")
        assert ([each.name for each in client.datasets.list()], client.runs.list()) == (["small"], [])
        assert_only_whole_files(tmp_path / "store", 2)
        resource.prlimit(team_server.process.pid, resource.RLIMIT_FSIZE, unlimited)
        assert client.datasets.add_tracking("large", truth=large, protocol="plain").frames == 100_000


def test_a_fork_waits_for_a_write(tmp_path):
    script = """
import os, pathlib, sys, threading, time
from scorewire_server.store.database import Database
database, began = Database(pathlib.Path(sys.argv[1])), threading.Event()

def write_slowly():
    with database.writing():
        began.set()
        time.sleep(0.3)

threading.Thread(target=write_slowly).start()
began.wait()
if not os.fork():
    with database.writing():
        os._exit(7)
print(os.waitstatus_to_exitcode(os.wait()[1]))
"""
    assert subprocess.check_output([sys.executable, "-c", script, tmp_path], text=True, timeout=30) == "7\n"
