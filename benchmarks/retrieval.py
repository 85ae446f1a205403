"""64-bit codes at NUS-WIDE-21's size, against the fastest peer: as warm calls on float32 arrays, and as a process."""

import json
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

import scorewire
from benchmarks import retrieval_peers as peers
from benchmarks.measure import SCOREWIRE, best, duration, header, process, ratio, row
from scorewire import synthetic
from tests.support.processes import Server


def calls(job):
    header("Warm call", "Fastest peer", "Its time", "Embedded", "Ratio", "Remote", "Ratio")
    with Server() as server, server.connect() as remote, scorewire.connect() as embedded:
        for k in (100, 1000, 5000, None):
            theirs, their_map, peer = peers.fastest(job, k)
            cells = []
            for client in (embedded, remote):
                ours, result = best(partial(client.retrieval, **job, top_k=k, curves=not k), 15)
                assert abs(result.map - their_map) < 1e-9, (peer, result.map, their_map)
                cells += duration(ours), ratio(theirs, ours)
            work = f"mAP@{k:,}" if k else "Whole ranking; scorewire with its curves, the peer mAP alone"
            row(work, peer, duration(theirs), *cells)


def processes(job, k=1000):
    header(f"Whole process, .npy files to mAP@{k:,}", "A script on faiss", "scorewire", "Ratio")
    with tempfile.TemporaryDirectory() as folder:
        command = [SCOREWIRE, "retrieval", "--top-k", k, "--no-curves", "--json"]
        for name, values in job.items():
            np.save(Path(folder, name), values)
            command += f"--{name.replace('_', '-')}", Path(folder, f"{name}.npy")
        theirs, their_map = process(sys.executable, Path(__file__).with_name("retrieval_script.py"), folder, k)
        first, _ = process(*command, repeats=1, NUMBA_CACHE_DIR=folder)
        ours, printed = process(*command, NUMBA_CACHE_DIR=folder)
    assert abs(json.loads(printed)["map"] - float(their_map)) < 1e-9
    row("Any later run", duration(theirs), duration(ours), ratio(theirs, ours))
    row("The first run, which compiles", duration(theirs), duration(first), f"{first / theirs:.1f} times as long")


def main(queries=2100, gallery=193_734):
    job = synthetic.retrieval(queries, gallery, 64)
    calls(job)
    processes(job)
