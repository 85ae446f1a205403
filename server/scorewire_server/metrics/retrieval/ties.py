"""Compiled formulas for groups of tied items, averaged over their orders or taken at their extremes.

A group has `size` items, `relevant` of them relevant, after `before` items of which `hits` are relevant.
`slots` of its ranks lie inside the cut-off, and `x` of those hold a relevant item. S is the sum of the precisions at
the relevant ranks. Under the trapezoid rule each of them is averaged with the precision one rank earlier.
"""

import math

from scorewire_server.metrics.jit import helper, kernel
from scorewire_server.metrics.retrieval.arrays import Floats, Integers
from scorewire_server.metrics.retrieval.ranking import Groups

_SERIES_FROM = 32  # from here on the series for harmonic numbers is exact to a float's precision
_NEGLIGIBLE = 1e-19  # a chance that moves no figure


@helper
def _coefficients(before: int, hits: int, slots: int, trapezoid: bool) -> tuple[float, float]:
    """a and b, such that x hits in any of the slots add a x + b x (x - 1) to S on average."""
    # 1/(before + 1) + ... + 1/(before + slots), free of the cancellation in a difference of harmonic numbers.
    reciprocals, done, last = 0.0, before, before + slots
    while done < last and (done < _SERIES_FROM or last - done < 4):
        done += 1
        reciprocals += 1.0 / done
    if done < last:
        near, far = 1.0 / done / done, 1.0 / last / last
        reciprocals += math.log1p((last - done) / done) + 0.5 / last - 0.5 / done
        reciprocals += near * (1 / 12 - near * (1 / 120 - near * (1 / 252 - near / 240)))
        reciprocals -= far * (1 / 12 - far * (1 / 120 - far * (1 / 252 - far / 240)))
    own, pairs = (hits + 1) * reciprocals, slots - (before + 1) * reciprocals
    if trapezoid:
        earlier = reciprocals + 1.0 / before - 1.0 / last if before else 0.0
        own = (own + (hits * earlier if before else 1.0)) / 2  # the precision before rank 1 counts as 1
        pairs = (pairs + (slots - before * earlier if before else slots - 1.0)) / 2
    return own / slots, pairs / slots / (slots - 1) if slots > 1 else 0.0


@kernel
def expected_ap(groups: Groups, cutoffs: Integers, divisors: Integers, trapezoid: bool, out: Floats) -> None:
    """Each query's mean AP over all orders. A divisor of 0 stands for the hits found."""
    for query in range(len(out)):
        total, hits, divisor, ap = 0.0, 0, divisors[query], 0.0
        for group in range(groups.starts[query], groups.starts[query + 1]):
            size, relevant = groups.size[group], groups.hits[group]
            slots = min(size, cutoffs[query] - groups.before[group])
            if slots <= 0:
                break
            a, b = _coefficients(groups.before[group] + 0, hits, slots, trapezoid)
            if slots == size:
                total, hits = total + relevant * (a + b * (relevant - 1)), hits + relevant
                ap = total / (divisor if divisor else hits)
                continue
            # x is hypergeometric. Its weights come from their ratios, outward from the mode, so that none overflows.
            mode, spare = (slots + 1) * (relevant + 1) // (size + 2), size - relevant - slots
            weighted, weights = 0.0, 0.0
            for step in range(-1, 2, 2):
                x, weight = mode, 1.0
                while weight > _NEGLIGIBLE:  # it is 0 once x is impossible
                    if x != mode or step > 0:
                        weighted += weight * (total + x * (a + b * (x - 1))) / max(divisor if divisor else hits + x, 1)
                        weights += weight
                    low = x if step > 0 else x - 1
                    rise, fall = float(relevant - low) * (slots - low), float(low + 1) * (spare + low + 1)
                    weight *= rise / fall if step > 0 else fall / rise
                    x += step
            ap = weighted / weights
        out[query] = ap


@helper
def _run_sum(before: int, hits: int, slots: int, x: int, best: bool, trapezoid: bool) -> float:
    """What x hits add to S when they come first, or last, among the slots."""
    if x == 0:
        return 0.0
    a, b = _coefficients(before if best else before + slots - x, hits, x, trapezoid)
    return x * (a + b * (x - 1))


@kernel
def extreme_ap(groups: Groups, cutoffs: Integers, divisors: Integers, trapezoid: bool, best: bool, out: Floats) -> None:
    """Each query's highest or lowest AP. A divisor of 0 stands for the hits found."""
    for query in range(len(out)):
        total, hits, divisor, ap = 0.0, 0, divisors[query], 0.0
        for group in range(groups.starts[query], groups.starts[query + 1]):
            before, size, relevant = groups.before[group] + 0, groups.size[group], groups.hits[group] + 0
            slots = min(size, cutoffs[query] - before)
            if slots <= 0:
                break
            # S is convex in x and the divisor is linear, so AP falls and then rises. The maximum lies at an end of
            # x's range, and bisection finds the minimum.
            low, high = max(0, slots - (size - relevant)), min(slots, relevant)
            while True:
                middle = (low + high) >> 1
                one, other = (low, high) if best or low == high else (middle, middle + 1)
                added = _run_sum(before, hits, slots, one, best, trapezoid)
                ap = rival = (total + added) / max(divisor if divisor else hits + one, 1)
                if other != one:
                    rival = total + _run_sum(before, hits, slots, other, best, trapezoid)
                    rival /= divisor if divisor else hits + other
                if best or low == high:
                    break
                low, high = (other, high) if rival < ap else (low, one)
            ap, total, hits = max(ap, rival), total + added, hits + relevant
        out[query] = ap


@kernel
def first_hit(
    size: Integers, relevant: Integers, origin: Integers, step: int, slots: Integers, chance: Floats, reciprocal: Floats
) -> None:
    """The first hit in one shuffled group of each query, whose slot t (from 1) has the rank `origin + step * t`.

    For each of the query's rising `slots`, it gives the chance that the hit lies within them, and the mean of 1/rank
    with 0 for a hit that does not.
    """
    for query in range(len(size)):
        slot, none_yet, total = 0, 1.0, 0.0
        for index in range(slots.shape[1]):
            while slot < min(slots[query, index], size[query]) and none_yet > _NEGLIGIBLE:
                share = relevant[query] / (size[query] - slot)
                slot += 1
                total += none_yet * share / (origin[query] + step * slot)
                none_yet *= 1 - share
            chance[query, index], reciprocal[query, index] = 1 - none_yet, total
