"""The alternatives for embeddings, each on all cores. Rows have length 1, so the product is the cosine.

Each gives every query's AP, or its AP@R where it says so. They rank float32 scores, so they miss some near ties.
"""

from concurrent.futures import ThreadPoolExecutor
from functools import cache

import faiss
import numpy as np

from scorewire_server.machine import cores

BLOCK_ENTRIES = 1 << 24


def _in_shares(work, size):
    """Give each core one range, so that it can reuse its buffers."""
    shares = [range(size * core // cores(), size * (core + 1) // cores()) for core in range(cores())]
    with ThreadPoolExecutor(cores()) as pool:
        return list(pool.map(work, shares))


def bare_product(job, rows=1024, columns=4096):
    """Only the float32 product, in tiles that are thrown away, so that no time goes on fresh memory."""
    query, gallery = job["query_embeddings"], job["gallery_embeddings"]

    def multiply(share):
        buffer = np.empty(rows * columns, np.float32)
        for left in range(share.start, share.stop, columns):
            right = gallery[left : min(left + columns, share.stop)]
            for top in range(0, len(query), rows):
                part = query[top : top + rows]
                np.matmul(part, right.T, out=buffer[: len(part) * len(right)].reshape(len(part), -1))

    _in_shares(multiply, len(gallery))


def _each_row(job, score):
    """`score(query, row)` for each row of the job's matrix, or of its product, which is taken in blocks."""

    def score_share(share):
        if "scores" in job:
            return [score(query, job["scores"][query]) for query in share]
        gallery, values = job["gallery_embeddings"], []
        buffer = np.empty((min(len(share), max(64, BLOCK_ENTRIES // len(gallery))), len(gallery)), np.float32)
        for top in range(share.start, share.stop, len(buffer)):
            part = job["query_embeddings"][top : min(top + len(buffer), share.stop)]
            rows = np.matmul(part, gallery.T, out=buffer[: len(part)])
            values += [score(query, row) for query, row in enumerate(rows, top)]
        return values

    return np.concatenate(_in_shares(score_share, len(job["query_labels"])))


def _relevant_and_removed(job):
    """A function that gives a query's relevant items, and those that are removed for it alone."""
    order = np.argsort(job["gallery_labels"], kind="stable")
    firsts, stops = (np.searchsorted(job["gallery_labels"][order], job["query_labels"], s) for s in ("left", "right"))

    def of(query):
        same = order[firsts[query] : stops[query]]
        if "query_cameras" in job:
            removed = job["gallery_cameras"][same] == job["query_cameras"][query]
        else:
            removed = same == (query if job.get("leave_one_out") else -1)
        return same[~removed], same[removed]

    return of


def _ap(ranks, at_r):
    precisions = np.arange(1, len(ranks) + 1) / ranks
    return (precisions[ranks <= len(ranks)] if at_r else precisions).sum() / max(len(ranks), 1)


def numpy_counting(job, at_r=False):
    """The quickest NumPy that we could write: sort, as values, only the scores above the worst relevant one."""
    items_of = _relevant_and_removed(job)

    def score(query, row):
        relevant, removed = items_of(query)
        if not len(relevant):
            return 0
        targets = np.sort(row[relevant])
        is_above = row >= targets[0]
        above = np.sort(row[is_above] if 4 * np.count_nonzero(is_above) < len(row) else row)
        ranks = len(above) - np.searchsorted(above, targets)
        if len(removed):
            ranks -= len(removed) - np.searchsorted(np.sort(row[removed]), targets)
        return _ap(ranks[::-1], at_r)

    return _each_row(job, score)


def numpy_argsort(job, at_r=False):
    items_of = _relevant_and_removed(job)

    def score(query, row):
        marks = np.zeros(len(row), np.int8)
        relevant, removed = items_of(query)
        marks[relevant], marks[removed] = 1, -1
        ranked = marks[np.argsort(row)[::-1]]
        return _ap(np.flatnonzero(ranked[ranked >= 0]) + 1, at_r)

    return _each_row(job, score)


def faiss_top_r(job):
    """Leave-one-out AP@R from the first R neighbours alone, as pytorch-metric-learning finds them."""
    labels, queries = job["gallery_labels"], len(job["query_labels"])
    relevant = np.bincount(labels)[labels[:queries]] - 1
    index = faiss.IndexFlatIP(job["gallery_embeddings"].shape[1])
    faiss.omp_set_num_threads(cores())
    index.add(job["gallery_embeddings"])
    found = index.search(job["query_embeddings"], int(relevant.max()) + 1)[1][:, 1:]
    ranks = np.arange(1, found.shape[1] + 1)
    hits = (labels[found] == labels[:queries, None]) & (ranks <= relevant[:, None])
    return (hits * np.cumsum(hits, axis=1) / ranks).sum(axis=1) / np.maximum(relevant, 1)


@cache
def _compiled_walk():
    import numba

    @numba.njit
    def walk(orders, query_ids, query_cameras, ids, cameras):
        aps = np.zeros(len(orders))
        for query, order in enumerate(orders):
            rank, hits = 0, 0
            for item in order:
                if ids[item] != query_ids[query]:
                    rank += 1
                elif cameras[item] != query_cameras[query]:
                    rank, hits = rank + 1, hits + 1
                    aps[query] += hits / rank
            aps[query] /= max(hits, 1)
        return aps

    return walk


def torch_and_argsort(job):
    """fast-reid's way: a torch product, NumPy's argsort of the whole matrix, and a compiled walk down each row."""
    import torch

    torch.set_num_threads(cores())
    query, gallery = (torch.from_numpy(job[f"{side}_embeddings"]) for side in ("query", "gallery"))
    orders = np.argsort((1 - query @ gallery.T).numpy(), axis=1)
    truth = (job[f"{side}_{kind}"] for side in ("query", "gallery") for kind in ("labels", "cameras"))
    return _compiled_walk()(orders, *truth)
