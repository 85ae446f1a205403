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
    ("CIFAR-10, 10,000 x 50,000", lambda: single(10_000, 50_000, 10), None, {}),
    ("MS-COCO", lambda: synthetic.retrieval(5000, 112_218, 64, classes=80), 5000, {}),
    ("ImageNet-100, sorted by class", lambda: sorted_by_class(single(5000, 128_503, 100)), 1000, {}),
    *((f"NUS-WIDE-21, {bits} bits", partial(NUS, bits), k, {}) for bits in (16, 256) for k in (5000, None)),
    ("NUS-WIDE-21, trained-like codes (1% flipped)", partial(NUS, 64, flipped=0.01), 100, {}),
    ("NUS-WIDE-21, collapsed codes", lambda: collapsed(NUS(64)), 100, {}),
    *(("NUS-WIDE-21, NDCG", partial(NUS, 64), k, {"graded": True}) for k in (5000, None)),
    ("NUS-WIDE-21, expected ties", partial(NUS, 64), None, {"ties": "expected"}),
]


def main():
    header("Case", "k", "Fastest peer", "Its time", "scorewire, remote", "Ratio")
    with Server() as server, server.connect() as client:
        for name, make, k, options in CASES:
            job = make()
            theirs, their_figure, peer = peers.fastest(job, k, **options)
            divisor = "capped" if "ties" in options else "found"
            ours, result = best(
                partial(client.retrieval, **job, top_k=k, curves=False, ap_divisor=divisor, **options), 7
            )
            figure = result.ndcg if "graded" in options else result.map
            assert abs(figure - their_figure) < 1e-9, (name, peer, figure, their_figure)
            row(name, f"{k:,}" if k else "all", peer, duration(theirs), duration(ours), ratio(theirs, ours))
