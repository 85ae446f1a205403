"""A matrix of scores or distances, read a block of rows at a time so that it is never copied whole."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scorewire import values
from scorewire.errors import InputError, UnavailableError

_BLOCK_VALUES = 4 << 20


class Matrix:
    """An array, a tensor, anything else whose rows can be sliced, or an iterator of blocks of rows."""

    def __init__(self, name: str, value: Any) -> None:
        value = value.tocsr() if hasattr(value, "tocsr") else value  # not every sparse format can be sliced
        self.name, self.rows = name, 0
        self.is_iterator, self._is_spent = isinstance(value, Iterator), False
        is_lazy = self.is_iterator or (hasattr(value, "shape") and not hasattr(value, "iloc"))
        self._source = value if is_lazy else values.numbers(name, value)
        if not self.is_iterator:
            self.rows, self.columns = checked_shape(name, tuple(self._source.shape), "queries x gallery")

    def blocks(self) -> Iterator[NDArray[Any]]:
        if not self.is_iterator:
            yield from self._slices(self._source)
            return
        if self._is_spent:
            raise UnavailableError(f"the connection was lost, and the iterator in `{self.name}` cannot be read again")
        self._is_spent = True
        for given in self._source:
            block = values.numbers(self.name, given)
            self.rows += checked_shape(f"a block of {self.name}", block.shape, "rows x gallery")[0]
            yield block.copy()  # the iterator may fill the same array again
        if not self.rows:
            raise InputError(f"{self.name} is empty: its iterator gave no block, or was already used")

    def transposed_blocks(self) -> Iterator[NDArray[Any]]:
        if hasattr(self._source, "T"):
            yield from self._slices(self._source.T)
            return
        step = max(1, 4 * _BLOCK_VALUES // self.rows)  # the file is read once for each of these
        for start in range(0, self.columns, step):
            yield np.concatenate([block[:, start : start + step].copy() for block in self.blocks()]).T

    def keep_a_copy(self) -> None:
        self._source = np.concatenate(list(self.blocks()))
        self.rows, self.columns = checked_shape(self.name, self._source.shape, "queries x gallery")
        self.is_iterator = False

    def _slices(self, source: Any) -> Iterator[NDArray[Any]]:
        rows, columns = source.shape
        step = max(1, _BLOCK_VALUES // columns)
        for start in range(0, rows, step):
            yield values.numbers(self.name, source[start : min(start + step, rows)])


def checked_shape(name: str, shape: tuple[int, ...], meaning: str) -> tuple[int, int]:
    if 0 in shape:
        raise InputError(f"{name} is empty: it has the shape {shape}")
    if len(shape) != 2:
        raise InputError(f"{name} must be {meaning}, but has the shape {shape}")
    return shape[0], shape[1]
