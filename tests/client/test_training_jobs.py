"""What a training loop needs: background calls, asyncio, flat results, forks and notebooks."""

import asyncio
import concurrent.futures
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

import scorewire
from support.processes import environment, wait_until
from support.samples import WORKED, WORKED_MAP, long_job

BOX, HALF = [10, 10, 20, 20], [10, 10, 20, 10]


def test_a_submitted_call_works_on_a_snapshot(client):
    job = long_job(300)
    wanted = client.retrieval(**job)
    boxes = np.tile(HALF, (200_000, 1)).astype(float)
    ranking, tracking = (
        client.submit_retrieval(**job),
        client.submit_tracking(predicted=boxes, truth=np.tile(BOX, (200_000, 1))),
    )
    for array in (boxes, job["gallery_codes"], job["gallery_labels"]):
        array[:] = 0
    assert not concurrent.futures.wait([ranking, tracking], timeout=60).not_done
    assert ranking.result() == wanted and tracking.result().mean_overlap == 0.5
    with pytest.raises(scorewire.InputError, match="top_k"):
        client.submit_retrieval(**WORKED, top_k=0).result()


@pytest.mark.parametrize("is_remote", [False, True])
def test_asyncio(server, is_remote):
    async def main():
        async with scorewire.connect_async(server.address if is_remote else None) as client:
            reports = []
            endless = asyncio.create_task(
                client.retrieval(**long_job(400_000), progress=lambda *report: reports.append(report))
            )
            ranking, tracking = await asyncio.gather(
                client.retrieval(**WORKED), client.tracking(predicted=HALF, truth=BOX)
            )
            async with client.tracking_stream() as stream:
                await stream.update("a", HALF, BOX)
                streamed = await stream.finish()
            (image,) = await client.plot(ranking, kinds="pr_by_rank", dpi=30)
            await asyncio.to_thread(wait_until, lambda: reports)
            endless.cancel()
        return ranking.map, tracking.success_auc, streamed.success_auc, image.data[:4], reports[-1][0] < 200_000

    assert asyncio.run(main()) == (approx(WORKED_MAP), 0.5, 0.5, b"\x89PNG", True)


def test_the_ordinary_client_works_inside_an_event_loop_as_in_a_notebook(client):
    async def cell():
        return client.retrieval(**WORKED, per_query=True).map

    assert asyncio.run(cell()) == approx(WORKED_MAP)


def test_results_flatten_and_pickle(embedded):
    result = embedded.retrieval(**WORKED, top_k=[None, 1], bootstrap=True)
    scalars = result.scalars("val/")
    assert (scalars["val/map"], scalars["val/map_1"], scalars["val/map_low"]) == approx(
        (WORKED_MAP, 1 / 3, result.map_interval.low)
    )
    assert {type(value) for value in scalars.values()} == {float} and "val/ndcg" not in scalars
    assert pickle.loads(pickle.dumps(result)) == result
    both = embedded.tracking(trackers={"a": BOX, "b": HALF}, truth=BOX)
    assert both.scalars()["b/success_auc"] == pickle.loads(pickle.dumps(both)).trackers["b"].success_auc == 0.5
    with pytest.raises(AttributeError, match="one tracker"):
        _ = both.success_auc


def test_a_client_says_why_it_cannot_be_sent_to_a_worker(client):
    with pytest.raises(TypeError, match=r"call scorewire\.connect\(\) in the process"):
        pickle.dumps(client)


FORKING = """
import multiprocessing, scorewire
from scorewire import synthetic
job = synthetic.retrieval(300, 30_000, 32)
client = scorewire.connect()
wanted = client.retrieval(**job).map

def in_child(use_client):
    assert not use_client or client.retrieval(**job).map == wanted

with client.tracking_stream() as stream:
    for use_client in (False, True, False, True):
        stream.update("a", [1, 1, 4, 2], [1, 1, 4, 4])
        pending = client.submit_retrieval(**job)
        children = [multiprocessing.get_context("fork").Process(target=in_child, args=[use_client]) for _ in range(2)]
        for child in children:
            child.start()
        assert pending.result().map == wanted
        for child in children:
            child.join(60)
            assert child.exitcode == 0, child.exitcode
        stream.current()
    print(stream.finish().frames)
"""


@pytest.mark.lowest
@pytest.mark.parametrize("is_remote", [False, True])
def test_forking_with_calls_in_flight(server, is_remote):
    settings = environment(SCOREWIRE_SERVER=server.address if is_remote else "")
    assert subprocess.check_output([sys.executable, "-c", FORKING], text=True, env=settings, timeout=120) == "4\n"


@pytest.mark.lowest
@pytest.mark.parametrize("is_remote", [False, True])
def test_many_forks_at_random_moments_of_a_background_call(server, is_remote):
    script = FORKING.replace("(False, True, False, True)", "[True] * 60").replace("import m", "import random, time, m")
    script = script.replace("child.start()", "time.sleep(random.random() * 0.002); child.start()")
    settings = environment(SCOREWIRE_SERVER=server.address if is_remote else "")
    assert subprocess.check_output([sys.executable, "-c", script], text=True, env=settings, timeout=120) == "60\n"


@pytest.mark.lowest
def test_grpc_gets_ready_for_forks_beside_an_idle_stream_and_a_long_call(server):
    script = """
import os, time, scorewire
from support.samples import long_job
client = scorewire.connect()
pending = client.submit_retrieval(**long_job(200_000))
with client.tracking_stream() as stream:
    stream.update("a", [1, 1, 4, 2], [1, 1, 4, 4])
    stream.current()
    children = [os.fork() or os._exit(not client.info().version) for _ in range(20)]
    print({os.waitpid(child, 0)[1] for child in children}, stream.finish().frames, pending.cancel())
"""
    settings = environment(SCOREWIRE_SERVER=server.address, PYTHONPATH=Path(__file__).parents[1])
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, env=settings, timeout=120)
    assert done.stdout == "{0} 1 True\n", done.stderr
    assert done.stderr.count("skipping fork() handlers") < 5  # gRPC's words, at every fork that finds a thread inside


def test_a_job_submitted_just_before_exit_is_still_recorded(tmp_path):
    script = """
import scorewire
from scorewire import synthetic
scorewire.connect().submit_retrieval(**synthetic.retrieval(300, 30_000, 32), record="last")
"""
    subprocess.run(
        [sys.executable, "-c", script], env=environment(SCOREWIRE_DATA_DIR=tmp_path), check=True, timeout=120
    )
    assert scorewire.connect(data_dir=tmp_path).runs.get("last").result.queries == 300


def test_large_jobs_finish_while_the_interpreter_exits():
    script = """
import time, scorewire
from concurrent.futures import ThreadPoolExecutor
from scorewire import synthetic
client, job, truth = scorewire.connect(), synthetic.retrieval(50, 70_000, 64), synthetic.truth(2, 50_000)
def score():
    return client.retrieval(**job), client.tracking(predicted=truth, truth=truth)
wanted = score()
ThreadPoolExecutor(1).submit(lambda: time.sleep(0.5) or print(score() == wanted))
"""
    assert (
        subprocess.check_output([sys.executable, "-c", script], text=True, env=environment(), timeout=120) == "True\n"
    )


def test_warming_up_loads_a_kinds_kernels(embedded):
    script = """
import sys, scorewire
client = scorewire.connect()
print("llvmlite" in sys.modules)
client.warm_up("tracking")
print("llvmlite" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["False", "True"]
    with pytest.raises(scorewire.InputError, match="no kind of evaluation 'boxes'"):
        embedded.warm_up("boxes")
