"""The alternatives for retrieval, each on all cores. Each takes float arrays and returns mAP, or NDCG if graded."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import faiss
import numpy as np

from benchmarks.measure import best
from scorewire_server.machine import cores


def _pack(values):
    packed = np.packbits(values > 0, axis=1)
    size = next(size for size in (1, 2, 4, 8) if size >= min(packed.shape[1], 8))
    return np.pad(packed, ((0, 0), (0, -packed.shape[1] % size))).view(f"u{size}")


def _count_bits(operation, columns, words):
    total = np.bitwise_count(operation(columns[0], words[0]))
    for column, word in zip(columns[1:], words[1:], strict=True):
        total = np.add(total, np.bitwise_count(operation(column, word)), dtype=np.uint16)
    return total


class _Labels:
    def __init__(self, job):
        self.multi_hot = job["query_labels"].ndim == 2
        prepare = _pack if self.multi_hot else partial(np.asarray, dtype=np.int16)
        self.queries, self.gallery = (
            prepare(job["query_labels"]),
            np.ascontiguousarray(prepare(job["gallery_labels"]).T),
        )

    def grades(self, query, items=slice(None)):
        if self.multi_hot:
            return _count_bits(np.bitwise_and, self.gallery[:, items], self.queries[query])
        return self.gallery[items] == self.queries[query]


def _mean(score, queries):
    with ThreadPoolExecutor(cores()) as pool:
        parts = np.array_split(np.arange(queries), 4 * cores())
        return sum(pool.map(lambda part: sum(map(score, part)), parts)) / queries


def _average_precision(relevant, divisor=None):
    ranks = np.flatnonzero(relevant) + 1
    return (np.arange(1, len(ranks) + 1) / ranks).sum() / (divisor or len(ranks)) if len(ranks) else 0


def _ndcg(ranked, all_grades, discounts):
    counts = np.bincount(all_grades)[::-1]
    kept = np.diff(np.minimum(np.cumsum(counts), len(discounts)), prepend=0)
    ideal = np.repeat(np.exp2(np.arange(len(counts)))[::-1] - 1, kept) @ discounts
    return (np.exp2(ranked, dtype=np.float64) - 1) @ discounts / ideal if ideal else 0


def _discounts(k):
    return 1 / np.log2(np.arange(2, k + 2))


def packed_numpy(job, k, ties="index", graded=False):
    """Under a tie policy the divisor is min(k, R), for which sorting by relevance gives the extremes."""
    queries, gallery, labels = (
        _pack(job["query_codes"]),
        np.ascontiguousarray(_pack(job["gallery_codes"]).T),
        _Labels(job),
    )
    discounts, harmonic = _discounts(k), np.append(0, np.cumsum(1 / np.arange(1, k + 1)))

    def score(query):
        distances = _count_bits(np.bitwise_xor, gallery, queries[query])
        if ties == "index":
            order = np.argsort(distances, kind="stable")[:k]
            if graded:
                grades = labels.grades(query)
                return _ndcg(grades[order], grades, discounts)
            return _average_precision(labels.grades(query, order))
        keys = 2 * distances.astype(np.uint16) + (labels.grades(query) > 0)
        counts = np.bincount(keys, minlength=2 * job["query_codes"].shape[1] + 2).reshape(-1, 2)
        size, relevant = counts.sum(axis=1), counts[:, 1]
        before, hits = np.cumsum(size) - size, np.cumsum(relevant) - relevant
        if ties == "expected":
            slope, share = (relevant - 1) / np.maximum(size - 1, 1), relevant / np.maximum(size, 1)
        else:
            before, size, slope, share = before + (size - relevant) * (ties == "worst"), relevant, 1, 1
        first, last = np.minimum(before, k), np.minimum(before + size, k)
        sums = share * (slope * (last - first) + (hits + 1 - slope * (first + 1)) * (harmonic[last] - harmonic[first]))
        return sums.sum() / max(1, min(k, relevant.sum()))

    return _mean(score, len(queries))


def faiss_flat(job, k, use_heap, graded=False):
    index = faiss.IndexBinaryFlat(job["gallery_codes"].shape[1])
    index.use_heap = use_heap
    faiss.omp_set_num_threads(cores())
    index.add(np.packbits(job["gallery_codes"] > 0, axis=1))
    _, found = index.search(np.packbits(job["query_codes"] > 0, axis=1), k)
    labels = _Labels(job)
    if graded:
        discounts = _discounts(k)
        return _mean(lambda query: _ndcg((grades := labels.grades(query))[found[query]], grades, discounts), len(found))

    def precision_sum(rows):
        if labels.multi_hot:
            words = zip(labels.gallery, labels.queries[rows].T, strict=True)
            relevant = np.logical_or.reduce([column[found[rows]] & word[:, None] != 0 for column, word in words])
        else:
            relevant = labels.gallery[found[rows]] == labels.queries[rows, None]
        hits = np.cumsum(relevant, axis=1, dtype=np.int32)
        return (((hits * relevant) @ (1 / np.arange(1, k + 1))) / np.maximum(hits[:, -1], 1)).sum()

    step = max(1, 100_000 // k)
    with ThreadPoolExecutor(cores()) as pool:
        return sum(pool.map(precision_sum, (slice(row, row + step) for row in range(0, len(found), step)))) / len(found)


def fastest(job, k, **options):
    """The time, figure and name of the fastest peer. It is chosen on a tenth of the queries, then timed on all."""
    able = {"packed NumPy": partial(packed_numpy, k=k or len(job["gallery_codes"]), **options)}
    if k and "ties" not in options:  # for a whole ranking faiss's buffers take gigabytes, and it is the slowest by far
        for mode in ("counting", "heap"):
            able[f"faiss, {mode}"] = partial(faiss_flat, k=k, use_heap=mode == "heap", **options)
    sample = job | {name: job[name][::10] for name in ("query_codes", "query_labels")}
    trials = {name: best(partial(peer, sample), 1)[0] for name, peer in able.items()}
    close = [name for name in trials if trials[name] < 1.5 * min(trials.values())]
    return min((*best(partial(able[name], job), 3, 1.5), name) for name in close)
