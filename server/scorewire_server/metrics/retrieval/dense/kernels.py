"""The compiled dense ranker. It sorts no gallery: it counts the items that fall between a query's relevant ones."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from scorewire_server.metrics.jit import flag, helper, inlined, kernel
from scorewire_server.metrics.retrieval.arrays import Floats, Integers, Lists
from scorewire_server.metrics.retrieval.dense import instructions as cpu
from scorewire_server.metrics.retrieval.dense.instructions import LANES
from scorewire_server.metrics.retrieval.dense.space import COSINE, L2, Counts, First, Space, Targets, Vectors

_at = np.uint64  # an unsigned index spares numba's test for a negative one


@helper
def _sum_of_products(one: NDArray[Any], other: NDArray[Any], of_differences: bool) -> float:
    whole = len(one) & -LANES
    total: float = cpu.sum_of_products(one, other, whole, of_differences)
    for index in range(whole, len(one)):
        a, b = np.float64(one[_at(index)]), np.float64(other[_at(index)])
        total += (a - b) * (a - b) if of_differences else a * b
    return total


@inlined
def _exact(vectors: Vectors, query: int, item: int) -> float:
    total = _sum_of_products(vectors.query[query], vectors.gallery[item], vectors.similarity == L2)
    if vectors.similarity == COSINE:
        total /= vectors.query_lengths[query] * vectors.gallery_lengths[item]
    return -total if vectors.similarity == L2 else total


@kernel
def squared_lengths(rows: NDArray[Any], out: Floats) -> None:
    for row in range(len(rows)):
        out[row] = _sum_of_products(rows[row], rows[row], flag(False))


@kernel
def exact_scores(vectors: Vectors, queries: Integers, items: Integers, order: Integers, out: Floats) -> None:
    """The scores of pairs, taken in an order that keeps their rows in the cache."""
    for pair in order:
        out[pair] = _exact(vectors, queries[pair], items[pair])


@inlined
def _is_removed(removed: Lists, row: int, item: int) -> bool:
    first, span = removed.starts[_at(row)], removed.starts[_at(row + 1)] - removed.starts[_at(row)]
    while span > 1:
        half = span >> 1
        first += half * (removed.values[_at(first + half)] <= item)
        span -= half
    return bool(span > 0 and removed.values[_at(first)] == item)


@inlined
def _ahead(scores: Floats, first: int, span: int, score: float) -> int:
    """The index after those of some falling scores that are higher than a score."""
    while span > 0:
        half = (span + 1) >> 1
        first += half * (scores[_at(first + half - 1)] > score)
        span -= half
    return first


@helper
def _count_near(space: Space, targets: Targets, row: int, item: int, score: float, index: int, counts: Counts) -> None:
    """Count an item that surely ranks behind the targets before `index`, but is too near that one to tell."""
    stop, place = targets.starts[row + 1], space.places[item]
    if space.slack[targets.queries[row]]:
        is_target = targets.places[index] == place
        score = targets.scores[index] if is_target else _exact(space.vectors, targets.queries[row], item)
        if score < targets.scores[index]:
            index = _ahead(targets.scores, index, stop - index, score)
    if index < stop and targets.scores[index] == score:
        group, span = index, stop - index
        while span > 0:
            half = (span + 1) >> 1
            index += half * (targets.scores[index + half - 1] == score and targets.places[index + half - 1] < place)
            span -= half
        counts.tied[group] += 1
        counts.tied_ahead[group] += index == group
    if index < stop:
        counts.between[index] += 1


@kernel
def count(tile: NDArray[Any], start: int, is_turned: bool, space: Space, targets: Targets, counts: Counts) -> None:
    """Count a tile's items, which start at a gallery row. It is queries x items, or items x queries if it is turned."""
    width, floors = tile.shape[1], targets.floors
    scales, shifts = space.item_scale[start:], space.item_shift[start:]
    for line in range(len(tile)):
        entries = tile[line]
        for column in range(0, width, LANES):
            # Most items lie below a query's last target, and are skipped here in bulk.
            if column + LANES > width:
                mask = (1 << width - column) - 1
            elif is_turned:
                mask = cpu.reaching(column, entries, scales[line], shifts[line], floors)
            else:
                mask = cpu.reaching(column, entries, scales, shifts, floors[line])
            while mask:
                lane = column + cpu.lowest(mask)
                mask &= mask - 1
                row, offset = (lane, line) if is_turned else (line, lane)
                screened = entries[_at(lane)] * scales[_at(offset)] + shifts[_at(offset)]
                if not screened >= floors[_at(row)] or _is_removed(targets.removed, row, start + offset):
                    continue
                query, first, stop = (
                    _at(targets.queries[_at(row)]),
                    targets.starts[_at(row)],
                    targets.starts[_at(row + 1)],
                )
                score, slack = screened * space.query_scale[query] + space.query_shift[query], space.slack[query]
                index = _ahead(targets.scores, first, stop - first, score + slack)
                if index < stop and targets.scores[_at(index)] < score - slack:
                    counts.between[_at(index)] += 1
                elif index < stop:
                    _count_near(space, targets, row, start + offset, score, index, counts)


@kernel
def keep_first(tile: NDArray[Any], start: int, space: Space, queries: Integers, removed: Lists, first: First) -> None:
    """Insert a tile's items among each query's best. The tile is queries x items, from a gallery row on."""
    last = first.items.shape[1] - 1
    for row in range(len(tile)):
        query, scores, items = queries[row], first.scores[row], first.items[row]
        for item in range(start, start + tile.shape[1]):
            screened = tile[row, _at(item - start)] * space.item_scale[_at(item)] + space.item_shift[_at(item)]
            score = screened * space.query_scale[query] + space.query_shift[query]
            if not score + space.slack[query] >= scores[last] or _is_removed(removed, row, item):
                continue
            if space.slack[query]:
                score = _exact(space.vectors, query, item)
            slot = last + 1
            while slot and (
                items[slot - 1] < 0
                or score > scores[slot - 1]
                or (score == scores[slot - 1] and space.places[item] < space.places[items[slot - 1]])
            ):
                slot -= 1
                if slot < last:
                    scores[slot + 1], items[slot + 1] = scores[slot], items[slot]
            if slot <= last:
                scores[slot], items[slot] = score, item
