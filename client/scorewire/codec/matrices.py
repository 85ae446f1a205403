"""Rows of real numbers as messages: copied into bytes or, for a service in the same process, lent."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from scorewire.codec import CodecError, arrays, loans
from scorewire.v1 import retrieval_arrays_pb2 as pb

_FLOATS = {pb.MATRIX_ENCODING_FLOAT16: "<f2", pb.MATRIX_ENCODING_FLOAT32: "<f4", pb.MATRIX_ENCODING_FLOAT64: "<f8"}
_ENCODINGS = {np.dtype(dtype): encoding for encoding, dtype in _FLOATS.items()}
_TYPES = {**_FLOATS, pb.MATRIX_ENCODING_BFLOAT16: "<u2"}


def as_floats(rows: NDArray[Any]) -> NDArray[Any]:
    """The same numbers in a type that a message can carry, copied only if they must be."""
    if rows.dtype in _ENCODINGS:
        return rows
    return rows.astype("<f4" if np.can_cast(rows.dtype, np.float32) else "<f8")


def write(message: pb.Matrix, rows: NDArray[Any], lender: loans.Lender | None = None) -> None:
    rows = as_floats(rows)
    message.rows, message.columns = rows.shape
    if lender:
        message.loan = lender.lend(rows)
    else:
        message.encoding, message.data = _ENCODINGS[rows.dtype], rows.tobytes()


def read(name: str, message: pb.Matrix) -> NDArray[Any]:
    """Rows x columns of float32 or float64. Half precision is widened."""
    if not message.columns:
        raise CodecError(f"{name} must declare its columns")
    if message.loan:
        rows = loans.borrow(name, message.loan)
    else:
        rows = arrays._read(name, message, message.columns, _TYPES.get(message.encoding), "f8")
    if rows.dtype.kind == "u":
        return np.left_shift(rows, 16, dtype=np.uint32).view(np.float32)
    return rows.astype(np.float32) if rows.itemsize == 2 else rows
