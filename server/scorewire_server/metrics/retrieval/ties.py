"""A query's hits and AP when ties are averaged or taken at their extremes, from the groups' tallies alone.

A group has `size` items, `relevant` of them relevant, after `before` items of which `hits` are relevant.
`slots` of its ranks lie inside the cut-off, and `x` of those hold a relevant item.
"""

import math

from scorewire_server.metrics.retrieval.jit import helper
from scorewire_server.metrics.retrieval.layout import Integers
from scorewire_server.metrics.retrieval.scan import HALF, LOW

INDEX, EXPECTED, BEST, WORST = range(4)

_SERIES_FROM = 32  # from here on the series for harmonic numbers is exact to a float's precision
_NEGLIGIBLE = 1e-19  # a hypergeometric weight, relative to the mode's


@helper
def _series_tail(n: int) -> float:
    """H(n) - log(n) - Euler's constant."""
    square = 1.0 / (float(n) * n)
    return 0.5 / n - square * (1 / 12 - square * (1 / 120 - square * (1 / 252 - square / 240)))


@helper
def harmonic(before: int, slots: int) -> float:
    """1/(before + 1) + ... + 1/(before + slots), free of the cancellation in a difference of harmonic numbers."""
    total, last = 0.0, before + slots
    while before < last and (before < _SERIES_FROM or last - before < 4):
        before += 1
        total += 1.0 / before
    if before < last:
        total += math.log1p((last - before) / before) + (_series_tail(last) - _series_tail(before))
    return total


@helper
def _run_sum(before: int, hits: int, x: int) -> float:
    """The sum of h(i)/i over x relevant items in a row."""
    return x + (hits - before) * harmonic(before, x)


@helper
def _mean_sum(before: int, hits: int, slots: int, x: int, reciprocals: float) -> float:
    """The sum of h(i)/i over x relevant items, averaged over their places. `reciprocals` is the slots' `harmonic`."""
    slope = (x - 1) / (slots - 1) if slots > 1 else 0.0
    return x / slots * (slope * slots + (hits + 1 - slope * (before + 1)) * reciprocals)


@helper
def divide(precision_sum: float, hits: int, divisor: int) -> float:
    """AP from S(k). A divisor of 0 stands for the hits found."""
    return precision_sum / (divisor if divisor else hits) if hits else 0.0


@helper
def _hit_range(size: int, relevant: int, slots: int) -> tuple[int, int]:
    return max(0, slots - (size - relevant)), min(slots, relevant)


@helper
def hits_in_slots(ties: int, size: int, relevant: int, slots: int) -> float:
    fewest, most = _hit_range(size, relevant, slots)
    return slots * relevant / size if ties == EXPECTED else float(most if ties == BEST else fewest)


@helper
def _expected_ap(total: float, before: int, hits: int, size: int, relevant: int, slots: int, divisor: int) -> float:
    """x is hypergeometric. Its weights come from their ratios, outward from the mode, so that none overflows."""
    fewest, most = _hit_range(size, relevant, slots)
    mode = (slots + 1) * (relevant + 1) // (size + 2)
    reciprocals = harmonic(before, slots)
    spare = size - relevant - slots
    weighted, weights = 0.0, 0.0
    for step in range(-1, 2, 2):
        x, weight = mode, 1.0
        while fewest <= x <= most and weight > _NEGLIGIBLE:
            if x != mode or step > 0:
                weighted += weight * divide(total + _mean_sum(before, hits, slots, x, reciprocals), hits + x, divisor)
                weights += weight
            low = x if step > 0 else x - 1
            rise, fall = float(relevant - low) * (slots - low), float(low + 1) * (spare + low + 1)
            weight *= rise / fall if step > 0 else fall / rise
            x += step
    return weighted / weights


@helper
def _extreme_ap(ties: int, total: float, before: int, hits: int, slots: int, x: int, divisor: int) -> float:
    """AP with the x relevant items first or last among the slots."""
    return divide(total + _run_sum(before if ties == BEST else before + slots - x, hits, x), hits + x, divisor)


@helper
def average_precision(ties: int, tallies: Integers, k: int, divisor: int) -> float:
    total, before, hits, distance = 0.0, 0, 0, 0
    while True:
        size, relevant = tallies[distance] & LOW, tallies[distance] >> HALF
        if before + size >= k:
            break
        if relevant and ties == EXPECTED:
            total += _mean_sum(before, hits, size, relevant, harmonic(before, size))
        elif relevant:
            total += _run_sum(before if ties == BEST else before + size - relevant, hits, relevant)
        before, hits, distance = before + size, hits + relevant, distance + 1

    slots = k - before
    if ties == EXPECTED:
        return _expected_ap(total, before, hits, size, relevant, slots, divisor)
    # S is convex in x and the divisor is linear, so AP falls and then rises: the maximum lies at an end, and the
    # minimum where it stops falling.
    low, high = _hit_range(size, relevant, slots)
    at_fewest = _extreme_ap(ties, total, before, hits, slots, low, divisor)
    if ties == BEST:
        return max(at_fewest, _extreme_ap(ties, total, before, hits, slots, high, divisor))
    while low < high:
        middle = (low + high) >> 1
        here = _extreme_ap(ties, total, before, hits, slots, middle, divisor)
        if _extreme_ap(ties, total, before, hits, slots, middle + 1, divisor) < here:
            low = middle + 1
        else:
            high = middle
    return min(at_fewest, _extreme_ap(ties, total, before, hits, slots, low, divisor))
