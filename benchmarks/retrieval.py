"""NUS-WIDE-21 size: float32 arrays in, result out, through a warm server on loopback and embedded."""

from functools import partial

import scorewire
from benchmarks import retrieval_peers as peers
from benchmarks.measure import best, duration, header, ratio, row
from scorewire import synthetic
from scorewire_server.machine import cores
from tests.support.processes import Server


def main():
    job = synthetic.retrieval(2100, 193_734, 64)
    floor, _ = best(peers.floor(job), 10)
    header("Work", "Peer", "Its time", "Remote", "Ratio", "Embedded", "Ratio", "Remote / floor")
    with Server() as server, server.connect() as remote, scorewire.connect() as embedded:
        for k, threads in ((100, 0), (1000, 0), (5000, 0), (None, 1), (None, cores())):
            if k:
                modes = {
                    f"faiss, {mode}": partial(peers.faiss_flat, job, k, mode == "heap") for mode in ("counting", "heap")
                }
            else:
                modes = {
                    f"argsort loop, {threads} thread{'s' * (threads > 1)}": partial(peers.loop, job, None, threads)
                }
            (theirs, their_map), peer = min((best(work), name) for name, work in modes.items())
            cells = []
            for client in (remote, embedded):
                ours, result = best(partial(client.retrieval, **job, top_k=k, curves=not k), 15)
                assert abs(result.map - their_map) < 1e-9, (peer, result.map, their_map)
                cells.append((ours, duration(ours), ratio(theirs, ours)))
            work = f"mAP@{k:,}" if k else "mAP over the whole ranking, both PR curves"
            row(work, peer, duration(theirs), *cells[0][1:], *cells[1][1:], ratio(cells[0][0], floor))
    print(f"\nThe floor, XOR and popcount alone on packed codes: {duration(floor)}")
