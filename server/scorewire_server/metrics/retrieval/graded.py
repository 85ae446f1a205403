"""A query's DCG, ACG and WAP. An item's grade is the number of labels that it shares with the query.

`discounts[i]` is the sum of the discounts of ranks 1 to i, and `gains[g]` the gain of grade g.
"""

import numpy as np
from numpy.typing import NDArray

from scorewire_server.metrics.retrieval.jit import flag, helper, integer
from scorewire_server.metrics.retrieval.layout import Integers, Words
from scorewire_server.metrics.retrieval.scan import HALF, LOW
from scorewire_server.metrics.retrieval.ties import BEST, EXPECTED

Floats = NDArray[np.float64]


@helper
def sums_by_index(
    ranks: NDArray[np.int32], grades: Words, hits: int, gains: Floats, discounts: Floats
) -> tuple[float, float, float]:
    """DCG, the sum of grades, and the sum of ACG@i over the relevant ranks."""
    dcg, grade_sum, acg_sum = 0.0, 0, 0.0
    for hit in range(hits):
        rank = np.uint32(ranks[hit])
        dcg += gains[grades[hit]] * (discounts[rank] - discounts[np.uint32(rank - 1)])
        grade_sum += grades[hit]
        acg_sum += grade_sum / rank
    return dcg, float(grade_sum), acg_sum


@helper
def _sums_sorted(
    by_grade: Integers, falling: bool, before: int, k: int, gains: Floats, discounts: Floats
) -> tuple[float, float]:
    """DCG and the sum of grades, of items that follow rank `before` in order of grade, as far as rank k."""
    dcg, grade_sum = 0.0, 0.0
    for step in range(len(by_grade)):
        grade = len(by_grade) - 1 - step if falling else step
        last = min(before + by_grade[grade], k)
        dcg += gains[grade] * (discounts[last] - discounts[before])
        grade_sum += grade * (last - before)
        before = last
    return dcg, grade_sum


@helper
def ideal_dcg(at_least: Integers, by_grade: Integers, k: int, gains: Floats, discounts: Floats) -> float:
    by_grade[0] = 0
    for grade in range(1, len(by_grade)):
        by_grade[grade] = at_least[grade] - at_least[grade + 1]
    return _sums_sorted(by_grade, flag(True), integer(0), k, gains, discounts)[0]


@helper
def sums_by_group(
    ties: int, tallies: Integers, grades: Words, by_grade: Integers, k: int, gains: Floats, discounts: Floats
) -> tuple[float, float]:
    """DCG and the sum of grades, with each group averaged or sorted by grade. `by_grade` is scratch space."""
    dcg, grade_sum, before, hits, distance = 0.0, 0.0, 0, 0, 0
    while before < k:
        size, relevant = tallies[distance] & LOW, tallies[distance] >> HALF
        if relevant:
            for grade in range(len(by_grade)):
                by_grade[grade] = 0
            by_grade[0] = size - relevant
            for hit in range(hits, hits + relevant):
                by_grade[grades[hit]] += 1
            if ties == EXPECTED:
                last = min(before + size, k)
                for grade in range(1, len(by_grade)):
                    share = by_grade[grade] / size
                    dcg += share * gains[grade] * (discounts[last] - discounts[before])
                    grade_sum += share * grade * (last - before)
            else:
                group_dcg, group_sum = _sums_sorted(by_grade, ties == BEST, before, k, gains, discounts)
                dcg, grade_sum = dcg + group_dcg, grade_sum + group_sum
        before, hits, distance = before + size, hits + relevant, distance + 1
    return dcg, grade_sum
