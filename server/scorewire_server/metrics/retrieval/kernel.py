"""The kernel: every figure of a block of queries, for any code length, labels and options."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from scorewire_server.metrics.retrieval import graded, scan, ties
from scorewire_server.metrics.retrieval.graded import Floats
from scorewire_server.metrics.retrieval.jit import helper, kernel, vector_sum
from scorewire_server.metrics.retrieval.lanes import LANES
from scorewire_server.metrics.retrieval.layout import Gallery, Queries, Words
from scorewire_server.metrics.retrieval.scan import HALF, LOW, TILE_BLOCKS, Integers, Ranking, Scratch

FOUND, CAPPED, TOTAL = range(3)
# The rows of `Sums.per_query`, `Sums.by_rank` and `Sums.by_radius`.
AP, AP_TIE_AWARE, PRECISION, RECALL, NDCG, ACG, WAP = range(7)
RANK_HITS, RANK_RECALL = range(2)
BALL_PRECISION, BALL_RECALL, BALL_HITS, BALL_ITEMS, BALL_EMPTY = range(5)

Ranks = NDArray[np.int32]


class Plan(NamedTuple):
    cutoffs: Integers
    ranks: Integers
    """Rising."""
    depth: int
    """The deepest rank that any figure needs."""
    by_radius: bool
    ties: int
    divisor: int
    skip_no_relevant: bool
    leave_one_out: bool
    graded: bool
    gains: Floats
    discounts: Floats
    together: int
    """Queries that share a pass over the gallery."""
    capacity: int
    """More than a query's pass can find."""


class Sums(NamedTuple):
    """A block's output, which starts as zeros."""

    relevant: Integers
    per_query: Floats
    """Figures x cut-offs x queries."""
    by_rank: Floats
    by_radius: Floats


class _Hits(NamedTuple):
    """A query's relevant items in rank order, and scratch space for counts by grade."""

    ranks: Ranks
    grades: Words
    by_grade: Integers


@kernel
def score_block(queries: Queries, gallery: Gallery, plan: Plan, sums: Sums) -> None:
    together = min(plan.together, len(queries.codes))
    distances, label_bits = gallery.bits + 2, len(gallery.columns) + 2
    states = np.empty((together, scan.STATE_FIELDS), np.int64)
    tallies = np.empty((together + 1, distances), np.int64)
    found = np.empty((together, plan.capacity), np.int64)
    labels = np.empty((together, label_bits), np.int64)
    at_least = np.empty((together + 1, label_bits), np.int64)
    masks = np.empty((3, TILE_BLOCKS), np.int64)
    words = np.empty(2 * TILE_BLOCKS * LANES + plan.capacity, np.uint16)
    scratch = Scratch(words, words[TILE_BLOCKS * LANES :], masks[0], masks[1], masks[2])
    ranks, grades = np.empty(plan.capacity, np.int32), words[2 * TILE_BLOCKS * LANES :]
    whole_groups = plan.graded and plan.ties != ties.INDEX

    for start in range(0, len(queries.codes), together):
        for first in range(0, len(gallery.planes), TILE_BLOCKS):
            blocks = min(TILE_BLOCKS, len(gallery.planes) - first)
            for query in range(start, min(start + together, len(queries.codes))):
                turn = query - start
                ranking = Ranking(states[turn], tallies[turn], found[turn], labels[turn], at_least[turn])
                if first == 0:
                    scan.start(ranking, gallery, queries.labels[query])
                own_row = queries.first_row + query if plan.leave_one_out else -1
                scan.mark_relevant(ranking, gallery, first, blocks, own_row, scratch)
                if plan.graded:
                    scan.mark_grades(ranking, gallery, first, blocks, scratch)
                busy = scan.measure(gallery, queries.codes[query], first, blocks, ranking.state[scan.LIMIT], scratch)
                scan.tally(ranking, busy, plan.depth, plan.graded, whole_groups, scratch)
                if first + blocks == len(gallery.planes):
                    size = 0
                    if plan.graded or plan.ties == ties.INDEX:
                        size = scan.order_hits(ranking, tallies[together], ranks, grades, plan.graded)
                    hits = _Hits(ranks[:size], grades, at_least[together, : scan.top_grade(ranking, gallery) + 1])
                    _score_query(query, ranking, hits, plan, sums)


@helper
def _score_query(query: int, ranking: Ranking, hits: _Hits, plan: Plan, sums: Sums) -> None:
    relevant = ranking.state[scan.RELEVANT]
    sums.relevant[query] = relevant
    if plan.by_radius and (relevant or not plan.skip_no_relevant):
        _add_balls(ranking.tallies, relevant, sums.by_radius)
    if not relevant:
        return
    _add_ranks(ranking.tallies, hits.ranks, relevant, plan, sums.by_rank)
    for index in range(len(plan.cutoffs)):
        k, figures = plan.cutoffs[index], sums.per_query[:, index, query]
        divisor = 0 if plan.divisor == FOUND else min(k, relevant) if plan.divisor == CAPPED else relevant
        figures[AP_TIE_AWARE] = ties.average_precision(np.int64(ties.EXPECTED), ranking.tallies, k, divisor)  # type: ignore[arg-type]
        found = _hits_within(hits.ranks, k, np.int64(0), len(hits.ranks))  # type: ignore[arg-type]
        if plan.ties == ties.INDEX:
            figures[AP] = ties.divide(_precision_sum(hits.ranks, found), found, divisor)
            within = float(found)
        else:
            figures[AP] = ties.average_precision(plan.ties, ranking.tallies, k, divisor)
            within = _tied_hits(plan.ties, ranking.tallies, k, np.int64(0), np.int64(0))[0]  # type: ignore[arg-type]
        figures[PRECISION], figures[RECALL] = within / k, within / relevant
        if not plan.graded:
            continue
        if plan.ties == ties.INDEX:
            dcg, grade_sum, acg_sum = graded.sums_by_index(hits.ranks, hits.grades, found, plan.gains, plan.discounts)
            figures[WAP] = acg_sum / max(found, 1)
        else:
            dcg, grade_sum = graded.sums_by_group(
                plan.ties, ranking.tallies, hits.grades, hits.by_grade, k, plan.gains, plan.discounts
            )
        figures[NDCG] = dcg / graded.ideal_dcg(ranking.at_least, hits.by_grade, k, plan.gains, plan.discounts)
        figures[ACG] = grade_sum / k


@vector_sum
def _precision_sum(ranks: Ranks, found: int) -> float:
    total = 0.0
    for hit in range(found):
        total += np.int32(hit + 1) / ranks[hit]
    return total


@helper
def _hits_within(ranks: Ranks, k: int, fewest: int, most: int) -> int:
    """h(k) with ties by index, known to lie between two bounds."""
    span = most - fewest
    while span > 0:
        half = (span + 1) >> 1
        fewest += half * (ranks[np.uint64(fewest + half - 1)] <= k)
        span -= half
    return fewest


@helper
def _tied_hits(policy: int, tallies: Integers, k: int, distance: int, nearer: int) -> tuple[float, int, int]:
    """h(k) under a tie policy. The search resumes from a distance and the nearer groups' tally, and returns both."""
    while (nearer + tallies[distance]) & LOW < k:
        nearer += tallies[distance]
        distance += 1
    size, relevant = tallies[distance] & LOW, tallies[distance] >> HALF
    return (nearer >> HALF) + ties.hits_in_slots(policy, size, relevant, k - (nearer & LOW)), distance, nearer


@helper
def _add_ranks(tallies: Integers, ranks: Ranks, relevant: int, plan: Plan, by_rank: Floats) -> None:
    found, previous, distance, nearer = np.int64(0), 0, np.int64(0), np.int64(0)
    for index in range(len(plan.ranks)):
        k = plan.ranks[index]
        if plan.ties == ties.INDEX:
            found = _hits_within(ranks, k, found, min(len(ranks), found + k - previous))  # type: ignore[arg-type,assignment]
            within, previous = float(found), k
        else:
            within, distance, nearer = _tied_hits(plan.ties, tallies, k, distance, nearer)  # type: ignore[arg-type,assignment]
        by_rank[RANK_HITS, index] += within
        by_rank[RANK_RECALL, index] += within / relevant


@helper
def _add_balls(tallies: Integers, relevant: int, by_radius: Floats) -> None:
    ball = 0
    for radius in range(by_radius.shape[1]):
        ball += tallies[radius]
        items, hits = ball & LOW, ball >> HALF
        by_radius[BALL_PRECISION, radius] += hits / max(items, 1)
        by_radius[BALL_RECALL, radius] += hits / max(relevant, 1)
        by_radius[BALL_HITS, radius] += hits
        by_radius[BALL_ITEMS, radius] += items
        by_radius[BALL_EMPTY, radius] += items == 0
