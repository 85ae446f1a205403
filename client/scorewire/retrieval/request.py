"""Codes, labels and ids as the parts of an upload."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, Callable, NamedTuple

import numpy as np
from numpy.typing import NDArray

from scorewire import values
from scorewire.codec import arrays as codec
from scorewire.codec import bits
from scorewire.codec.chunks import PART_BYTES
from scorewire.errors import InputError
from scorewire.retrieval import labels
from scorewire.retrieval.options import StoredArrays
from scorewire.v1 import retrieval_pb2 as pb

NAMES = ("query_codes", "gallery_codes", "query_labels", "gallery_labels", "query_ids", "gallery_ids")


class _Array(NamedTuple):
    name: str
    rows: NDArray[Any]
    write: Callable[..., None]
    shape: tuple[int, ...]


class Upload:
    def __init__(self, options: StoredArrays) -> None:
        self.notes: list[str] = []
        self._arrays: list[_Array] = []
        given = {name: value for name in NAMES if (value := options.get(name)) is not None}
        for name, value in given.items():
            if name.endswith("codes"):
                packed, length = self._codes(name, values.numbers(name, value), options)
                self._arrays.append(_Array(name, packed, codec.write_codes, (length,)))
            elif name.endswith("ids"):
                self._arrays.append(_Array(name, labels.prepare_ids(name, value), codec.write_ids, ()))
        given_labels = {name: value for name, value in given.items() if name.endswith("labels")}
        for name, (rows, classes) in labels.prepare(given_labels, options.get("negative_labels")).items():
            self._arrays.append(_Array(name, rows, codec.write_labels, (classes,)))
        self.bytes = sum(array.rows.nbytes for array in self._arrays)

    def _codes(self, name: str, codes: NDArray[Any], options: StoredArrays) -> tuple[bits.Packed, int]:
        if not codes.size:
            raise InputError(f"{name} is empty: it has the shape {codes.shape}")
        if codes.ndim != 2 and not (options.get("packed") and codes.ndim == 1):
            raise InputError(f"{name} must be items x bits, but has the shape {codes.shape}")
        if options.get("packed"):
            return _already_packed(name, codes.reshape(len(codes), -1), options)
        if options.get("bits") not in (None, codes.shape[1]):
            raise InputError(f"{name} has {codes.shape[1]} bits, not {options.get('bits')}; `bits` is for packed codes")
        packer = bits.CodePacker(name, options.get("threshold"))
        packed = packer.pack(codes)
        self.notes += packer.finish()
        if codes.dtype == np.int8 and codes[:1000].min() < -120 and codes[:1000].max() > 120:
            self.notes.append(f"{name} is read as {codes.shape[1]} signed outputs a row; packed bytes need `packed`")
        return packed, codes.shape[1]

    def fill(self, message: pb.RetrievalArrays) -> None:
        """Everything in one message."""
        for name, rows, write, shape in self._arrays:
            write(getattr(message, name), rows, *shape)

    def parts(self, request_type: Any) -> Iterator[Any]:
        """Messages of a type that has an `arrays` field."""
        for name, rows, write, shape in self._arrays:
            step = max(1, PART_BYTES * len(rows) // max(rows.nbytes, 4 * len(rows)))
            for start in range(0, len(rows), step):
                request = request_type()
                write(getattr(request.arrays, name), rows[start : start + step], *shape)
                yield request

    def commit(self) -> pb.RetrievalCommit:
        return pb.RetrievalCommit(**{f"{array.name.partition('_')[0]}_rows": len(array.rows) for array in self._arrays})


def _already_packed(name: str, codes: NDArray[Any], options: StoredArrays) -> tuple[bits.Packed, int]:
    if options.get("packed") not in ("msb", "lsb"):
        raise InputError(f"packed must be msb (as numpy.packbits) or lsb (as faiss), not {options.get('packed')!r}")
    if options.get("threshold") is not None:
        raise InputError("packed codes take no threshold")
    if codes.dtype.kind == "u" or codes.dtype == np.int8:  # bytes, or wider words
        order: Any = ">" if options.get("packed") == "msb" else "<"
        packed = np.ascontiguousarray(codes, codes.dtype.newbyteorder(order)).view(np.uint8)
    else:  # bytes as text and MATLAB files keep them
        with np.errstate(invalid="ignore"):
            packed = codes.astype(np.uint8)
        if len(wrong := np.argwhere(packed != codes)):
            raise InputError(
                f"{name} has {codes[tuple(wrong[0])]} in row {wrong[0, 0]} (counting from 0): "
                "packed codes are bytes from 0 to 255, or words of an unsigned type"
            )
    most = 8 * packed.shape[1]
    length = (
        most
        if options.get("bits") is None
        else values.whole(f"bits, for the packed {name},", options.get("bits"), most - 7, most)
    )
    return bits.checked_packed(name, packed, length, options.get("packed") == "lsb"), length
