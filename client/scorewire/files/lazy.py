"""A matrix that stays in its file, and is read a band of rows at a time."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scorewire.files.entries import reading

BAND_BYTES = 32 << 20
_ALL = slice(None)


def widened(array: NDArray[Any]) -> NDArray[Any]:
    """NumPy has no bfloat16, and saves one as two opaque bytes. They are the upper half of a float32."""
    if array.dtype != np.dtype("V2"):
        return array
    return np.left_shift(array.view("<u2"), 16, dtype=np.uint32).view(np.float32)


class LazyMatrix:
    """`matrix[start:stop]` reads those rows, and `numpy.asarray(matrix)` reads all."""

    ndim = 2

    def __init__(self, path: str, shape: Sequence[int], read: Callable[[slice, slice], NDArray[Any]]) -> None:
        self.shape, self._path, self._read = tuple(shape), path, read
        self.dtype = self._block(slice(0, 1), slice(0, 1)).dtype
        self.nbytes = self.shape[0] * self.shape[1] * self.dtype.itemsize
        self._band: tuple[int, NDArray[Any]] = (0, np.empty((0, self.shape[1]), self.dtype))

    def __len__(self) -> int:
        return self.shape[0]

    def __array__(self, dtype: Any = None, copy: Any = None) -> NDArray[Any]:
        whole = self._block(_ALL, _ALL)
        return np.array(whole, dtype) if copy else np.asarray(whole, dtype)

    def __getitem__(self, rows: slice) -> NDArray[Any]:
        start, stop, step = rows.indices(len(self))
        first, band = self._band
        # A few rows at a time would be slow where they are the file's columns, or lie in compressed chunks.
        if not first <= start <= stop <= first + len(band):
            height = max(stop - start, BAND_BYTES * len(self) // max(self.nbytes, 1))
            first, band = self._band = start, self._block(slice(start, min(start + height, len(self))), _ALL)
        return band[start - first : stop - first : step]

    @property
    def T(self) -> LazyMatrix:
        return LazyMatrix(self._path, self.shape[::-1], lambda rows, columns: self._read(columns, rows).T)

    def _block(self, rows: slice, columns: slice) -> NDArray[Any]:
        with reading(self._path):
            return widened(np.asarray(self._read(rows, columns)))


type Matrix = NDArray[Any] | LazyMatrix


def mapped(path: str, offset: int, shape: tuple[int, ...], dtype: Any, fortran_order: bool) -> LazyMatrix:
    """Raw values in a file. Each read maps it anew, so that pages already used do not count as memory held."""
    shape = shape[::-1] if fortran_order else shape

    def whole() -> NDArray[Any]:
        return np.memmap(path, dtype, "c", offset, shape)

    def read(rows: slice, columns: slice) -> NDArray[Any]:
        if columns == _ALL:
            return whole()[rows]
        start, stop, _ = rows.indices(shape[0])
        step = BAND_BYTES // (shape[1] * dtype.itemsize) + 1
        return np.concatenate(
            [np.array(whole()[at : min(at + step, stop), columns]) for at in range(start, stop, step)]
        )

    matrix = LazyMatrix(path, shape, read)
    return matrix.T if fortran_order else matrix


def stacked(path: str, parts: Sequence[Matrix]) -> LazyMatrix:
    """Matrices of one width, each below the last."""
    tops = np.cumsum([0, *map(len, parts)]).tolist()
    dtype = np.result_type(*(part.dtype for part in parts))

    def read(rows: slice, columns: slice) -> NDArray[Any]:
        start, stop, _ = rows.indices(tops[-1])
        blocks = []
        for part, top, bottom in zip(parts, tops, tops[1:], strict=False):
            if start < bottom and top < stop:
                own = slice(max(start, top) - top, min(stop, bottom) - top)
                blocks.append(part._block(own, columns) if isinstance(part, LazyMatrix) else part[own, columns])
        return np.concatenate(blocks, dtype=dtype)

    return LazyMatrix(path, (tops[-1], parts[0].shape[1]), read)
