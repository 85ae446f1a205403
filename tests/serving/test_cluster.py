"""Retrieval on a real Dask scheduler and real workers."""

import operator
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest
from pytest import approx

import scorewire
from scorewire import synthetic
from scorewire_server.executors.work import Work
from scorewire_server.service.call import Call, Caller
from scorewire_server.service.resources import Config, Resources
from support.cluster import Cluster
from support.processes import Server, free_port, refusal, wait_until
from support.samples import WORKED, WORKED_MAP, long_job


@pytest.fixture
def cluster():
    with Cluster(workers=2) as running:
        yield running


@pytest.fixture
def scaled(cluster):
    with Server("--scheduler", cluster.address, "--cluster-from", 0.05) as server, server.connect() as client:
        yield client


def test_figures_equal_the_local_ones_and_small_jobs_stay_local(cluster, scaled, embedded):
    assert scaled.retrieval(**WORKED).map == approx(WORKED_MAP)
    assert [done for _, done in cluster.transfers_and_tasks()] == [0, 0]
    job = synthetic.retrieval(30_000, 60_000, 48) | {"graded": True, "top_k": [100, -1], "per_query": True}
    reports = []
    assert scaled.retrieval(**job, progress=lambda *report: reports.append(report)) == embedded.retrieval(**job)
    workers = cluster.transfers_and_tasks()
    assert reports and all(done > 1 for _, done in workers)
    # One worker gets the gallery from the server, and the other from that one.
    assert sorted(len(keys) for keys, _ in workers) == [0, 1]
    pairs = {
        "query_codes": job["gallery_codes"][:15_000],
        "query_labels": job["gallery_labels"][:15_000],
        "leave_one_out": True,
    }
    assert scaled.retrieval(**pairs, ties="worst") == embedded.retrieval(**pairs, ties="worst")


def test_embeddings_and_scores(cluster, embedded):
    random = np.random.default_rng(0)
    labels = {"query_labels": random.integers(9, size=700), "gallery_labels": random.integers(9, size=5001)}
    queries, gallery = (random.random((len(each), 33), np.float32) + each[:, None] % 3 for each in labels.values())
    with Server("--scheduler", cluster.address, "--cluster-from", 0) as server, server.connect() as client:
        for job in ({"query_embeddings": queries, "gallery_embeddings": gallery}, {"scores": queries @ gallery.T}):
            assert client.retrieval(**job, **labels).map == approx(embedded.retrieval(**job, **labels).map)
    assert any(done for _, done in cluster.transfers_and_tasks())


@pytest.mark.parametrize("victim", [0, 1])
def test_a_worker_killed_mid_job_changes_no_figure(cluster, scaled, embedded, victim):
    reports = []
    job = scaled.submit_retrieval(**long_job(12_000), progress=lambda *report: reports.append(report))
    wait_until(lambda: reports)
    cluster.workers[victim].kill()
    assert not job.done() and job.result() == embedded.retrieval(**long_job(12_000))


def test_a_paused_worker_does_not_stall_a_job(cluster, scaled, embedded):
    reports = []
    job = scaled.submit_retrieval(**long_job(12_000), progress=lambda *report: reports.append(report), timeout=60)
    wait_until(lambda: reports)
    cluster.pause_a_worker()
    assert not job.done() and job.result() == embedded.retrieval(**long_job(12_000))
    assert scaled.retrieval(**long_job(500), timeout=60) == embedded.retrieval(**long_job(500))


def test_cancellation_and_deadlines_reach_the_cluster(cluster, scaled):
    job = scaled.submit_retrieval(**long_job(400_000))
    wait_until(cluster.tasks_known)
    job.cancel()
    wait_until(lambda: not cluster.tasks_known(), seconds=10)
    with pytest.raises(scorewire.DeadlineError):
        scaled.retrieval(**long_job(400_000), timeout=1)
    wait_until(lambda: not cluster.tasks_known(), seconds=10)


def test_a_lost_scheduler_gives_a_clear_error(cluster, scaled):
    reports = []
    job = scaled.submit_retrieval(**long_job(400_000), progress=lambda *report: reports.append(report))
    wait_until(lambda: reports)
    cluster.client.close()
    cluster.scheduler.kill()
    for call in (job.result, lambda: scaled.retrieval(**long_job())):
        with pytest.raises(scorewire.UnavailableError, match=f"the Dask scheduler at {cluster.address}"):
            call()
    assert scaled.retrieval(**WORKED).map == approx(WORKED_MAP)


def test_no_scheduler_at_the_start():
    assert "cannot reach the Dask scheduler" in refusal(
        "serve", "--listen", "127.0.0.1:0", "--scheduler", f"127.0.0.1:{free_port()}"
    )


def test_the_cluster_is_shared_by_token_and_not_by_job(cluster):
    naps = Work(
        operator.call, [time.sleep] * 10_000, 0.03, seconds=1e6, shared_bytes=0, scratch_bytes=0, output_bytes=0
    )
    resources, done = Resources(Config(scheduler=cluster.address)), []

    def work(name):
        for _ in resources.run(naps, Call(Caller(name, False), check=int, report=print)):
            done.append(name)
            if len(done) >= 200:
                break

    with closing(resources), ThreadPoolExecutor(5) as pool:
        list(pool.map(work, ["one", *["many"] * 4]))
    assert done[80:200].count("one") > 0.33 * 120  # a share by job would be a fifth
