"""Signs that codes or labels are not what their owner thinks. A sample rules most arrays out before they are read."""

from collections import Counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scorewire_server.metrics.retrieval.arrays import Bytes

_SAMPLE = 64  # also the fewest rows from which a sign means anything
_DOMINANT_SHARE = 0.75  # well above the half that one of two classes may rightly hold


def unlabelled_rows(labels: NDArray[Any]) -> int:
    if labels.ndim == 1:
        return int(np.count_nonzero(labels < 0))
    return int(np.count_nonzero(_rows_equal(labels, np.zeros(labels.shape[1], np.uint8))))


def rows_with_dominant_code(codes: Bytes) -> int:
    """The rows that have the most common code, if that is most of them; otherwise 0."""
    if len(codes) < _SAMPLE:
        return 0
    sample = _sample(codes)
    code, sampled = Counter(map(bytes, sample)).most_common(1)[0]
    if sampled < len(sample) / 3:
        return 0
    rows = int(np.count_nonzero(_rows_equal(codes, np.frombuffer(code, np.uint8))))
    return rows if rows > _DOMINANT_SHARE * len(codes) else 0


def constant_bits(codes: Bytes, bits: int) -> int:
    """The bits that never vary, if that is most of them; otherwise 0."""
    if len(codes) < _SAMPLE:
        return 0
    constant = 0
    for rows in (_sample(codes), codes):
        constant = bits - int(np.bitwise_count(np.bitwise_or.reduce(rows ^ codes[0], axis=0)).sum())
        if constant <= _DOMINANT_SHARE * bits:
            return 0
    return constant


def _sample(rows: Bytes) -> Bytes:
    return rows[:: len(rows) // _SAMPLE]


def _rows_equal(rows: Bytes, row: Bytes) -> NDArray[np.bool_]:
    # Column by column in the widest words that fit: a reduction along short rows is several times slower.
    word = f"u{np.gcd(len(row), 8)}"
    columns = np.ascontiguousarray(rows).view(word).T
    equal = np.ones(len(rows), bool)
    for column, value in zip(columns, row.view(word), strict=True):
        equal &= column == value
        if not equal.any():
            break
    return equal
