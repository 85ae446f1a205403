"""One job on one and on two one-thread Dask workers, beside a local thread."""

from functools import partial

from benchmarks.measure import best, duration, header, ratio, row
from benchmarks.memory import packed_job
from tests.support.cluster import Cluster
from tests.support.processes import Server


def timed(job, *settings):
    with Server(*settings) as server, server.connect() as client:
        return best(partial(client.retrieval, **job), 2, 30)


def compare(title, job):
    times = {}
    local, wanted = timed(job, "--threads", 1)
    for workers in (1, 2):
        with Cluster(workers) as cluster:
            times[workers], result = timed(job, "--scheduler", cluster.address)
        assert result == wanted
    row(title, duration(local), duration(times[1]), duration(times[2]), ratio(times[1], times[2]))


def main():
    header("Job", "One local thread", "One worker", "Two workers", "Two against one")
    compare("60,000 x 2,000,000, mAP@5,000", packed_job(60_000, 2_000_000) | {"top_k": 5000, "curves": False})
    compare("10,000 x 2,000,000, whole ranking and curves", packed_job(10_000, 2_000_000))
