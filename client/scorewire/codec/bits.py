"""Codes and multi-hot labels as packed rows: bit 0 is the highest bit of a row's first byte, and padding is 0."""

import itertools
import math
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scorewire.codec import CodecError

Packed = NDArray[np.uint8]

_BLOCK_BYTES = 2 << 20  # each block is read several times, so it should fit in the cache
_SHARED_BYTES = 16 << 20
_REVERSED = np.packbits(np.unpackbits(np.arange(256, dtype=np.uint8)), bitorder="little")


def row_bytes(bits: int) -> int:
    return (bits + 7) // 8


class CodePacker:
    """Packs one array of codes, whole or in parts. What its values mean is judged over all of it, by `finish`."""

    def __init__(self, name: str, threshold: float | None) -> None:
        if threshold is not None and not math.isfinite(threshold):
            raise CodecError(f"the threshold for {name} must be a finite number, not {threshold}")
        self._name, self._threshold = name, threshold
        self._rows = self._at_threshold = 0
        self._signed = self._graded = False

    def pack(self, values: NDArray[Any]) -> Packed:
        packed = np.empty((len(values), row_bytes(values.shape[1])), np.uint8)
        threshold = self._threshold or 0

        def pack_block(start: int, block: NDArray[Any]) -> int:
            above = block > threshold
            set_bits, below = np.count_nonzero(above), np.count_nonzero(block < threshold)
            level = int(np.count_nonzero(block == threshold)) if set_bits + below < block.size else 0
            if set_bits + below + level < block.size:
                row = self._rows + start + np.isnan(block).any(axis=1).argmax()
                raise CodecError(f"{self._name} has a NaN in row {row} (counting from 0)")
            # These only ever turn true, so the order of the blocks does not matter.
            if below:
                self._signed = True
            elif not (self._signed or self._graded) and np.count_nonzero(block == 1) != set_bits:
                self._graded = True
            _pack_rows(above, packed[start : start + len(block)])
            return level

        self._at_threshold += _sum_over_blocks(pack_block, values)
        self._rows += len(values)
        return packed

    def finish(self) -> list[str]:
        """Refuse values whose meaning is unclear, and return notes on the others."""
        if self._threshold is not None:
            return []
        if self._graded and not self._signed:
            raise CodecError(
                f"{self._name} has no negative values and is not all 0 or 1: for sigmoid outputs set a threshold "
                "(`threshold=0.5`), and for packed bytes say that they are packed (`packed='msb'` or `packed='lsb'`); "
                "embeddings go in `query_embeddings`, and a matrix in `scores` or `distances`"
            )
        if self._signed and self._at_threshold:
            return [f"{self._name}: {self._at_threshold:,} exact zeros among signed values count as unset bits"]
        return []


def pack_multi_hot(name: str, values: NDArray[Any], first_row: int = 0) -> Packed:
    """Rows of 0 and 1, or of -1 and +1."""
    packed = np.empty((len(values), row_bytes(values.shape[1])), np.uint8)
    all_signs = None
    for start, block in _blocks(values):
        ones = block == 1
        if not all_signs and np.count_nonzero(ones) != np.count_nonzero(block != 0):
            all_signs = all((np.abs(part) == 1).all() for _, part in _blocks(values))
            if not all_signs:
                row, column = np.argwhere(~ones & (block != 0))[0]
                raise CodecError(
                    f"{name} has {block[row, column]} in row {first_row + start + row} (counting from 0): "
                    "multi-hot labels are 0 or 1, and class ids are one column"
                )
        _pack_rows(ones, packed[start : start + len(block)])
    return packed


def checked_packed(name: str, packed: Packed, bits: int, lowest_first: bool, first_row: int = 0) -> Packed:
    """Rows that were packed elsewhere, in either bit order."""
    if lowest_first:
        packed = _REVERSED[packed]
    if bits % 8 and (padding := packed[:, -1] & (0xFF >> bits % 8)).any():
        raise CodecError(
            f"{name} has a bit set beyond its {bits} in row {first_row + np.flatnonzero(padding)[0]} "
            "(counting from 0): check the length and the bit order"
        )
    return packed


def _blocks(values: NDArray[Any]) -> Iterator[tuple[int, NDArray[Any]]]:
    rows = max(1, _BLOCK_BYTES // (values.shape[1] * values.itemsize))
    for start in range(0, len(values), rows):
        yield start, values[start : start + rows]


def _sum_over_blocks(work: Callable[[int, NDArray[Any]], int], values: NDArray[Any]) -> int:
    """One core cannot read memory at its full speed, so a large array gets two."""
    if values.nbytes <= _SHARED_BYTES:
        return sum(itertools.starmap(work, _blocks(values)))
    blocks = list(_blocks(values))
    second_half: Future[int] = Future()

    def do_second_half() -> None:
        try:
            second_half.set_result(sum(itertools.starmap(work, blocks[len(blocks) // 2 :])))
        except Exception as error:
            second_half.set_exception(error)

    threading.Thread(target=do_second_half).start()
    return sum(itertools.starmap(work, blocks[: len(blocks) // 2])) + second_half.result()


def _pack_rows(flags: NDArray[np.bool_], out: Packed) -> None:
    # Packing one flat run is many times faster than packing along an axis of short rows.
    flags = np.ascontiguousarray(flags)
    if flags.shape[1] % 8:
        padded = np.zeros((len(flags), 8 * out.shape[1]), bool)
        row = np.dtype((np.void, flags.shape[1]))
        np.ndarray(len(flags), row, padded, strides=padded.strides[:1])[:] = flags.view(row)[:, 0]
        flags = padded
    out[:] = np.packbits(flags).reshape(out.shape)
