"""A query's figures, from what the pass over the gallery found."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from scorewire_server.metrics.retrieval import graded, ties
from scorewire_server.metrics.retrieval.graded import Floats
from scorewire_server.metrics.retrieval.jit import helper, integer, vector_sum
from scorewire_server.metrics.retrieval.layout import Integers, Words
from scorewire_server.metrics.retrieval.scan import HALF, LOW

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
    sample_depth: int
    """The rank in the gallery's sample that very likely lies beyond `depth` in the gallery; 0 not to guess."""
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


class Hits(NamedTuple):
    relevant: int
    tallies: Integers
    """By distance, as far as the deepest rank: the group's items, with its relevant items above HALF."""
    ranks: Ranks
    """Of the relevant items, with ties by index. Empty unless the ties are by index or the figures graded."""
    grades: Words
    at_least: Integers
    by_grade: Integers
    """Scratch space, as long as there are grades."""


@helper
def score_query(query: int, hits: Hits, plan: Plan, sums: Sums) -> None:
    relevant = hits.relevant
    sums.relevant[query] = relevant
    if plan.by_radius and (relevant or not plan.skip_no_relevant):
        _add_balls(hits.tallies, relevant, sums.by_radius)
    if not relevant:
        return
    _add_ranks(hits.tallies, hits.ranks, relevant, plan, sums.by_rank)
    for index in range(len(plan.cutoffs)):
        k, figures = plan.cutoffs[index], sums.per_query[:, index, query]
        divisor = 0 if plan.divisor == FOUND else min(k, relevant) if plan.divisor == CAPPED else relevant
        figures[AP_TIE_AWARE] = ties.average_precision(integer(ties.EXPECTED), hits.tallies, k, divisor)
        found = _hits_within(hits.ranks, k, integer(0), len(hits.ranks))
        if plan.ties == ties.INDEX:
            figures[AP] = ties.divide(_precision_sum(hits.ranks, found), found, divisor)
            within = float(found)
        else:
            figures[AP] = ties.average_precision(plan.ties, hits.tallies, k, divisor)
            within = _tied_hits(plan.ties, hits.tallies, k, integer(0), integer(0))[0]
        figures[PRECISION], figures[RECALL] = within / k, within / relevant
        if not plan.graded:
            continue
        if plan.ties == ties.INDEX:
            dcg, grade_sum, acg_sum = graded.sums_by_index(hits.ranks, hits.grades, found, plan.gains, plan.discounts)
            figures[WAP] = acg_sum / max(found, 1)
        else:
            dcg, grade_sum = graded.sums_by_group(
                plan.ties, hits.tallies, hits.grades, hits.by_grade, k, plan.gains, plan.discounts
            )
        figures[NDCG] = dcg / graded.ideal_dcg(hits.at_least, hits.by_grade, k, plan.gains, plan.discounts)
        figures[ACG] = grade_sum / k


@vector_sum
def _precision_sum(ranks: Ranks, found: int) -> float:
    """S(k). Division is the slow step, so terms are added in pairs over a common denominator."""
    half = found >> 1
    total = found / ranks[found - 1] if found & 1 else 0.0
    early, late = ranks[:half], ranks[half:]
    for hit in range(half):
        first, second = np.float64(early[hit]), np.float64(late[hit])
        total += (np.int32(hit + 1) * second + np.int32(hit + half + 1) * first) / (first * second)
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
    found, previous, distance, nearer = integer(0), 0, integer(0), integer(0)
    for index in range(len(plan.ranks)):
        k = plan.ranks[index]
        if plan.ties == ties.INDEX:
            found = _hits_within(ranks, k, found, min(len(ranks), found + k - previous))
            within, previous = float(found), k
        else:
            within, distance, nearer = _tied_hits(plan.ties, tallies, k, distance, nearer)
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
