"""Names for the types of arrays, and lists of unequal length."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Flags = NDArray[np.bool_]
Bytes = NDArray[np.uint8]
Grades = NDArray[np.uint16]
Ranks = NDArray[np.int32]
Integers = NDArray[np.int64]
Floats = NDArray[np.float64]


class Lists(NamedTuple):
    """A list of integers for each row. Row r has `values[starts[r]:starts[r + 1]]`."""

    starts: Integers
    values: NDArray[Any]

    @staticmethod
    def of(rows: Sequence[Sequence[int]]) -> Lists:
        values = np.array([value for row in rows for value in row], np.int64)
        return Lists(starts_of(np.array([len(row) for row in rows], np.int64)), values)

    def places(self, rows: Integers) -> tuple[Integers, Integers]:
        """For each value of the given rows: the position of its row in `rows`, and its index in `values`."""
        return spans(self.starts[rows], self.starts[rows + 1])


def starts_of(lengths: NDArray[Any]) -> Integers:
    """Where each of several lists starts when they are laid end to end, and last where they end."""
    starts = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=starts[1:])
    return starts


def owners_of(starts: Integers) -> Integers:
    """The row of each value."""
    return np.repeat(np.arange(len(starts) - 1), np.diff(starts))


def spans(firsts: Integers, stops: Integers) -> tuple[Integers, Integers]:
    """All the numbers of several ranges, each after the number of its range."""
    lengths = stops - firsts
    starts = starts_of(lengths)
    return owners_of(starts), np.arange(starts[-1]) + np.repeat(firsts - starts[:-1], lengths)


def aligned(*shape: int) -> Integers:
    """An empty array that starts at a cache line, since a vector that straddles two costs double."""
    size = math.prod(shape)
    buffer = np.empty(size + 8, np.int64)
    skip = -buffer.__array_interface__["data"][0] % 64 // 8
    return buffer[skip : skip + size].reshape(shape)


def as_words(codes: Bytes) -> NDArray[Any]:
    """Packed rows in the widest whole numbers that fit them."""
    return np.ascontiguousarray(codes).view(f"u{math.gcd(codes.shape[1], 8)}")
