"""Retrieval scores as a result message, with their definition and notes."""

import hashlib
from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from scorewire.codec import enums
from scorewire.v1 import retrieval_pb2 as pb
from scorewire_server.errors import InvalidInput
from scorewire_server.kinds.retrieval.upload import SIDES, Arrays
from scorewire_server.metrics.resampling import Resampling, mean_terms
from scorewire_server.metrics.retrieval import diagnostics
from scorewire_server.metrics.retrieval.scores import Scores
from scorewire_server.metrics.retrieval.settings import Settings
from scorewire_server.service import resampling as intervals

_FIELDS = {"ap": "map", "ap_tie_aware": "map_tie_aware", "precision": "precision_at_k", "recall": "recall_at_k"}
_UNSENT = ("recall_capped", "hit_rate", "rr")
_DIVISORS = {"found": "the hits found", "capped": "min(k, relevant items)", "total": "all relevant items"}
_TIES = {
    "index": "ties in gallery order",
    "expected": "the mean over all tie orders",
    "best": "the best tie order",
    "worst": "the worst tie order",
}
_SKIPS = {
    "none": "queries with no hit score 0",
    "no_relevant": "queries with no relevant item left out",
    "no_hit": "queries with no relevant item left out, and from mAP and WAP those with no hit",
}
_SUSPECT_TIE_GAP = 0.01
_USUAL_RADIUS = 2


def fill(
    result: pb.RetrievalResult,
    arrays: Arrays,
    settings: Settings,
    scores: Scores,
    resampling: Resampling | None,
    leave_one_out: bool,
) -> None:
    if settings.skip != "none" and not scores.relevant.any():
        raise InvalidInput("no query has a relevant item, so leaving those out leaves nothing to score")
    result.queries, result.gallery = (len(arrays.values[f"{side}_codes"]) for side in SIDES)
    result.bits = arrays.widths["query_codes"]
    for cutoff in scores.cutoffs:
        figures = {_FIELDS.get(name, name): mean for name, mean in cutoff.means.items() if name not in _UNSENT}
        if resampling and "map" in figures:
            low_high = resampling.interval(mean_terms(cutoff.per_query["ap"], cutoff.in_map.astype(np.float64)))
            figures["map_interval"] = intervals.interval(low_high, resampling)  # type: ignore[assignment]
        result.cutoffs.add(top_k=cutoff.k, **figures)
        if cutoff is scores.cutoffs[0]:
            result.MergeFrom(pb.RetrievalResult(**figures))  # type: ignore[arg-type]
    if len(settings.ranks):
        result.pr_by_rank.k.extend(settings.ranks.tolist())
        result.pr_by_rank.precision.extend(scores.precision_by_rank.tolist())
        result.pr_by_rank.recall.extend(scores.recall_by_rank.tolist())
    if scores.balls:
        result.pr_by_radius.radius.extend(range(result.bits + 1))
        result.pr_by_radius.precision.extend(scores.balls.precision.tolist())
        result.pr_by_radius.recall.extend(scores.balls.recall.tolist())
        result.distances.relevant.extend(scores.balls.relevant_shares.tolist())
        result.distances.irrelevant.extend(scores.balls.irrelevant_shares.tolist())
    k = settings.cutoffs[0]
    choices = (settings.ties, settings.ap_divisor, settings.skip, settings.radius_average, settings.gain)
    whole = k == result.gallery - leave_one_out
    result.definition.CopyFrom(_definition(k, whole, *choices, leave_one_out, settings.graded, settings.curves))
    result.notes.extend(_input_notes(arrays))
    result.notes.extend(_score_notes(settings, scores))


def add_per_query(result: pb.RetrievalResult, scores: Scores) -> None:
    for message, cutoff in zip(result.cutoffs, scores.cutoffs, strict=True):
        for name, values in {**cutoff.per_query, "relevant": scores.relevant, "counted": cutoff.in_map}.items():
            if name not in _UNSENT:
                getattr(message.per_query, name).extend(values.tolist())
    result.labels_digest = result.summaries[0].identity.truth


def labels_digest(arrays: Arrays) -> str:
    digest = hashlib.sha256()
    for side in SIDES:
        digest.update(np.ascontiguousarray(arrays.values[f"{side}_labels"]).data)
    return digest.hexdigest()


def remove_per_query(result: pb.RetrievalResult) -> None:
    result.ClearField("labels_digest")
    for cutoff in result.cutoffs:
        cutoff.ClearField("per_query")


@lru_cache
def _definition(
    k: int,
    whole: bool,
    ties: str,
    ap_divisor: str,
    skip: str,
    radius_average: str,
    gain: str,
    leave_one_out: bool,
    graded: bool,
    by_radius: bool,
) -> pb.RetrievalDefinition:
    parts = [
        f"mAP@{k}{' (the whole ranking)' if whole else ''} by Hamming distance",
        f"AP divided by {_DIVISORS[ap_divisor]} ({ap_divisor})",
        f"{_TIES[ties]} ({ties})",
        _SKIPS[skip],
        *(["each query removed from its own ranking"] if leave_one_out else []),
    ]
    others = [f"NDCG gain {'g' if gain == 'linear' else '2^g - 1'} for g shared labels"] if graded else []
    if by_radius:
        others.append(f"PR by radius {'from pooled counts' if radius_average == 'pooled' else 'averaged per query'}")
    return pb.RetrievalDefinition(
        # The first sentence is mAP's alone.
        text=" ".join(f"{sentence}." for sentence in ["; ".join(parts), *others]),
        top_k=k,
        ties=enums.number_of(pb.Ties, ties, "ties"),
        ap_divisor=enums.number_of(pb.ApDivisor, ap_divisor, "ap_divisor"),
        skip=enums.number_of(pb.Skip, skip, "skip"),
        radius_average=enums.number_of(pb.RadiusAverage, radius_average, "radius_average"),
        gain=enums.number_of(pb.Gain, gain, "gain"),
        leave_one_out=leave_one_out,
    )


def _input_notes(arrays: Arrays) -> Iterator[str]:
    for side in SIDES:
        codes, bits = arrays.values[f"{side}_codes"], arrays.widths[f"{side}_codes"]
        if unlabelled := diagnostics.unlabelled_rows(arrays.values[f"{side}_labels"]):
            yield f"{side}_labels: {unlabelled:,} of {len(codes):,} rows are unlabelled, and relevant to nothing"
        if sharing := diagnostics.rows_with_dominant_code(codes):
            yield f"{side}_codes look collapsed: {sharing:,} of {len(codes):,} rows have the same code"
        elif constant := diagnostics.constant_bits(codes, bits):
            yield f"{side}_codes may be collapsing: {constant} of {bits} bits are the same in every row"


def _score_notes(settings: Settings, scores: Scores) -> Iterator[str]:
    queries, first = len(scores.relevant), scores.cutoffs[0]
    with_relevant = int(np.count_nonzero(scores.relevant))
    if with_relevant < queries:
        fate = "score 0" if settings.skip == "none" else "are left out"
        yield f"{queries - with_relevant:,} of {queries:,} queries have no relevant item in the gallery, and {fate}"
    if settings.skip == "no_hit":
        for cutoff in scores.cutoffs:
            if no_hit := with_relevant - int(np.count_nonzero(cutoff.in_map)):
                yield f"{no_hit:,} queries with no hit in the top {cutoff.k:,} are left out of mAP"
    elif settings.ties == "index" and abs(first.means["ap"] - first.means["ap_tie_aware"]) > _SUSPECT_TIE_GAP:
        yield (
            f"mAP depends on the gallery's order: it is {first.means['ap']:.4f} with ties by index, "
            f"and {first.means['ap_tie_aware']:.4f} over all orders"
        )
    if scores.balls and len(empty := scores.balls.empty_share) > _USUAL_RADIUS and empty[_USUAL_RADIUS]:
        yield f"P@H<={_USUAL_RADIUS}: the ball is empty for {empty[_USUAL_RADIUS]:.1%} of the queries"
