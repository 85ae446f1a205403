"""Queries' Hamming distances to a tile of the gallery, by adding at most half of the gallery's planes.

Let z be one more than an item's unset bits, and c its set bits among the places where the query has its rarer value.
The item's *total* 2c + z is then `origin - distance` if that value is 1, and `origin + distance` if it is 0.
An item's *key* is twice its distance, plus 1 if it is relevant.
"""

import numpy as np

from scorewire_server.metrics.retrieval import lanes, stripes
from scorewire_server.metrics.retrieval.jit import helper, inlined
from scorewire_server.metrics.retrieval.layout import Gallery, Integers, Words
from scorewire_server.metrics.retrieval.relevance import Tile
from scorewire_server.metrics.retrieval.stripes import BLOCKS, GROUP

# The fields of a query's probe. From CHOSEN on it lists the planes to add.
ORIGIN, SIGN, DIGITS, GROUPS, CHOSEN = range(5)
MOST_DIGITS = 16
"""The planes that a stripe has in a tile's totals. Those beyond the gallery's digits must hold zeros."""


@helper
def aim(code: Words, digits: int, probe: Integers) -> None:
    """Fill in a query's probe, which has room for CHOSEN + GROUP numbers and for half of the bits."""
    width, ones = 16 * len(code), 0
    for word in range(len(code)):
        ones += lanes.count(code[word])
    rarer, size = 2 * ones <= width, 0
    for bit in range(width):
        probe[CHOSEN + size] = bit * BLOCKS
        size += (code[bit >> 4] >> (bit & 15) & 1) == rarer
    for index in range(size, size + -size % GROUP):
        probe[CHOSEN + index] = width * BLOCKS  # the empty plane
    probe[SIGN], probe[DIGITS], probe[GROUPS] = -1 if rarer else 1, digits, -(-size // GROUP)
    probe[ORIGIN] = width + 1 - probe[SIGN] * ones


@inlined
def add_up(gallery: Gallery, probes: Integers, tile: Tile, totals: Integers) -> None:
    """Fill in a row of totals for each probe. They take turns on one stripe, which fits the first-level cache."""
    digits = gallery.digits
    unset = (gallery.planes.shape[1] - digits) * BLOCKS
    for block in range(0, tile.blocks, BLOCKS):
        stripe, at = gallery.planes[(tile.first + block) // BLOCKS], block * MOST_DIGITS
        for row in range(len(probes)):
            stripes.add_twice(stripe, probes[row, CHOSEN:], probes[row, GROUPS], unset, digits, totals[row], at)


@inlined
def mark(probe: Integers, totals: Integers, limit: int, tile: Tile, bound: Integers) -> None:
    """Fill in the masks of the live items that are nearer than the limit, and at it. `bound` is scratch space."""
    inside, at_limit, digits = tile.inside, tile.at_limit, probe[DIGITS]
    for digit in range(digits):
        bound[digit] = -((probe[ORIGIN] + probe[SIGN] * limit) >> digit & 1)
    for block in range(0, tile.blocks, BLOCKS):
        stripes.compare(totals, block * MOST_DIGITS, bound, digits, inside, at_limit, block)
    rising = -1 if probe[SIGN] > 0 else 0
    for block in range(tile.blocks):
        greater, unequal, live = inside[block], at_limit[block], tile.live[block]
        inside[block], at_limit[block] = (greater ^ rising) & unequal & live, ~unequal & live


@inlined
def _place(block: int) -> int:
    """The index of a block's lowest digit in a tile's totals."""
    return (block & -BLOCKS) * MOST_DIGITS + (block & BLOCKS - 1)


@inlined
def block_keys(probe: Integers, totals: Integers, block: int, relevant: int) -> object:
    """The lanes of a block's keys."""
    sign, at = probe[SIGN], _place(block)
    falling = sign >> 1  # then the relevance is subtracted with the total, so it goes in inverted
    keys = lanes.full(-2 * sign * probe[ORIGIN] - falling)
    keys = lanes.add_digits(keys, sign, relevant ^ falling, totals, at, BLOCKS)
    if probe[DIGITS] > 7:
        keys = lanes.add_digits(keys, sign << 8, totals[np.uint64(at + 7 * BLOCKS)], totals, at + 8 * BLOCKS, BLOCKS)
    return keys


@inlined
def replace_by_keys(probe: Integers, totals: Integers, tile: Tile, items: Words) -> None:
    """Replace the numbers of items in the tile by their keys."""
    sign, origin, wide = probe[SIGN], probe[ORIGIN], probe[DIGITS] > 8
    for index in range(len(items)):
        block, lane = items[index] >> 6, items[index] & 63
        total = stripes.byte_of(totals, _place(block), lane)
        if wide:
            total += stripes.byte_of(totals, _place(block) + 8 * BLOCKS, lane) << 8
        items[index] = 2 * sign * (total - origin) + (tile.relevant[np.uint64(block)] >> lane & 1)
