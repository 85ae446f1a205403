"""Routine counts, and warnings of what looks like a mistake. A healthy job gets no warning."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scorewire_server.kinds.retrieval.arrays import are_equal
from scorewire_server.kinds.retrieval.direction import Direction
from scorewire_server.kinds.retrieval.upload import SIDES
from scorewire_server.metrics.retrieval import diagnostics
from scorewire_server.metrics.retrieval.arrays import as_words
from scorewire_server.metrics.retrieval.scores import Scores
from scorewire_server.metrics.retrieval.truth import Labels

USUAL_RADIUS = 2

_SUSPECT_TIE_GAP = 0.01
_FEWEST_QUERIES, _FEWEST_ITEMS = 8, 50  # below these, nothing can be told from luck
_SAMPLE = 24


def routine(direction: Direction, scores: Scores) -> Iterator[str]:
    rules, truth, first = direction.rules, direction.truth, scores.cutoffs[0]
    junk = 0 if truth.removal.junk is None else int(np.count_nonzero(truth.removal.junk))
    if junk:
        yield f"gallery_labels: {junk:,} of {truth.gallery:,} items have the id -1, and are removed"
    if isinstance(truth.relevance, Labels):
        for side, labels in zip(SIDES, (truth.relevance.query, truth.relevance.gallery), strict=True):
            if unlabelled := diagnostics.unlabelled_rows(labels) - junk * (side == "gallery"):
                yield f"{side}_labels: {unlabelled:,} of {len(labels):,} rows are unlabelled, and relevant to nothing"
    if direction.run:
        yield f"the run lists up to {truth.gallery:,} items a query, and any other item counts as never found"
    if rules.protocol and rules.top_k[0] > 0 and first.k < truth.length:
        yield f"mAP stops at the first cut-off, {first.k:,}: for the protocol's own mAP, start `top_k` with -1"
    judged = truth.queries if truth.counted is None else int(np.count_nonzero(truth.counted))
    with_relevant = int(np.count_nonzero(scores.relevant))
    if with_relevant < judged:
        fate = "score 0" if rules.skip == "none" else "are left out"
        yield f"{judged - with_relevant:,} of {judged:,} queries have no relevant item in the gallery, and {fate}"
    if rules.skip == "no_hit":
        for cutoff in scores.cutoffs:
            if no_hit := with_relevant - int(np.count_nonzero(cutoff.in_map)):
                yield f"{no_hit:,} queries with no hit in the top {cutoff.k:,} are left out of mAP"
    elif direction.settings.ties == "index" and "ap" in first.means:
        ordered, tie_aware = first.means["ap"], first.means["ap_tie_aware"]
        if abs(ordered - tie_aware) > _SUSPECT_TIE_GAP:
            order, by = ("the gallery's order", "index") if rules.ties == "index" else ("the items' ids", "id")
            yield f"mAP depends on {order}: it is {ordered:.4f} with ties by {by}, and {tie_aware:.4f} over all orders"
    if scores.balls and len(empty := scores.balls.empty_share) > USUAL_RADIUS and empty[USUAL_RADIUS]:
        yield f"P@H<={USUAL_RADIUS}: the ball is empty for {empty[USUAL_RADIUS]:.1%} of the queries"


def warnings(direction: Direction, scores: Scores) -> list[str]:
    if not scores.relevant.any():
        return ["no query has a relevant item, so every figure is 0: check that both sides name their classes alike"]
    if direction.run:  # its items were picked, so their order says nothing of chance
        return []
    found = list(_collapse(direction))
    if not found and _queries_are_in_the_gallery(direction):
        found.append(
            "the queries are also in the gallery, so each finds itself: if the two are the same items, "
            "`leave_one_out=True` prevents that"
        )
    if not found and (chance := _chance_level(direction, scores)):
        swapped = {"scores": "distances", "distances": "scores"}.get(direction.source)
        advice = f", and that these are not `{swapped}`" if swapped else ""
        found.append(f"mAP is at chance level ({chance}): check that the rows are in the labels' order{advice}")
    return found


def _collapse(direction: Direction) -> Iterator[str]:
    for side in SIDES[: 1 if direction.rules.leave_one_out else 2]:
        if (rows := direction.arrays.values.get(name := f"{side}_{direction.source}")) is None:
            continue
        if direction.source == "embeddings":
            sample = rows[:: -(-len(rows) // _SAMPLE)]
            if len(rows) >= _FEWEST_ITEMS and (sample == sample[0]).all():
                yield f"{name} look collapsed: all of {len(sample)} sampled rows are the same"
        elif sharing := diagnostics.rows_with_dominant_code(rows):
            yield f"{name} look collapsed: {sharing:,} of {len(rows):,} rows have the same code"
        elif constant := diagnostics.constant_bits(rows, bits := direction.arrays.widths[name]):
            yield f"{name} may be collapsing: {constant} of {bits} bits are the same in every row"


def _queries_are_in_the_gallery(direction: Direction) -> bool:
    arrays, removal = direction.arrays, direction.truth.removal
    may_remove_them = removal.leave_one_out or not removal.is_uniform
    if may_remove_them or direction.is_reverse:
        return False
    labels = [arrays.values.get(f"{side}_labels") for side in SIDES]
    if direction.source not in ("codes", "embeddings"):
        return _is_symmetric(direction.corner) and labels[0] is not None and are_equal(*labels)
    query, gallery = (arrays[f"{side}_{direction.source}"] for side in SIDES)
    if np.array_equal(query[0], gallery[0]) and np.array_equal(query, gallery):
        return labels[0] is None or are_equal(*labels)
    if len(query) < _FEWEST_QUERIES:
        return False
    for end in (gallery[: len(query)], gallery[-len(query) :]):
        if np.array_equal(query[0], end[0]) and np.array_equal(query, end):
            return True
    # Good codes repeat, so a query's twin in the gallery is a sign only where the gallery's items have none.
    if direction.source == "codes":
        query, gallery = as_words(query), as_words(gallery)
    sample, peers = (rows[:: -(-len(rows) // _SAMPLE)] for rows in (query, gallery))
    if len(gallery) < _FEWEST_ITEMS or not any(_copies(row, gallery) for row in sample[:2]):
        return False
    wanted = 0.75 if direction.source == "codes" else 0.25
    for row in peers:
        wanted += (_copies(row, gallery) > 1) / len(peers)
        if wanted > 1:
            return False
    return sum(_copies(row, gallery) > 0 for row in sample) >= wanted * len(sample)


def _is_symmetric(corner: NDArray[Any] | None) -> bool:
    """One with few different values, such as the identity matrix, may be so by design."""
    if corner is None or not np.isfinite(corner).all() or len(set(corner.ravel().tolist())) <= len(corner):
        return False
    return np.allclose(corner, corner.T, rtol=0, atol=1e-4 * float(np.ptp(corner)))


def _copies(row: NDArray[Any], rows: NDArray[Any]) -> int:
    """Up to 2. The columns that differ most from 0 rule nearly all rows out, so few are read whole."""
    first, *others = np.argsort(-np.abs(row.astype(np.float64)))[:8]
    candidates = np.flatnonzero(rows[:, first] == row[first])
    for column in others:
        candidates = candidates[rows[candidates, column] == row[column]]
    return min(2, int((rows[candidates[:64]] == row).all(axis=1).sum()))


def _chance_level(direction: Direction, scores: Scores) -> str:
    """A figure beside that of a random order, if it is no better."""
    first, length = scores.cutoffs[0], direction.truth.length
    rows = scores.counted & (scores.relevant > 0)
    if length < _FEWEST_ITEMS or np.count_nonzero(rows) < _FEWEST_QUERIES or direction.rules.ties in ("best", "worst"):
        return ""
    relevant = np.minimum(scores.relevant[rows], length)
    if first.k < length:
        name, values, by_chance = f"recall@{first.k}", first.per_query["recall"][rows], np.full(1, first.k / length)
    else:
        harmonic = math.log(length) + np.euler_gamma
        by_chance = (relevant - 1 + (length - relevant) * harmonic / length) / (length - 1)
        name, values = "AP", first.per_query["ap_tie_aware"][rows]
    # Recall cannot pass k/R, so its room above chance is measured up to that.
    best = float(np.minimum(first.k / relevant, 1).mean())
    chance, mean, error = float(by_chance.mean()), float(values.mean()), values.std() / math.sqrt(len(values))
    margin = min(max(3 * error, 0.15 * chance), chance, 0.05 * (best - chance))
    if best - chance < 0.05 * best or mean - chance >= margin:
        return ""
    return f"{name} is {mean:.4f} on average, and a random order gives {chance:.4f}"
