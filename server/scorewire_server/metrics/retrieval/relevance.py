"""Which items of a tile share a label with a query, and how many, from the gallery's label columns."""

from typing import NamedTuple

import numpy as np

from scorewire_server.metrics.retrieval import lanes
from scorewire_server.metrics.retrieval.jit import helper, inlined
from scorewire_server.metrics.retrieval.lanes import LANES
from scorewire_server.metrics.retrieval.layout import Gallery, Integers, Words


class Tile(NamedTuple):
    """A run of the gallery's blocks of 64 items, with one query's masks for each."""

    first: int
    blocks: int
    live: Integers
    """All but padding and the query's own row."""
    relevant: Integers
    inside: Integers
    """Nearer than the query's limit."""
    at_limit: Integers


@helper
def choose_columns(gallery: Gallery, label_words: Words, columns: Integers) -> int:
    """List the label columns that decide what is relevant to a query. Returns their number."""
    used = 0
    for bit in range(len(gallery.columns)):
        is_set = label_words[bit >> 4] >> (bit & 15) & 1
        # A class id uses every column, to find the items that differ from it: ~bit asks for the column's inverse.
        columns[used] = bit if gallery.multi_hot or not is_set else ~bit
        used += is_set or not gallery.multi_hot
    return used


@inlined
def mark(gallery: Gallery, columns: Integers, own_row: int, tile: Tile) -> int:
    """Fill in the masks of the live and the relevant items. Returns the number of the latter."""
    first, blocks, live, relevant = tile.first, tile.blocks, tile.live, tile.relevant
    for block in range(blocks):
        relevant[block] = 0
        live[block] = -1
    for block in range((gallery.size >> 6) - first, blocks):
        live[block] = (1 << max(gallery.size - (first + block) * LANES, 0)) - 1
    if 0 <= (own_row >> 6) - first < blocks:
        live[(own_row >> 6) - first] &= ~(1 << (own_row & 63))
    for index in range(len(columns)):
        inverse = columns[index] >> 63
        column = gallery.columns[columns[index] ^ inverse, first:]
        for block in range(blocks):
            relevant[block] |= column[block] ^ inverse
    same_class = 0 if gallery.multi_hot else -1
    total = 0
    for block in range(blocks):
        relevant[block] = (relevant[block] ^ same_class) & live[block]
        total += lanes.count(relevant[block])
    return total


@helper
def top_grade(gallery: Gallery, columns: Integers) -> int:
    return len(columns) if gallery.multi_hot else 1


@helper
def grade(gallery: Gallery, columns: Integers, tile: Tile, grades: Words, at_least: Integers) -> None:
    """Fill in how many labels each item shares with the query, and add to entry g those that share at least g."""
    for block in range(tile.blocks):
        relevant = tile.relevant[block]
        shared = lanes.full(0)
        if gallery.multi_hot:
            for index in range(len(columns)):
                shared = lanes.add_mask(
                    shared, gallery.columns[np.uint64(columns[index]), np.uint64(tile.first + block)]
                )
        else:
            shared = lanes.add_mask(shared, relevant)
        lanes.store(grades, block * LANES, shared)
        for least in range(1, top_grade(gallery, columns) + 1):
            at_least[least] += lanes.count(relevant & ~lanes.below(shared, least))
