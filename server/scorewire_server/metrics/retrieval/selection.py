"""Gathering the keys of the items that a tile's masks pick."""

from typing import NamedTuple

import numpy as np

from scorewire_server.metrics.retrieval import distances, lanes, stripes
from scorewire_server.metrics.retrieval.jit import inlined, integer
from scorewire_server.metrics.retrieval.lanes import LANES
from scorewire_server.metrics.retrieval.layout import Integers, Words
from scorewire_server.metrics.retrieval.relevance import Tile

_CROWDED = 7  # from this many items of a block on, it is cheaper to work out all 64 keys
_UNROLLED = 4


class Lists(NamedTuple):
    """Each has room for a tile's items, and for a block more."""

    keys: Words
    grades: Words
    spill: Words
    items: Words
    """0, 1, 2 and so on."""


@inlined
def busy_blocks(tile: Tile, masks: Integers) -> int:
    """The mask of the blocks whose own masks are not empty."""
    busy = 0
    for block in range(0, tile.blocks, stripes.BLOCKS):
        busy |= stripes.busy_blocks(masks, block) << block
    return busy


@inlined
def gather(probe: Integers, totals: Integers, tile: Tile, lists: Lists, graded: bool, found_grades: Words) -> int:
    """List the keys of the items inside the limit, and the relevant ones' grades. Returns the number of keys."""
    keys, grades, spill, items = lists
    busy, size, found = busy_blocks(tile, tile.inside), integer(0), integer(0)
    crowded = busy != 0 and lanes.count(tile.inside[lanes.lowest(busy)]) >= _CROWDED  # the first stands for all
    while busy:
        block = lanes.lowest(busy)
        busy &= busy - 1
        chosen, relevant, start = tile.inside[np.uint64(block)], tile.relevant[np.uint64(block)], block * LANES
        if not crowded:
            size = _append(items, start, chosen, keys, size)
        else:
            whole = lanes.store(keys, size, distances.block_keys(probe, totals, block, relevant))
            if chosen == -1:
                size += LANES
            else:
                lanes.store(spill, 0, whole)
                size = _append(spill, integer(0), chosen, keys, size)
        if graded:
            found = _append(grades, start, chosen & relevant, found_grades, found)
    if not crowded:
        distances.replace_by_keys(probe, totals, tile, keys[:size])
    return size


@inlined
def _append(values: Words, start: int, mask: int, out: Words, size: int) -> int:
    """Append the values that a mask picks from `start` on to `out`, which has room for more. Returns its new size."""
    end = size + lanes.count(mask)
    while True:  # more is written than is kept, since a branch for each value would be mispredicted
        for step in range(_UNROLLED):
            out[np.uint64(size + step)] = values[np.uint64(start + lanes.lowest(mask))]
            mask &= mask - 1
        size += _UNROLLED
        if size >= end:
            return end
