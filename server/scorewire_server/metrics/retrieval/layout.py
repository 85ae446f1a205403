"""Codes and labels, rearranged so that the kernel handles 512 gallery items at a time."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from scorewire_server.metrics.retrieval import lanes, stripes
from scorewire_server.metrics.retrieval.jit import kernel
from scorewire_server.metrics.retrieval.lanes import LANES
from scorewire_server.metrics.retrieval.stripes import BLOCKS

Bytes = NDArray[np.uint8]
Words = NDArray[np.uint16]
Integers = NDArray[np.int64]

_SAMPLED_ONE_IN = 32
_MOST_SAMPLED = 1 << 18


class Gallery(NamedTuple):
    size: int
    bits: int
    planes: Integers
    """Stripes x planes x blocks. A stripe of 512 items has a plane for each bit of their codes, padded to 16; an empty
    plane; and the digits of each code's unset bits plus one. The last stripe is padded."""
    digits: int
    columns: Integers
    """Label bits x blocks: for each class, or each bit of a class id, the mask of the items that have it."""
    multi_hot: bool
    sample: Integers
    """The planes of items drawn at random, from which a cut-off's distance is guessed."""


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
    query_words = _words(query_codes)
    width = 16 * query_words.shape[1]
    digits = max(stripes.FEWEST_DIGITS, (width + width // 2 + 2).bit_length())  # for any total or limit
    planes, sample = (_planes(codes, width, digits) for codes in (gallery_codes, _sample(gallery_codes)))
    columns = np.empty((label_bits, len(planes) * BLOCKS), np.int64)
    _slice_bits(_frozen(gallery_labels), label_bits, 0, columns.ravel(), BLOCKS, columns.shape[1], len(planes))
    gallery = Gallery(len(gallery_codes), bits, planes, digits, columns, multi_hot, sample)
    return Queries(0, query_words, _words(query_labels)), gallery


def _sample(codes: Bytes) -> Bytes:
    size = round(min(len(codes) // _SAMPLED_ONE_IN, _MOST_SAMPLED) / stripes.ITEMS) * stripes.ITEMS
    return codes.take(np.random.default_rng(0).integers(len(codes), size=size), axis=0) if size else codes[:0]


def _id_bytes(ids: NDArray[np.int32], unlabelled: int, bits: int) -> Bytes:
    """Ids from 2 up, as little-endian bytes. Each side's unlabelled rows get an id that the other side never has."""
    shifted = np.where(ids < 0, unlabelled, ids).astype("<u2" if bits <= 16 else "<u4")
    shifted += 2
    return shifted.view(np.uint8).reshape(len(ids), -1)


def _words(rows: Bytes) -> Words:
    padded = np.zeros((len(rows), rows.shape[1] + rows.shape[1] % 2), np.uint8)
    padded[:, : rows.shape[1]] = rows
    return padded.view(np.uint16)


def _planes(codes: Bytes, width: int, digits: int) -> Integers:
    shape = (-(-len(codes) // stripes.ITEMS), width + 1 + digits, BLOCKS)
    size = math.prod(shape)
    # A vector load that straddles two cache lines costs double.
    buffer = np.zeros(size + 8, np.int64)
    skip = -buffer.ctypes.data % 64 // 8
    planes = buffer[skip : skip + size]
    _slice_bits(_frozen(codes), width, digits, planes, shape[1] * BLOCKS, BLOCKS, shape[0])
    return planes.reshape(shape)


def _frozen(rows: Bytes) -> Bytes:
    """So that one compiled signature serves every caller."""
    frozen = np.ascontiguousarray(rows).view()
    frozen.flags.writeable = False
    return frozen


@kernel
def _slice_bits(
    rows: Bytes, width: int, digits: int, out: Integers, stripe_step: int, plane_step: int, stripe_count: int
) -> None:
    """Write a plane for each of `width` bits; then skip one, and write the digits of the unset bits plus one."""
    words = np.zeros(LANES, np.uint16)
    for block in range(stripe_count * BLOCKS):
        part, start = rows[block * LANES : (block + 1) * LANES], block // BLOCKS * stripe_step + block % BLOCKS
        unset = lanes.full(1)
        for byte in range(0, (width + 7) >> 3, 2):
            if byte + 1 < rows.shape[1]:
                for lane in range(len(part)):
                    words[lane] = part[lane, byte] | part[lane, byte + 1] << 8
            else:
                for lane in range(len(part)):
                    words[lane] = part[lane, byte]
            loaded = lanes.load(words, 0)
            unset = lanes.add_unset_bits(unset, loaded)
            for bit in range(8 * byte, min(8 * byte + 16, width)):
                out[start + bit * plane_step] = lanes.having_bits(loaded, 1 << (bit & 15))
        for digit in range(digits):
            out[start + (width + 1 + digit) * plane_step] = lanes.having_bits(unset, 1 << digit)
