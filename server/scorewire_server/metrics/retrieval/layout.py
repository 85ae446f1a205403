"""Codes and labels, rearranged so that the kernel handles 64 gallery items at a time."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from scorewire_server.metrics.retrieval import lanes
from scorewire_server.metrics.retrieval.jit import kernel
from scorewire_server.metrics.retrieval.lanes import LANES

Bytes = NDArray[np.uint8]
Words = NDArray[np.uint16]
Integers = NDArray[np.int64]

_SAMPLED_ONE_IN = 32
_MOST_SAMPLED = 1 << 18


class Gallery(NamedTuple):
    size: int
    bits: int
    planes: Words
    """Blocks x words x 64: each 16-bit word of the codes of 64 items, side by side. The last block is padded."""
    columns: NDArray[np.int64]
    """Label bits x blocks: for each class, or each bit of a class id, the mask of the items that have it."""
    multi_hot: bool
    sample: Words
    """The planes of whole blocks of items drawn at random, from which a cut-off's distance is guessed."""


class Queries(NamedTuple):
    first_row: int
    codes: Words
    labels: Words

    def split(self, rows: int) -> list["Queries"]:
        starts = range(0, len(self.codes), rows)
        return [Queries(self.first_row + at, self.codes[at : at + rows], self.labels[at : at + rows]) for at in starts]


def arrange(
    query_codes: Bytes, gallery_codes: Bytes, bits: int, query_labels: NDArray[Any], gallery_labels: NDArray[Any]
) -> tuple[Queries, Gallery]:
    """Codes are packed rows. Labels are packed multi-hot rows, or class ids in which a negative id means none."""
    multi_hot = gallery_labels.ndim == 2
    if multi_hot:
        label_bits = 8 * gallery_labels.shape[1]
    else:
        label_bits = (max(int(query_labels.max()), int(gallery_labels.max()), 0) + 2).bit_length()
        query_labels = _id_bytes(query_labels, unlabelled=-1, bits=label_bits)
        gallery_labels = _id_bytes(gallery_labels, unlabelled=-2, bits=label_bits)
    planes = _planes(gallery_codes)
    columns = np.empty((label_bits, len(planes)), np.int64)
    _fill_columns(_planes(gallery_labels), columns)
    gallery = Gallery(len(gallery_codes), bits, planes, columns, multi_hot, _sample(gallery_codes, planes))
    return Queries(0, _words(query_codes), _words(query_labels)), gallery


def _sample(codes: Bytes, planes: Words) -> Words:
    size = min(len(codes) // _SAMPLED_ONE_IN, _MOST_SAMPLED) // LANES * LANES
    if not size:
        return planes[:0]
    return _planes(codes.take(np.random.default_rng(0).integers(len(codes), size=size), axis=0))


def _id_bytes(ids: NDArray[np.int32], unlabelled: int, bits: int) -> Bytes:
    """Ids from 2 up, as little-endian bytes. Each side's unlabelled rows get an id that the other side never has."""
    shifted = np.where(ids < 0, unlabelled, ids).astype("<u2" if bits <= 16 else "<u4")
    shifted += 2
    return shifted.view(np.uint8).reshape(len(ids), -1)


def _words(rows: Bytes) -> Words:
    padded = np.zeros((len(rows), rows.shape[1] + rows.shape[1] % 2), np.uint8)
    padded[:, : rows.shape[1]] = rows
    return padded.view(np.uint16)


def _planes(rows: Bytes) -> Words:
    shape = (-(-len(rows) // LANES), -(-rows.shape[1] // 2), LANES)
    size = shape[0] * shape[1] * LANES
    # A vector load that straddles two cache lines costs double.
    buffer = np.zeros(size + 32, np.uint16)
    skip = -buffer.ctypes.data % 64 // 2
    planes = buffer[skip : skip + size].reshape(shape)
    source = np.ascontiguousarray(rows).view()
    source.flags.writeable = False  # so that one compiled signature serves every caller
    _fill_planes(source, planes)
    return planes


@kernel
def _fill_planes(rows: Bytes, planes: Words) -> None:
    width = rows.shape[1]
    for row in range(len(rows)):
        block, lane = row >> 6, row & 63
        for word in range(width >> 1):
            planes[block, word, lane] = rows[row, 2 * word] | rows[row, 2 * word + 1] << 8
        if width & 1:
            planes[block, width >> 1, lane] = rows[row, width - 1]


@kernel
def _fill_columns(planes: Words, columns: NDArray[np.int64]) -> None:
    for block in range(len(planes)):
        for bit in range(len(columns)):
            words = lanes.load(planes, (block * planes.shape[1] + (bit >> 4)) * LANES)
            columns[bit, block] = lanes.having_bits(words, 1 << (bit & 15))
