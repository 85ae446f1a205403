"""One pass over the gallery that finds where a query's relevant items rank, without sorting.

Items at one distance form a group. An item's rank is the size of all nearer groups plus its place in its own, so it is
enough to count each group and to note the place of each relevant item. The pass keeps a `limit`, the distance of the
group that the deepest wanted rank falls in so far: items beyond it are skipped 64 at a time, and items at it are only
counted. Queries take turns on one tile of the gallery, which so stays in the cache.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from scorewire_server.metrics.retrieval import lanes
from scorewire_server.metrics.retrieval.jit import helper
from scorewire_server.metrics.retrieval.lanes import LANES
from scorewire_server.metrics.retrieval.layout import Gallery, Words

Integers = NDArray[np.int64]

TILE_BLOCKS = 64
# The fields of a query's `state`.
LIMIT, NEARER, FOUND, RELEVANT, LABELS = range(5)
STATE_FIELDS = 5
# A tally holds a group's items in its low half and its relevant items in its high half, so one addition counts both.
HALF = 32
LOW = (1 << HALF) - 1
# A found item is its place in its group (low half), its distance, and its number of shared labels.
GRADE_SHIFT = 48


class Ranking(NamedTuple):
    """What the pass has learnt about one query."""

    state: Integers
    tallies: Integers
    """By distance. Whole up to the limit."""
    found: Integers
    labels: Integers
    """The label columns that decide relevance."""
    at_least: Integers
    """Entry g counts the gallery items that share at least g labels with the query."""


class Scratch(NamedTuple):
    """One tile's worth of intermediate values."""

    distances: Words
    grades: Words
    relevant: Integers
    live: Integers
    busy: Integers


@helper
def start(ranking: Ranking, gallery: Gallery, label_words: Words) -> None:
    state, tallies, _, labels, at_least = ranking
    used = 0
    for bit in range(len(gallery.columns)):
        is_set = label_words[bit >> 4] >> (bit & 15) & 1
        # A class id uses every column, to find the items that differ from it: ~bit asks for the column's inverse.
        labels[used] = bit if gallery.multi_hot or not is_set else ~bit
        used += is_set or not gallery.multi_hot
    for distance in range(len(tallies)):
        tallies[distance] = 0
    for grade in range(len(at_least)):
        at_least[grade] = 0
    state[LIMIT], state[NEARER], state[FOUND], state[RELEVANT], state[LABELS] = gallery.bits + 1, 0, 0, 0, used


@helper
def mark_relevant(ranking: Ranking, gallery: Gallery, first: int, blocks: int, own_row: int, scratch: Scratch) -> None:
    """Fill the tile's masks of live items (all but padding and the query's own row) and of relevant items."""
    relevant, live = scratch.relevant, scratch.live
    for block in range(blocks):
        relevant[block] = 0
        live[block] = -1
    left = gallery.size - (first + blocks - 1) * LANES
    if left < LANES:
        live[blocks - 1] = (1 << left) - 1
    if 0 <= (own_row >> 6) - first < blocks:
        live[(own_row >> 6) - first] &= ~(1 << (own_row & 63))
    for index in range(ranking.state[LABELS]):
        inverse = ranking.labels[index] >> 63
        column = gallery.columns[ranking.labels[index] ^ inverse, first:]
        for block in range(blocks):
            relevant[block] |= column[block] ^ inverse
    same_class = 0 if gallery.multi_hot else -1
    total = 0
    for block in range(blocks):
        relevant[block] = (relevant[block] ^ same_class) & live[block]
        total += lanes.count(relevant[block])
    ranking.state[RELEVANT] += total


@helper
def mark_grades(ranking: Ranking, gallery: Gallery, first: int, blocks: int, scratch: Scratch) -> None:
    """Fill in how many labels each item of the tile shares with the query."""
    for block in range(blocks):
        relevant = scratch.relevant[block]
        grades = lanes.zeros()
        if gallery.multi_hot:
            for index in range(ranking.state[LABELS]):
                grades = lanes.add_mask(grades, gallery.columns[ranking.labels[index], first + block])
        else:
            grades = lanes.add_mask(grades, relevant)
        lanes.store(scratch.grades, block * LANES, grades)
        for grade in range(1, top_grade(ranking, gallery) + 1):
            ranking.at_least[grade] += lanes.count(relevant & ~lanes.below(grades, grade))


@helper
def top_grade(ranking: Ranking, gallery: Gallery) -> int:
    return ranking.state[LABELS] if gallery.multi_hot else 1


@helper
def measure(gallery: Gallery, code: Words, first: int, blocks: int, limit: int, scratch: Scratch) -> int:
    """Fill in the tile's distances, and list the blocks that have an item within the limit. Returns their number."""
    planes, words = gallery.planes, len(code)
    busy = 0
    for block in range(blocks):
        distances = lanes.zeros()
        for word in range(words):
            stored = lanes.load(planes, ((first + block) * words + word) * LANES)
            distances = lanes.add_differing_bits(distances, stored, code[word])
        lanes.store(scratch.distances, block * LANES, distances)
        scratch.busy[np.uint64(busy)] = block
        busy += lanes.below(distances, limit + 1) != 0
    return busy


@helper
def tally(ranking: Ranking, busy: int, depth: int, graded: bool, whole_groups: bool, scratch: Scratch) -> None:
    """Count the items of the busy blocks. With `whole_groups`, relevant items at the limit are noted too."""
    state, tallies, found = ranking.state, ranking.tallies, ranking.found
    limit, nearer, size = state[LIMIT], state[NEARER], state[FOUND]
    for index in range(busy):
        block = np.uint64(scratch.busy[index])
        base = block * np.uint64(LANES)
        distances, relevant = lanes.load(scratch.distances, base), scratch.relevant[block]
        inside = lanes.below(distances, limit) & scratch.live[block]
        edge = lanes.below(distances, limit + 1) & scratch.live[block] & ~inside
        nearer += lanes.count(inside)
        if whole_groups:
            inside |= edge
        else:
            tallies[np.uint64(limit)] += lanes.count(edge) + (lanes.count(edge & relevant) << HALF)
        before = size
        if inside == -1:
            for lane in range(LANES):
                size = _place(tallies, found, size, scratch.distances[base + np.uint64(lane)], relevant >> lane & 1)
        else:
            waiting = inside
            while waiting:
                at = lanes.lowest(waiting)
                size = _place(tallies, found, size, scratch.distances[base + at], relevant >> np.int64(at) & 1)
                waiting &= waiting - 1
        if graded:
            waiting = inside & relevant
            for entry in range(before, size):
                found[entry] |= np.int64(scratch.grades[base + lanes.lowest(waiting)]) << GRADE_SHIFT
                waiting &= waiting - 1
        while nearer >= depth:
            limit -= 1
            nearer -= tallies[limit] & LOW
    state[LIMIT], state[NEARER], state[FOUND] = limit, nearer, size


@helper
def _place(tallies: Integers, found: Integers, size: int, distance: np.uint16, is_relevant: int) -> int:
    # Every item is written and only a relevant one is kept, since a branch here would be mispredicted.
    counted = tallies[distance] + 1 + (is_relevant << HALF)
    tallies[distance] = counted
    found[np.uint64(size)] = counted & LOW | np.int64(distance) << HALF
    return size + is_relevant


@helper
def order_hits(ranking: Ranking, cursors: Integers, ranks: NDArray[np.int32], grades: Words, graded: bool) -> int:
    """Write the found items' ranks (from 1, ties by index) and grades in rank order. Returns their number."""
    limit = ranking.state[LIMIT]
    before = 0
    for distance in range(limit + 1):
        cursors[distance] = before
        before += ranking.tallies[distance]
    for index in range(ranking.state[FOUND]):
        item = ranking.found[index]
        group = np.uint16(item >> HALF)
        if group <= limit:
            cursor = cursors[group]
            cursors[group] = cursor + (1 << HALF)
            ranks[np.uint64(cursor >> HALF)] = (cursor + item) & LOW
            if graded:
                grades[np.uint64(cursor >> HALF)] = item >> GRADE_SHIFT
    return cursors[limit] >> HALF  # type: ignore[no-any-return]
