"""What a result says of single classes and queries."""

from typing import Any

import numpy as np

from scorewire.v1 import retrieval_pb2 as pb
from scorewire_server.kinds.retrieval.arrays import TEXT_BYTES, Reserve
from scorewire_server.kinds.retrieval.direction import Direction
from scorewire_server.kinds.retrieval.means import CUTOFF_FIELDS, WHOLE_FIELDS, Means
from scorewire_server.metrics.retrieval.arrays import Integers, Lists, owners_of
from scorewire_server.metrics.retrieval.scores import Cutoff, Figures, Scores

_CLASS_FIELDS = {name: field for name, field in WHOLE_FIELDS.items() if not field.endswith("rank")}
_CUTOFF_BYTES = 1000  # one class's figures at one cut-off, in lists and in a message
_ITEM_BYTES = 120


def add_classes(result: pb.RetrievalResult, direction: Direction, means: Means, reserve: Reserve) -> None:
    scores, names = means.scores, direction.arrays.values.get("class_names", ())
    queries, labels = _memberships(direction.arrays["query_labels"], reserve)
    is_labelled = (labels >= 0) | (direction.rules.negative_labels == "class")
    kept = scores.counted[queries] & is_labelled
    queries = queries[kept]
    classes, places, sizes = np.unique(labels[kept], return_inverse=True, return_counts=True)
    reserve(len(classes) * _CUTOFF_BYTES * (len(scores.cutoffs) + 1))

    def of_each_class(figures: Cutoff | Figures, fields: dict[str, str]) -> list[dict[str, Any]]:
        columns = {}
        for name in means.names(figures, fields):
            counted = means.counts(figures, name)[queries]
            totals = (
                np.bincount(places, each).tolist() for each in (figures.per_query[name][queries] * counted, counted)
            )
            columns[fields[name]] = [total / count if count else None for total, count in zip(*totals, strict=True)]
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]

    whole = of_each_class(scores.whole, _CLASS_FIELDS) if scores.whole else [{}] * len(classes)
    for label, size, figures in zip(classes.tolist(), sizes.tolist(), whole, strict=True):
        result.classes.add(name=names[label] if 0 <= label < len(names) else str(label), queries=size, **figures)
    for cutoff in scores.cutoffs:
        for message, figures in zip(result.classes, of_each_class(cutoff, CUTOFF_FIELDS), strict=True):
            message.cutoffs.add(top_k=cutoff.k, **figures)
            if cutoff is scores.cutoffs[0] and figures["map"] is not None:
                message.map = figures["map"]


def add_top(result: pb.RetrievalResult, direction: Direction, scores: Scores, reserve: Reserve) -> None:
    top, first, truth = scores.top, scores.cutoffs[0], direction.truth
    assert top
    reserve(TEXT_BYTES * (truth.queries + truth.gallery))
    queries, items = (
        direction.arrays.keys(side, "names", "ids") or list(map(str, range(size)))
        for side, size in (("query", truth.queries), ("gallery", truth.gallery))
    )
    items = direction.run.items if direction.run else items
    characters = int(np.fromiter(map(len, items), np.int64)[top.items].sum())
    reserve(_ITEM_BYTES * top.items.size + 8 * characters + _CUTOFF_BYTES * len(queries))
    first_ranks = scores.whole.per_query["first_rank"] if scores.whole else np.zeros(len(queries))
    for row, query in enumerate(queries):
        ranked = top.items[row] >= 0
        result.top.add(
            query=query,
            ap=first.per_query["ap"][row] if first.in_map[row] else None,
            relevant_items=scores.relevant[row],
            first_rank=first_ranks[row] or None,
            items=[items[item] for item in top.items[row, ranked].tolist()],
            scores=top.scores[row, ranked].tolist(),
            relevant=top.relevant[row, ranked].tolist(),
        )


def _memberships(labels: Any, reserve: Reserve) -> tuple[Integers, Integers]:
    """Pairs of a query and one of its classes."""
    if isinstance(labels, Lists):
        return owners_of(labels.starts), labels.values
    if labels.ndim == 1:
        return np.arange(len(labels)), labels
    reserve(8 * labels.size + 64 * int(np.bitwise_count(labels).sum()))
    queries, classes = np.nonzero(np.unpackbits(labels, axis=1))
    return queries, classes
