"""A retrieval result in the form that all kinds share."""

from typing import TYPE_CHECKING

import numpy as np

from scorewire.codec import enums
from scorewire.v1 import retrieval_pb2 as pb
from scorewire_server.errors import InvalidInput
from scorewire_server.metrics import resampling
from scorewire_server.service.kinds import Samples

if TYPE_CHECKING:
    from scorewire_server.store.datasets import Stored

UNIT = "queries"

_LABELS = {"map": "mAP", "map_tie_aware": "tie-aware mAP", "precision_at_k": "P", "recall_at_k": "R", "ndcg": "NDCG"}


def add(result: pb.RetrievalResult, labels_digest: str) -> None:
    definition = result.definition
    rules = {
        "top_k": str(definition.top_k),
        "ties": enums.name_of(pb.Ties, definition.ties),
        "ap_divisor": enums.name_of(pb.ApDivisor, definition.ap_divisor),
        "skip": enums.name_of(pb.Skip, definition.skip),
        **({"leave_one_out": "yes"} if definition.leave_one_out else {}),
    }
    summary = result.summaries.add(
        name=result.name,
        identity={"kind": "retrieval", "rules": rules, "truth": labels_digest, "division": {"bits": str(result.bits)}},
        ranked_by="map",
        definition=definition.text.partition(". ")[0].removesuffix("."),
        coverage=f"{result.queries:,} queries x {result.gallery:,} items, {result.bits} bits",
    )
    for field, value in result.ListFields():
        if label := _LABELS.get(field.name):
            label = f"{label}@{definition.top_k}"
            summary.figures.add(
                name=field.name, label=label, value=value, headline=field.name == "map", is_fraction=True
            )


def upgrade(result: pb.RetrievalResult, dataset: "Stored | None") -> None:
    add(result, result.labels_digest)


def split(result: pb.RetrievalResult) -> dict[str, pb.RetrievalResult]:
    return {result.name: result}


def samples(result: pb.RetrievalResult) -> list[Samples]:
    values = result.cutoffs[0].per_query if result.cutoffs else pb.QueryScores()
    if not 0 < len(values.ap) == len(values.counted):
        raise InvalidInput(f"{result.name[:50] or 'a result'} has no per-query values: score it with `per_query=True`")
    terms = resampling.mean_terms(np.array(values.ap), np.array(values.counted, np.float64))
    return [Samples(result.name, result.summaries[0], terms, resampling.mean)]
