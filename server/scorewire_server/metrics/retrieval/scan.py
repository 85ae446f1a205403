"""One pass over the gallery that finds where a query's relevant items rank, without sorting.

Items at one distance form a group. A relevant item's rank follows from the sizes of the nearer groups and from how many
irrelevant items precede it in its own, so the pass counts items by (distance, relevant) and notes that one number.
It keeps a `limit`, the distance of the group that the deepest wanted rank falls in so far: items beyond it are skipped
64 at a time, and items at it are only counted. Queries take turns on one tile of the gallery, which stays in the cache.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from scorewire_server.metrics.retrieval import lanes, relevance
from scorewire_server.metrics.retrieval.jit import helper, integer
from scorewire_server.metrics.retrieval.lanes import LANES
from scorewire_server.metrics.retrieval.layout import Gallery, Integers, Words
from scorewire_server.metrics.retrieval.relevance import Tile

TILE_BLOCKS = 64
TILE = TILE_BLOCKS * LANES
# The fields of a query's state.
LIMIT, NEARER, FOUND, RELEVANT, COLUMNS, GUESS = range(6)
STATE_FIELDS = 6
# Two counts share a 64-bit number where one addition can then serve both.
HALF = 32
LOW = (1 << HALF) - 1

_UNROLLED = 4
_LONG_RUN = 4 * LANES
_CACHED_PLANES = 256  # 32 KiB, a first-level cache


class Rankings(NamedTuple):
    """What the pass has learnt, one row a query."""

    states: Integers
    columns: Integers
    counts: Integers
    """By key, which is 2 x distance + relevant. Whole up to the limit. The even ones hold the distance above HALF."""
    found: Integers
    """For each relevant item, its group's even count at the time."""
    grades: Words
    """Beside `found`."""
    at_least: Integers


class Goal(NamedTuple):
    depth: int
    """The deepest rank that is wanted."""
    ordered: bool
    """Fill `found`."""
    graded: bool
    whole_groups: bool
    """Relevant items at the limit are wanted too."""


class Scratch(NamedTuple):
    """Room for one tile's intermediate values."""

    words: Words
    masks: Integers


@helper
def reset(rankings: Rankings, row: int, limit: int) -> None:
    """Start a query anew. Only items nearer than `limit` will be placed."""
    state, counts, at_least = rankings.states[row], rankings.counts[row], rankings.at_least[row]
    state[GUESS], state[LIMIT], state[NEARER], state[FOUND], state[RELEVANT] = limit, limit, 0, 0, 0
    for distance in range(len(counts) >> 1):
        counts[2 * distance], counts[2 * distance + 1] = distance << HALF, 0
    for grade in range(len(at_least)):
        at_least[grade] = 0


@helper
def scan(
    gallery: Gallery,
    codes: Words,
    start: int,
    stop: int,
    own_row: int,
    goal: Goal,
    rankings: Rankings,
    scratch: Scratch,
) -> None:
    """The pass for rows `start` to `stop`. `own_row` is the gallery row of row 0, or far below 0 if it has none."""
    distances, keys, grades, busy = scratch.words[0], scratch.words[1], scratch.words[2], scratch.masks[0]
    step = min(TILE_BLOCKS, max(TILE_BLOCKS // 4, _CACHED_PLANES // codes.shape[1]))
    for first in range(0, len(gallery.planes), step):
        tile = Tile(first, min(step, len(gallery.planes) - first), scratch.masks[1], scratch.masks[2])
        for row in range(start, stop):
            state, counts = rankings.states[row], rankings.counts[row]
            columns = rankings.columns[row, : state[COLUMNS] if len(gallery.columns) else 0]
            state[RELEVANT] += relevance.mark(gallery, columns, own_row + row, tile)
            if goal.graded:
                relevance.grade(gallery, columns, tile, grades, rankings.at_least[row])
            blocks = _measure(gallery.planes, codes[row], tile, state[LIMIT], distances, busy)
            size = _select(tile, busy[:blocks], distances, grades, goal, state, counts, keys, rankings.grades[row])
            if size >= _LONG_RUN and _is_one_group(keys[:size]):
                state[FOUND] = _count_one_group(keys[:size], counts, rankings.found[row], state[FOUND], goal.ordered)
            elif goal.ordered:
                state[FOUND] = _count_in_order(keys[:size], counts, rankings.found[row], state[FOUND])
            else:
                for index in range(size):
                    counts[keys[index]] += 1
            while state[NEARER] >= goal.depth:
                state[LIMIT] -= 1
                state[NEARER] -= tally(counts, state[LIMIT]) & LOW


@helper
def _measure(planes: Words, code: Words, tile: Tile, limit: int, distances: Words, busy: Integers) -> int:
    """List the blocks that have an item within the limit, with their distances. Returns their number."""
    listed = 0
    for block in range(tile.blocks):
        total = lanes.zeros()
        for word in range(len(code)):
            stored = lanes.load(planes, ((tile.first + block) * len(code) + word) * LANES)
            total = lanes.add_differing_bits(total, stored, code[word])
        # Here and below, everything is written and only some of it kept, since a branch would be mispredicted.
        lanes.store(distances, listed * LANES, total)
        busy[np.uint64(listed)] = block
        listed += lanes.any_below(total, limit + 1)
    return listed


@helper
def _select(
    tile: Tile,
    busy: Integers,
    distances: Words,
    grades: Words,
    goal: Goal,
    state: Integers,
    counts: Integers,
    keys: Words,
    found_grades: Words,
) -> int:
    """Gather the keys of the items inside the limit, and count those at it. Returns the number of keys."""
    limit, graded = state[LIMIT], state[FOUND]
    size, nearer, at_limit, relevant_at_limit = 0, 0, 0, 0
    for index in range(len(busy)):
        block = np.uint64(busy[index])
        live, relevant, distance = tile.live[block], tile.relevant[block], lanes.load(distances, index * LANES)
        inside, within = lanes.below(distance, limit) & live, lanes.below(distance, limit + 1) & live
        chosen = within if goal.whole_groups else inside
        nearer += lanes.count(inside)
        at_limit += lanes.count(within ^ chosen)
        relevant_at_limit += lanes.count((within ^ chosen) & relevant)
        if limit == 0 and not goal.whole_groups:  # as with collapsed codes: nothing is left to gather
            continue
        size = _append(lanes.add_mask(lanes.double(distance), relevant), chosen, distances, index * LANES, keys, size)
        if goal.graded:
            start = integer(block) * LANES
            graded = _append(lanes.load(grades, start), chosen & relevant, grades, start, found_grades, graded)
    state[NEARER] += nearer
    counts[2 * limit] += at_limit - relevant_at_limit
    counts[2 * limit + 1] += relevant_at_limit
    return size


@helper
def _append(values: object, mask: int, spill: Words, start: int, out: Words, size: int) -> int:
    """Append the lanes in the mask to `out`, which has room for a few more. Returns its new size."""
    end = size + lanes.count(mask)
    if mask == -1:
        lanes.store(out, size, values)
        return end
    lanes.store(spill, start, values)
    while True:
        for step in range(_UNROLLED):
            out[np.uint64(size + step)] = spill[np.uint64(start + lanes.lowest(mask))]
            mask &= mask - 1
        size += _UNROLLED
        if size >= end:
            return end


@helper
def _count_in_order(keys: Words, counts: Integers, found: Integers, size: int) -> int:
    for index in range(len(keys)):
        key = integer(keys[index])
        found[np.uint64(size)] = counts[np.uint64(key ^ 1)]
        counts[np.uint64(key)] += 1
        size += key & 1
    return size


@helper
def _is_one_group(keys: Words) -> bool:
    for start in range(0, len(keys), LANES):
        block, even = lanes.load(keys, min(start, len(keys) - LANES)), keys[0] & ~1
        if lanes.below(block, even) or ~lanes.below(block, even + 2):
            return False
    return True


@helper
def _count_one_group(keys: Words, counts: Integers, found: Integers, size: int, ordered: bool) -> int:
    """For collapsed codes, on which counting one by one would wait for the same counter at every item."""
    even = keys[0] & ~1
    for start in range(0, len(keys), LANES):
        items = min(LANES, len(keys) - start)
        relevant = lanes.having_bits(lanes.load(keys, start), 1) & ~(-2 << (items - 1))
        hits, before = lanes.count(relevant), counts[even]
        counts[even] += items - hits
        counts[even + 1] += hits
        for hit in range(hits if ordered else 0):
            found[np.uint64(size)] = before + lanes.lowest(relevant) - hit
            relevant &= relevant - 1
            size += 1
    return size


@helper
def tally(counts: Integers, distance: int) -> int:
    """A group's items, with its relevant items above HALF."""
    relevant = counts[2 * distance + 1]
    return (counts[2 * distance] & LOW) + relevant + (relevant << HALF)


@helper
def order_hits(
    rankings: Rankings, row: int, graded: bool, cursors: Integers, ranks: NDArray[np.int32], grades: Words
) -> int:
    """Write the found items' ranks (from 1, ties by index) and grades in rank order. Returns their number."""
    limit, found = rankings.states[row, LIMIT], rankings.found[row]
    before = 0
    for distance in range(limit + 1):
        cursors[distance] = before + 1  # the next hit's number above HALF; below, its rank if nothing precedes it
        before += tally(rankings.counts[row], distance)
    for index in range(rankings.states[row, FOUND]):
        group = np.uint64(found[index] >> HALF)
        if integer(group) <= limit:
            cursor = cursors[group]
            cursors[group] = cursor + (1 << HALF) + 1
            ranks[np.uint64(cursor >> HALF)] = (cursor + found[index]) & LOW
            if graded:
                grades[np.uint64(cursor >> HALF)] = rankings.grades[row, index]
    return cursors[limit] >> HALF
