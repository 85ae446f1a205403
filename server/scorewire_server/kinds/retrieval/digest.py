"""A digest of what is relevant and what is removed, however the labels or qrels spell it. Stored runs hold it.

Each query and each item gets a fixed pseudo-random weight. A table of queries x items, such as the grades, is summed
with each cell times both weights. With labels that sum splits by class, so it costs one pass over them, and it does not
depend on what the classes are called or how they are ordered.
"""

import hashlib
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scorewire_server.metrics.retrieval.arrays import Lists, owners_of
from scorewire_server.metrics.retrieval.truth import Labels, Qrels, Truth

Weights = NDArray[np.float64]

_BITS_OF_BYTES = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1).astype(np.uint64)
_MOST_REMEMBERED = 1 << 18  # weights


def of_truth(truth: Truth) -> str:
    relevance, removal = truth.relevance, truth.removal
    # The gallery's last weight stands for the items that qrels name and the gallery lacks.
    queries, items = _weights(truth.queries, 1), _weights(truth.gallery + 1, 2)
    sums = {"queries": truth.queries, "items": truth.gallery}
    if isinstance(relevance, Qrels):
        cells = _words(queries[owners_of(relevance.items.starts)]) * _words(items[relevance.items.values])
        sums["grades"] = _dot(cells, np.maximum(relevance.grades, 0))
        sums["other relevance"] = _dot(cells, (relevance.grades > 0) != (relevance.grades >= relevance.min_grade))
    else:
        sums["grades"] = _shared_labels(relevance.query, relevance.gallery, queries, items[:-1])
    if truth.counted is not None:
        sums["judged"] = int(queries[truth.counted].sum())
    if removal.cameras and isinstance(relevance, Labels):
        sides = zip((relevance.query, relevance.gallery), removal.cameras, strict=True)
        query, gallery = (ids.astype(np.int64) << 32 | cameras.astype(np.uint32) for ids, cameras in sides)
        sums["same camera"] = _shared_labels(query, gallery, queries, items[:-1])
    if removal.junk is not None:
        sums["junk"] = int(items[:-1][removal.junk].sum())
    if removal.lists is not None:
        sums["lists"] = _dot(queries[owners_of(removal.lists.starts)], items[removal.lists.values])
    if removal.equal_ids is not None:
        sums["equal ids"] = _dot(queries * (removal.equal_ids >= 0), items[removal.equal_ids])
    return hashlib.sha256(";".join(f"{name}={value}" for name, value in sums.items() if value).encode()).hexdigest()


def of_label_bytes(labels: Labels) -> str:
    """The digest that results had before they had an identity."""
    digest = hashlib.sha256()
    for side in (labels.query, labels.gallery):
        digest.update(np.ascontiguousarray(side).data)
    return digest.hexdigest()


def _shared_labels(query: Any, gallery: Any, queries: Weights, items: Weights) -> int:
    if isinstance(query, Lists):
        return _shared_labels(
            query.values, gallery.values, queries[owners_of(query.starts)], items[owners_of(gallery.starts)]
        )
    if query.ndim == 2:
        return _dot(_by_column(query, queries), _by_column(gallery, items))
    if query.min(initial=0) < 0 or gallery.min(initial=0) < 0:
        queries, items = queries * (query >= 0), items * (gallery >= 0)
        query, gallery = np.maximum(query, 0), np.maximum(gallery, 0)
    classes = int(max(query.max(initial=0), gallery.max(initial=0))) + 1
    if classes > len(query) + len(gallery):
        distinct, numbers = np.unique(np.concatenate([query, gallery]), return_inverse=True)
        query, gallery, classes = numbers[: len(query)], numbers[len(query) :], len(distinct)
    return _dot(np.bincount(query, queries, classes), np.bincount(gallery, items, classes))


def _by_column(packed: NDArray[np.uint8], weights: Weights) -> NDArray[np.uint64]:
    """The summed weights of the rows that have each label."""
    return np.concatenate([_words(np.bincount(column, weights, 256)) @ _BITS_OF_BYTES for column in packed.T])


def _weights(count: int, seed: int) -> Weights:
    return (_remembered if count <= _MOST_REMEMBERED else _make_weights)(count, seed)


def _make_weights(count: int, seed: int) -> Weights:
    """SplitMix64's numbers, cut so short that any sum of them is exact in a float."""
    mixed = (np.arange(count, dtype=np.uint64) + np.uint64(seed << 32)) * np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed ^= mixed >> np.uint64(shift)
        mixed *= np.uint64(factor)
    return (mixed >> np.uint64(12 + count.bit_length())).astype(np.float64)


_remembered = lru_cache(4)(_make_weights)  # a training run scores the same sizes again and again


def _words(values: NDArray[Any]) -> NDArray[np.uint64]:
    return values.astype(np.uint64, copy=False)


def _dot(first: NDArray[Any], second: NDArray[Any]) -> int:
    """Modulo 2^64."""
    return int(_words(first) @ _words(second))
