"""Codes and labels as bit planes, on which one instruction handles hundreds of gallery items.

A plane holds one bit of each item, 64 items to a word. A number for each item is a run of planes, lowest digit first.
A stripe is the 512 items that the widest vector holds.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from scorewire_server.metrics.compiled import Kernel
from scorewire_server.metrics.retrieval.arrays import Bytes, Flags, Integers, Ranks, aligned

STRIPE_WORDS = 8
STRIPE = 64 * STRIPE_WORDS
STRIPES_AT_ONCE = 4
"""A whole plane has a multiple of this many stripes."""
FEWEST_DIGITS = 7
ADDER_LEVELS = 4
ADDED_AT_ONCE = 1 << ADDER_LEVELS
"""Planes are added this many at a time."""

_slice_bits = Kernel("scorewire_server.metrics.retrieval.hamming.kernels", "slice_bits")


class Gallery(NamedTuple):
    size: int
    digits: int
    """Enough for any distance."""
    stripes: Integers
    """Stripes x planes x words. A stripe has a plane for each bit of the codes, an empty plane, and then the digits of
    minus each code's number of set bits."""

    @property
    def words(self) -> int:
        """Those of a whole plane, with at least one spare stripe at its end so that writes may overshoot."""
        return (len(self.stripes) // STRIPES_AT_ONCE + 1) * STRIPES_AT_ONCE * STRIPE_WORDS


class Probes(NamedTuple):
    """How to add up each query's distances from at most half of the gallery's planes.

    Let c count an item's set bits where the query has its rarer value, and t = 2c - (the item's set bits). The
    distance is (the query's set bits) - t if that value is 1, and (the query's set bits) + t if it is 0.
    """

    planes: Integers
    """Queries x the planes of c, as offsets into a stripe. The empty plane pads each row."""
    rounds: Integers
    """How many times ADDED_AT_ONCE of them are needed."""
    flips: Integers
    """-1 where t is inverted, and otherwise 0."""
    offsets: Integers
    """What is then added."""


class Marks(NamedTuple):
    """What the truth says about each item, for a block of queries."""

    planes: Integers
    """Queries x planes x words. The first plane marks the hits, and any others are the digits of their grades."""
    live: Integers
    """The items that take a rank. It has one row for each query, or one for all."""


class Goal(NamedTuple):
    depth: int
    """The deepest rank that is wanted."""
    listed: int
    """The hits are listed down to this rank, if their groups begin within `depth`."""
    guess: int
    """A distance that may take in about `depth` items. It decides only the speed."""


class Scratch(NamedTuple):
    distances: Integers
    """Queries that share a pass over the gallery x planes x words, with room for the marks after the digits."""
    chosen: Integers
    """One plane."""
    sorting: Integers
    """The planes to and from which the sort moves one query's items."""
    busy_words: Integers


class Found(NamedTuple):
    """The kernel's output for a block of queries, which starts as zeros but for `ranks`."""

    sizes: Integers
    """Queries x distances: the number of items, down to a group that reaches the wanted depth."""
    hits: Integers
    """The same for the relevant items."""
    starts: Integers
    ranks: Ranks
    grades: Integers
    """The digits of the listed hits' grades, as planes."""


def arrange(codes: Bytes) -> Gallery:
    size, width = len(codes), 8 * codes.shape[1]
    digits = max(FEWEST_DIGITS, width.bit_length())
    stripes = aligned(-(-size // STRIPE), width + 1 + digits, STRIPE_WORDS)
    stripes[:, width] = stripes[-1] = 0
    flat, step = stripes.ravel(), stripes[0].size
    ones = _slice(codes, width, flat, step, STRIPE_WORDS)
    _slice(as_bytes(-ones), digits, flat[(width + 1) * STRIPE_WORDS :], step, STRIPE_WORDS)
    return Gallery(size, digits, stripes)


def columns(rows: Bytes, width: int, words: int) -> Integers:
    """A whole plane for each of the first bits of packed rows."""
    planes = np.zeros((width, words), np.int64)
    _slice(rows, width, planes.ravel(), STRIPE_WORDS, words)
    return planes


def plane_of(flags: Flags, words: int) -> Integers:
    plane = np.zeros(words, np.int64)
    packed = np.packbits(flags, bitorder="little")
    plane.view(np.uint8)[: len(packed)] = packed
    return plane


def bits_of(rows: Bytes) -> Bytes:
    """Packed rows, with their bits in the order of the planes."""
    return np.unpackbits(rows, axis=1, bitorder="little")


def as_bytes(numbers: NDArray[np.integer]) -> Bytes:
    return numbers.view(np.uint8).reshape(len(numbers), -1)


def aim(codes: Bytes) -> Probes:
    bits = bits_of(codes)
    width, ones = bits.shape[1], bits.sum(axis=1, dtype=np.int64)
    rarer = 2 * ones <= width
    offsets = np.full((len(bits), width + ADDED_AT_ONCE), width * STRIPE_WORDS)
    offsets[:, :width] = np.where(bits == rarer[:, None], np.arange(width) * STRIPE_WORDS, width * STRIPE_WORDS)
    offsets.sort(axis=1)
    rounds = -(-np.minimum(ones, width - ones) // ADDED_AT_ONCE)
    return Probes(offsets, rounds, -rarer.astype(np.int64), ones + rarer)


def _slice(rows: Bytes, width: int, out: Integers, stripe_step: int, plane_step: int) -> NDArray[np.int16]:
    """Write the planes of packed rows, and give each row's number of set bits."""
    ones = np.zeros(len(rows), np.int16)
    _slice_bits(np.ascontiguousarray(rows), width, out, stripe_step, plane_step, ones, np.zeros(64, np.uint8))
    return ones
