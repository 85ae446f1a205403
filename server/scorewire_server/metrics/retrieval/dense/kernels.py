"""The compiled dense ranker. It sorts no gallery: it counts the items that fall between a query's relevant ones."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from scorewire_server.metrics.jit import flag, helper, inlined, integer, kernel
from scorewire_server.metrics.retrieval.arrays import Floats, Integers, Lists, Ranks
from scorewire_server.metrics.retrieval.dense import instructions as cpu
from scorewire_server.metrics.retrieval.dense.coarse import Side, Singles
from scorewire_server.metrics.retrieval.dense.instructions import SQUARE
from scorewire_server.metrics.retrieval.dense.space import (
    BUCKETS_PER_TARGET,
    COSINE,
    GROUP,
    L2,
    LANES,
    PANEL,
    Counts,
    First,
    Scratch,
    Space,
    Targets,
    Vectors,
)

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
def _ahead(scores: Floats, first: int, stop: int, score: float) -> int:
    """The index after those of some falling scores that are higher than a score. It usually lies near the first."""
    span = 3
    while first + span < stop and scores[_at(first + span)] > score:
        first, span = first + span, 4 * span
    span = min(span, stop - first)
    while span > 0:
        half = (span + 1) >> 1
        first += half * (scores[_at(first + half - 1)] > score)
        span -= half
    return first


@helper
def _count_near(space: Space, targets: Targets, row: int, item: int, score: float, index: int, counts: Counts) -> None:
    """Count an item with care. It has an estimated score, and surely ranks behind the targets before `index`."""
    query, stop, place = targets.queries[row], targets.starts[row + 1], space.places[item]
    slack = space.slack[query]
    index = _ahead(targets.scores, index, stop, score + slack)
    if slack and index < stop and targets.scores[index] >= score - slack:
        score = _exact(space.vectors, query, item)
        if score < targets.scores[index]:
            index = _ahead(targets.scores, index, stop, score)
    if index < stop and targets.scores[index] == score:
        group, span = index, 0 if targets.places[index] >= place else stop - index
        while span > 0:
            half = (span + 1) >> 1
            index += half * (targets.scores[index + half - 1] == score and targets.places[index + half - 1] < place)
            span -= half
        if index < stop and targets.places[index] == place:
            return
        counts.tied[group] += 1
        counts.tied_ahead[group] += index == group
    if index < stop:
        counts.between[index] += 1


@inlined
def _candidates(
    entries: NDArray[Any], start: int, space: Space, floor: float, removed: Integers, scratch: Scratch
) -> int:
    """List the columns of a tile's row that reach a floor and are not removed, and give their number."""
    scales, shifts, masks, columns = space.item_scale[start:], space.item_shift[start:], scratch.masks, scratch.columns
    whole = len(entries) & -LANES
    for column in range(0, whole, LANES):
        masks[_at(column) // _at(LANES)] = cpu.reaching(column, entries, scales, shifts, floor)
    masks[whole // LANES] = 0
    for column in range(whole, len(entries)):
        masks[whole // LANES] |= (entries[column] * scales[column] + shifts[column] >= floor) << column - whole
    for item in removed:
        if 0 <= item - start < len(entries):
            masks[(item - start) // LANES] &= ~(1 << (item - start) % LANES)
    # More is written than is kept in both loops, since a branch for each mask or bit would be mispredicted.
    busy, size = 0, 0
    for index in range(whole // LANES + 1):
        mask = masks[index]
        masks[_at(busy)] = index << LANES | mask
        busy += mask != 0
    for index in range(busy):
        column, mask = (masks[index] >> LANES) * LANES, masks[index] & (1 << LANES) - 1
        end = size + cpu.count(mask)
        while size < end:
            for step in range(4):
                columns[_at(size + step)] = column + cpu.lowest(mask)
                mask &= mask - 1
            size += 4
        size = end
    return size


@inlined
def _bucket(score: float, highest: float, density: float, last: float) -> int:
    """A number that never falls as the score does, even where infinities make the product NaN."""
    position = (highest - score) * density
    position = position if position > 0 else 0.0
    return int(position if position < last else last)


@kernel
def count(tile: NDArray[Any], start: int, space: Space, targets: Targets, counts: Counts, scratch: Scratch) -> None:
    """Count a tile's items among each query's targets. The tile is queries x items, from a gallery row on."""
    scales, shifts, buckets, removed = (
        space.item_scale[start:],
        space.item_shift[start:],
        scratch.buckets,
        targets.removed,
    )
    for row in range(len(tile)):
        entries, first, stop = tile[row], targets.starts[row], targets.starts[row + 1]
        own_removed = removed.values[removed.starts[row] : removed.starts[row + 1]]
        size = _candidates(entries, start, space, targets.floors[row], own_removed, scratch)
        if not size:  # as for a query with no target, whose floor is NaN
            continue
        # Equal steps from the highest target to the lowest, each with the number of targets that are surely higher.
        scores, between, last = targets.scores[first:stop], counts.between[first:stop], stop - first - 1
        places, target_places = space.places[start:], targets.places[first:stop]
        steps = min(BUCKETS_PER_TARGET * last, 2 * size)
        highest, density = scores[0], steps / (scores[0] - scores[last])
        for bucket in range(steps + 2):
            buckets[bucket] = 0
        for index in range(last if steps > last else 0):
            buckets[_at(_bucket(scores[index], highest, density, float(steps)) + 1)] += 1
        higher = 0
        for bucket in range(steps + 1):
            higher += buckets[bucket]
            buckets[bucket] = higher

        query = targets.queries[row]
        scale, shift, slack = space.query_scale[query], space.query_shift[query], space.slack[query]
        doubtful = 0
        for candidate in range(size):
            column = _at(scratch.columns[candidate])
            score = (entries[column] * scales[column] + shifts[column]) * scale + shift
            index = buckets[_at(_bucket(score + slack, highest, density, float(steps)))] + 0
            index = min(index + (scores[_at(index)] > score + slack), last)
            is_sure = scores[_at(index)] < score - slack
            between[_at(index)] += is_sure
            scratch.columns[_at(doubtful)], scratch.indexes[_at(doubtful)] = column, index
            is_target = places[column] == target_places[_at(index)]
            doubtful += not (is_sure | is_target)
        for candidate in range(doubtful):
            column = _at(scratch.columns[candidate])
            score = (entries[column] * scales[column] + shifts[column]) * scale + shift
            _count_near(space, targets, row, start + integer(column), score, first + scratch.indexes[candidate], counts)


@kernel
def turn(tile: NDArray[Any], out: NDArray[Any]) -> None:
    """Transpose a tile, several times faster than NumPy."""
    height, width = tile.shape
    for top in range(0, height, SQUARE):
        for left in range(0, width, SQUARE):
            if top + SQUARE <= height and left + SQUARE <= width:
                cpu.turn_square(tile, top * width + left, width, out, left * height + top, height)
                continue
            for row in range(top, min(top + SQUARE, height)):
                for column in range(left, min(left + SQUARE, width)):
                    out[column, row] = tile[row, column]


@kernel
def keep_first(tile: NDArray[Any], start: int, space: Space, queries: Integers, removed: Lists, first: First) -> None:
    """Insert a tile's items among each query's best. The tile is queries x items, from a gallery row on."""
    last = first.items.shape[1] - 1
    for row in range(len(tile)):
        query, scores, items = queries[row], first.scores[row], first.items[row]
        own_removed = removed.values[removed.starts[row] : removed.starts[row + 1]]
        for item in range(start, start + tile.shape[1]):
            screened = tile[row, _at(item - start)] * space.item_scale[_at(item)] + space.item_shift[_at(item)]
            score = screened * space.query_scale[query] + space.query_shift[query]
            if not score + space.slack[query] >= scores[last]:
                continue
            while len(own_removed) and own_removed[0] < item:
                own_removed = own_removed[1:]
            if len(own_removed) and own_removed[0] == item:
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


@helper
def _round(side: Side, first: int, stop: int) -> None:
    for row in range(first, stop):
        values, out, factor = side.rows[row], side.rounded[row - first], np.float32(1) / side.units[row]
        for index in range(len(values)):
            out[index] = np.int32(np.floor(values[index] * factor + side.offsets[index]))


@kernel
def multiply_coarsely(
    queries: Side, items: Side, query_pairs: Ranks, item_pairs: Ranks, panel: Ranks, sums: Ranks, tile: Singles
) -> None:
    """The pairs are each side's `rounded` seen as int32. `panel` and `sums` are scratch space."""
    height, width = tile.shape
    _round(queries, integer(0), height)
    for left in range(0, width, PANEL):
        _round(items, left, min(left + PANEL, width))
        turn(item_pairs, panel)
        units = items.units[left : left + PANEL]
        for top in range(0, height, GROUP):
            cpu.multiply_panel(query_pairs[top], panel, len(panel), sums)
            for row in range(top, min(top + GROUP, height)):
                out, row_sums, unit = tile[row, left:], sums[row - top], queries.units[row]
                for column in range(len(units)):
                    out[column] = np.float32(row_sums[column]) * unit * units[column]
