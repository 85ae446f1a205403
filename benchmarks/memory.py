"""The server's peak memory, and the time, for very large jobs. Linux only."""

import re
import time
from functools import partial
from pathlib import Path

import numpy as np
import psutil

from benchmarks.measure import best, duration, header, row
from scorewire import synthetic
from tests.support.processes import Server


def peak_mib(server):
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{server.process.pid}/status").read_text())[1]) // 1024


def packed_job(queries, gallery):
    """64-bit codes with 100 class ids."""
    random = np.random.default_rng(0)
    job = {"packed": "msb"}
    for side, rows in (("query", queries), ("gallery", gallery)):
        job[f"{side}_codes"] = random.integers(256, size=(rows, 8), dtype=np.uint8)
        job[f"{side}_labels"] = random.integers(100, size=rows)
    return job


def stream_frames(client, frames):
    truth = synthetic.truth(1, 100_000)
    predicted = synthetic.tracker(truth, 0.1)["sequence-1"][:50_000]
    with client.tracking_stream(protocol="otb") as stream:
        for _ in range(frames // len(predicted)):
            stream.update("long", predicted, truth["sequence-1"][:50_000])
        assert stream.finish().frames == frames


def submit_many(client, job, count):
    assert len({each.result().map for each in [client.submit_retrieval(**job) for _ in range(count)]}) == 1


def report(name, work, repeats=1, settings=()):
    with Server(*settings) as server, server.connect() as client:
        idle = peak_mib(server)
        seconds, _ = best(partial(work, client), repeats)
        row(name, duration(seconds), f"{peak_mib(server)} MiB", f"{idle} MiB")


def time_to_free_the_cores(job):
    with Server() as server, server.connect() as client:
        reports, process = [], psutil.Process(server.process.pid)
        running = client.submit_retrieval(**job, progress=lambda *done: reports.append(done))
        while not reports:
            time.sleep(0.01)
        running.cancel()
        cancelled = time.perf_counter()
        while process.cpu_percent(0.05) > 30:
            pass
        return time.perf_counter() - cancelled


def main():
    header("Job, through a server", "Time", "Peak memory", "Before the job")
    tenfold, huge = synthetic.retrieval(2100, 1_937_340, 64), packed_job(10_000, 10_000_000)
    top = {"top_k": 5000, "curves": False}
    report("2,100 x 1,937,340, mAP@5,000", lambda client: client.retrieval(**tenfold, **top), 3)
    report("2,100 x 1,937,340, whole ranking and curves", lambda client: client.retrieval(**tenfold))
    report("10,000 x 10,000,000 packed, mAP@5,000", lambda client: client.retrieval(**huge, **top))
    report("10,000 x 10,000,000 packed, whole ranking and curves", lambda client: client.retrieval(**huge))
    for frames in (1_000_000, 20_000_000, 100_000_000):
        report(f"A stream of {frames:,} frames", partial(stream_frames, frames=frames))
    crowd = partial(submit_many, job=packed_job(10, 1_250_000) | top, count=80)
    report("80 jobs of 15 MB at once, with --max-memory 0.25", crowd, settings=("--max-memory", 0.25))
    print(f"\nCancelling the largest job frees the cores within {duration(time_to_free_the_cores(huge))}.")
