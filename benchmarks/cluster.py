"""One job on one and on two one-thread Dask workers, beside local threads."""

from functools import partial

from benchmarks.measure import best, duration, header, ratio, row
from benchmarks.memory import packed_job
from tests.support.cluster import Cluster
from tests.support.processes import Server


def timed(job, *settings):
    with Server(*settings) as server, server.connect() as client:
        return best(partial(client.retrieval, **job), 2, 30)


def main():
    job = packed_job(12_000, 2_000_000)
    local, wanted = timed(job, "--threads", 1)
    header("12,000 x 2,000,000, whole ranking and curves", "Time", "Against one worker")
    times = {"One local thread": local, "Two local threads": timed(job, "--threads", 2)[0]}
    for name, workers in (("One worker", 1), ("Two workers", 2)):
        with Cluster(workers) as cluster:
            times[name], result = timed(job, "--scheduler", cluster.address)
        assert result == wanted
    for name, seconds in times.items():
        row(name, duration(seconds), ratio(times["One worker"], seconds))
