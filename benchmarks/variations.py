"""Other sizes, code lengths, kinds of codes and options, each against the fastest peer that can do the work."""

from functools import partial

import numpy as np

from benchmarks import retrieval_peers as peers
from benchmarks.measure import best, duration, header, ratio, row
from scorewire import synthetic
from tests.support.processes import Server

NUS = partial(synthetic.retrieval, 2100, 193_734)


def collapsed(job):
    return job | {name: np.ones_like(job[name]) for name in ("query_codes", "gallery_codes")}


def sorted_by_class(job):
    order = np.argsort(job["gallery_labels"], kind="stable")
    return job | {name: job[name][order] for name in ("gallery_codes", "gallery_labels")}


def single(queries, gallery, classes):
    return synthetic.retrieval(queries, gallery, 64, classes=classes, multi_hot=False)


CASES = [
    ("CIFAR-10, 1,000 x 59,000", lambda: single(1000, 59_000, 10), None, {}),
    ("CIFAR-10, 10,000 x 50,000", lambda: single(10_000, 50_000, 10), None, {}),
    ("MS-COCO", lambda: synthetic.retrieval(5000, 112_218, 64, classes=80), 5000, {}),
    ("ImageNet-100", lambda: single(5000, 128_503, 100), 1000, {}),
    ("ImageNet-100, sorted by class", lambda: sorted_by_class(single(5000, 128_503, 100)), 1000, {}),
    ("MIRFlickr", lambda: synthetic.retrieval(1000, 20_000, 64, classes=38), None, {}),
    *((f"NUS-WIDE-21, {bits} bits", partial(NUS, bits), k, {}) for bits in (16, 32, 48, 128, 256) for k in (100, 5000)),
    *((f"NUS-WIDE-21, {bits} bits", partial(NUS, bits), None, {}) for bits in (16, 256)),
    *(("random codes", partial(NUS, 64, flipped=0.5), k, {}) for k in (100, 5000, None)),
    *(("trained-like codes (1% flipped)", partial(NUS, 64, flipped=0.01), k, {}) for k in (100, 5000, None)),
    *(("collapsed codes", lambda: collapsed(NUS(64)), k, {}) for k in (100, 5000, None)),
    *(("graded", partial(NUS, 64), k, {"graded": True}) for k in (5000, None)),
    *(
        (f"{ties} ties", partial(NUS, 64), k, {"ties": ties})
        for ties in ("expected", "best", "worst")
        for k in (5000, None)
    ),
]


def fastest_peer(job, k, options):
    """Chosen on a tenth of the queries, then timed on all."""
    able = {"packed NumPy": partial(peers.packed_numpy, k=k, **options)}
    if "ties" not in options:
        able |= {
            f"faiss, {mode}": partial(peers.faiss_flat, k=k, use_heap=mode == "heap", **options)
            for mode in ("counting", "heap")
            if k <= 20_000  # deeper, its buffers take gigabytes, and it is the slowest by far
        }
    if not options:
        able["argsort loop"] = partial(peers.loop, k=k)
    sample = job | {name: job[name][::10] for name in ("query_codes", "query_labels")}
    trials = {name: best(partial(peer, sample), 1)[0] for name, peer in able.items()}
    close = [name for name in trials if trials[name] < 2 * min(trials.values())]
    return min((best(partial(able[name], job), 3, 1.0), name) for name in close)


def main():
    header("Case", "k", "Fastest peer", "Its time", "scorewire, remote", "Ratio")
    with Server() as server, server.connect() as client:
        for name, make, k, options in CASES:
            job = make()
            (theirs, their_figure), peer = fastest_peer(job, k or len(job["gallery_codes"]), options)
            divisor = "capped" if "ties" in options else "found"
            ours, result = best(
                partial(client.retrieval, **job, top_k=k, curves=False, ap_divisor=divisor, **options), 7
            )
            figure = result.ndcg if "graded" in options else result.map
            assert abs(figure - their_figure) < 1e-9, (name, peer, figure, their_figure)
            row(name, f"{k:,}" if k else "all", peer, duration(theirs), duration(ours), ratio(theirs, ours))
