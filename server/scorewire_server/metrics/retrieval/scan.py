"""One pass over the gallery that finds where a query's relevant items rank, without sorting.

Items at one distance form a group. A relevant item's rank follows from the sizes of the nearer groups and from how many
irrelevant items precede it in its own, so the pass counts items by (distance, relevant) and notes that one number.
It keeps a `limit`, the distance of the group that the deepest wanted rank falls in so far: items beyond it are skipped
512 at a time, and items at it are only counted. Queries take turns on a tile of the gallery, which stays in the cache.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from scorewire_server.metrics.retrieval import distances, lanes, relevance, selection
from scorewire_server.metrics.retrieval.jit import helper, inlined, integer
from scorewire_server.metrics.retrieval.lanes import LANES
from scorewire_server.metrics.retrieval.layout import Gallery, Integers, Words
from scorewire_server.metrics.retrieval.relevance import Tile
from scorewire_server.metrics.retrieval.selection import Lists
from scorewire_server.metrics.retrieval.stripes import BLOCKS

TILE_BLOCKS = 64
TILE = TILE_BLOCKS * LANES
# The fields of a query's state.
LIMIT, NEARER, FOUND, RELEVANT, COLUMNS, GUESS = range(6)
STATE_FIELDS = 6
# Two counts share a 64-bit number where one addition can then serve both.
HALF = 32
LOW = (1 << HALF) - 1

_LONG_RUN = 4 * LANES


class Rankings(NamedTuple):
    """What the pass has learnt, one row a query."""

    states: Integers
    probes: Integers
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

    totals: Integers
    """One row a query."""
    masks: Integers
    lists: Lists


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
    gallery: Gallery, start: int, stop: int, own_row: int, goal: Goal, rankings: Rankings, scratch: Scratch
) -> None:
    """The pass for rows `start` to `stop`. `own_row` is the gallery row of row 0, or far below 0 if it has none."""
    lists, keys, masks, blocks = scratch.lists, scratch.lists.keys, scratch.masks, len(gallery.planes) * BLOCKS
    for end in range(BLOCKS, blocks + TILE_BLOCKS, TILE_BLOCKS):  # a short first tile sets a limit cheaply
        first = max(end - TILE_BLOCKS, 0)
        tile = Tile(first, min(end, blocks) - first, masks[0], masks[1], masks[2], masks[3])
        distances.add_up(gallery, rankings.probes[start:stop], tile, scratch.totals[start:stop])
        for row in range(start, stop):
            state, counts = rankings.states[row], rankings.counts[row]
            probe, totals = rankings.probes[row], scratch.totals[row]
            columns = rankings.columns[row, : state[COLUMNS] if len(gallery.columns) else 0]
            state[RELEVANT] += relevance.mark(gallery, columns, own_row + row, tile)
            if goal.graded:
                relevance.grade(gallery, columns, tile, lists.grades, rankings.at_least[row])
            distances.mark(probe, totals, state[LIMIT], tile, masks[4])
            moved = _settle_limit(tile, goal.whole_groups, state[LIMIT], counts)
            size = selection.gather(probe, totals, tile, lists, goal.graded, rankings.grades[row, state[FOUND] :])
            state[NEARER] += size - moved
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


@inlined
def _settle_limit(tile: Tile, whole_groups: bool, limit: int, counts: Integers) -> int:
    """Count the items at the limit or, for whole groups, move them to those inside it. Returns the number moved."""
    busy, items, relevant = selection.busy_blocks(tile, tile.at_limit), 0, 0
    while busy:
        block = np.uint64(lanes.lowest(busy))
        busy &= busy - 1
        items += lanes.count(tile.at_limit[block])
        relevant += lanes.count(tile.at_limit[block] & tile.relevant[block])
        if whole_groups:
            tile.inside[block] |= tile.at_limit[block]
    if whole_groups:
        return items
    counts[2 * limit] += items - relevant
    counts[2 * limit + 1] += relevant
    return 0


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
