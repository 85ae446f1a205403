"""Retrieval scores as a result message."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from scorewire.v1 import retrieval_pb2 as pb
from scorewire_server.errors import InvalidInput
from scorewire_server.kinds.retrieval import definition, details, digest, notes
from scorewire_server.kinds.retrieval.direction import Direction
from scorewire_server.kinds.retrieval.means import CUTOFF_FIELDS, WHOLE_FIELDS, Means
from scorewire_server.kinds.retrieval.rules import Rules
from scorewire_server.metrics.resampling import Resampling, mean_terms
from scorewire_server.metrics.retrieval.scores import Scores
from scorewire_server.metrics.retrieval.truth import Labels
from scorewire_server.service import resampling as intervals
from scorewire_server.service.kinds import Context

_PER_QUERY_FIELDS = {"hit_rate": "hit", "rr": "reciprocal_rank"}
_BYTES_PER_VALUE = 40  # a number in a list, in a message and on the wire
_RSUM_CUTOFFS = (1, 5, 10)
_STEP = 1 << 20  # values added to a message at once, while no other thread can run


def fill(
    result: pb.RetrievalResult,
    direction: Direction,
    scores: Scores,
    options: pb.RetrievalOptions,
    context: Context,
    resampling: Resampling | None,
) -> None:
    """All but the summary. The identity holds only the truth so far."""
    arrays, truth, reserve = direction.arrays, direction.truth, context.call.reserve
    if not scores.counted.any() and not context.is_sealed:
        raise InvalidInput("no query has a relevant item, so leaving those out leaves nothing to score")
    result.name, result.queries, result.gallery = options.name, truth.queries, truth.gallery
    result.bits, result.dims = (arrays.widths.get(f"query_{source}", 0) for source in ("codes", "embeddings"))
    result.counted_queries = int(np.count_nonzero(scores.counted))
    means = Means(direction, scores)
    _add_figures(result, means, scores, resampling)
    _add_curves(result, direction.settings.ranks, scores)
    definition.fill(result.definition, direction, bool(options.ranks))
    result.identity.truth = digest.of_truth(direction.whole_truth)
    if options.per_query or context.is_recorded:
        reserve(_BYTES_PER_VALUE * truth.queries * sum(len(cutoff.per_query) + 3 for cutoff in scores.cutoffs))
        _add_per_query(result, means, scores)
        result.labels_digest = result.identity.truth
        if isinstance(truth.relevance, Labels) and not (result.definition.removed or direction.is_reverse):
            result.labels_digest = digest.of_label_bytes(truth.relevance)  # a run of format 1 may be its peer
    if options.by_class:
        details.add_classes(result, direction, means, reserve)
    if scores.top:
        details.add_top(result, direction, scores, reserve)
    result.notes.extend([*arrays.notes, *notes.routine(direction, scores)])
    result.warnings.extend(notes.warnings(direction, scores))


def join_directions(result: pb.RetrievalResult, rules: Rules) -> None:
    reverse, asked = result.reverse, list(rules.top_k)
    if set(_RSUM_CUTOFFS) <= set(asked):
        result.rsum = sum(each.cutoffs[asked.index(k)].hit_rate for each in (result, reverse) for k in _RSUM_CUTOFFS)
    result.notes.extend(f"in reverse: {note}" for note in reverse.notes)
    result.warnings.extend(f"in reverse: {warning}" for warning in reverse.warnings)
    reverse.notes.extend(reverse.warnings)


def remove_per_query(result: pb.RetrievalResult) -> None:
    for each in [result, result.reverse] if result.HasField("reverse") else [result]:
        each.ClearField("labels_digest")
        for cutoff in each.cutoffs:
            cutoff.ClearField("per_query")


def _add_figures(result: pb.RetrievalResult, means: Means, scores: Scores, resampling: Resampling | None) -> None:
    for cutoff in scores.cutoffs:
        figures: dict[str, Any] = means.of(cutoff, CUTOFF_FIELDS)
        if resampling and "map" in figures:
            low_high = resampling.interval(mean_terms(cutoff.per_query["ap"], means.weights(cutoff.in_map)))
            figures["map_interval"] = intervals.interval(low_high, resampling)
        result.cutoffs.add(top_k=cutoff.k, **figures)
        if cutoff is scores.cutoffs[0]:
            figures.pop("mrr", None)  # the result's own is that of the whole ranking
            result.MergeFrom(pb.RetrievalResult(**figures))
    if scores.whole:
        result.MergeFrom(pb.RetrievalResult(**means.of(scores.whole, WHOLE_FIELDS)))  # type: ignore[arg-type]


def _add_curves(result: pb.RetrievalResult, ranks: NDArray[Any], scores: Scores) -> None:
    if len(ranks):
        by_rank = {"precision": scores.precision_by_rank, "recall": scores.recall_by_rank}
        _extend(result.pr_by_rank, k=ranks, hit_rate=scores.hit_rate_by_rank, **by_rank)
    if balls := scores.balls:
        by_radius = {"precision": balls.precision, "recall": balls.recall, "empty_share": balls.empty_share}
        _extend(result.pr_by_radius, radius=np.arange(result.bits + 1), **by_radius)
        _extend(result.distances, relevant=balls.relevant_shares, irrelevant=balls.irrelevant_shares)
    if scores.distributions:
        _extend(result.score_shares, **scores.distributions._asdict())


def _add_per_query(result: pb.RetrievalResult, means: Means, scores: Scores) -> None:
    for message, cutoff in zip(result.cutoffs, scores.cutoffs, strict=True):
        values = {
            _PER_QUERY_FIELDS.get(name, name): cutoff.per_query[name] for name in means.names(cutoff, CUTOFF_FIELDS)
        }
        if means.is_by_class:
            values["weight"] = means.weights(cutoff.in_map)
        _extend(message.per_query, **values, relevant=scores.relevant, counted=cutoff.in_map)


def _extend(message: Any, **fields: NDArray[Any]) -> None:
    for name, values in fields.items():
        for start in range(0, len(values), _STEP):
            getattr(message, name).extend(values[start : start + _STEP].tolist())
