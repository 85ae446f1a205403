"""Plain text whose lines all have the same number of cells, split with array operations."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

_BLOCK_BYTES = 1 << 17  # so that a block and the places of its cells stay in the cache
_LINE_END, _MINUS, _ZERO = b"\n-0"


class Irregular(Exception):
    """The text is not as plain as its first rows were."""


class Grid(NamedTuple):
    """The lines of `data` from the byte `start` on, less the empty ones. `mark` separates `width` cells in each."""

    data: bytes
    start: int
    mark: bytes
    width: int
    ends_with_mark: bool
    """The last cell of each line is empty."""

    def words(self, column: int) -> list[str]:
        """A column's cells, none of which may be empty."""
        cells: list[str] = []
        for text, before, ends in self._blocks():
            starts, stops = before[:, column] + 1, ends[:, column] + 1  # each with the separator that follows it
            places = np.cumsum(stops - starts)
            joined = text[np.arange(places[-1]) + np.repeat(stops - places, stops - starts)]
            joined[places - 1] = _LINE_END
            try:
                cells += map(str.strip, joined[:-1].tobytes().decode().split("\n"))
            except UnicodeDecodeError:
                raise Irregular from None
        if not all(cells):
            raise Irregular
        return cells

    def digits(self, columns: Sequence[int]) -> NDArray[np.int8]:
        """Columns in which each cell is one digit or -1. Several times faster than parsing them as numbers."""
        is_run = list(columns) == list(range(columns[0], columns[-1] + 1))
        chosen = slice(columns[0], columns[-1] + 1) if is_run else columns
        blocks = []
        for text, before, ends in self._blocks():
            last, lengths = ends[:, chosen] - 1, (ends - before)[:, chosen] - 1
            digits = text.take(last) - np.uint8(_ZERO)
            is_negative = lengths == 2
            if is_negative.any():
                is_negative &= (text.take(last - 1) == _MINUS) & (digits == 1)
            if digits.max() > 9 or not (is_negative | (lengths == 1)).all():
                raise Irregular
            blocks.append(digits.view(np.int8) - 2 * is_negative.view(np.int8))
        return np.concatenate(blocks)

    def _blocks(self) -> Iterator[tuple[NDArray[np.uint8], NDArray[Any], NDArray[Any]]]:
        """Some lines at a time: their bytes, and as rows x width the places of the separators around each cell."""
        start = self.start
        while start < len(self.data):
            stop = self.data.find(b"\n", start + _BLOCK_BYTES) + 1 or len(self.data)
            lines, start = b"\n" + self.data[start:stop], stop
            text = np.frombuffer(lines, np.uint8)
            is_end = text == _LINE_END
            if b"\r" in lines or not is_end[-1] or (is_end[1:] & is_end[:-1]).any():
                text = np.frombuffer(b"\n".join([b"", *filter(None, lines.splitlines()), b""]), np.uint8)
                is_end = text == _LINE_END
            places, rows = np.flatnonzero(is_end | (text == ord(self.mark))), np.count_nonzero(is_end) - 1
            if len(places) != rows * self.width + 1 or not is_end[places[:: self.width]].all():
                raise Irregular
            before, ends = places[:-1].reshape(rows, self.width), places[1:].reshape(rows, self.width)
            if self.ends_with_mark and (ends[:, -1] - before[:, -1] > 1).any():
                raise Irregular
            if rows:
                yield text, before, ends
