"""Box files that are four numbers a line and nothing else, parsed many at a time by pyarrow, off the GIL."""

from __future__ import annotations

import os
import re
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import accumulate
from typing import Any, Callable

import numpy as np
from numpy.typing import NDArray

Boxes = NDArray[Any]
"""Frames x 4: float64, or int32 for many files of whole numbers."""

_WORTH_PYARROW = 400_000  # Fewer bytes are parsed before pyarrow is imported.
_MOST_PARSERS = 4
_TO_COMMAS = bytes.maketrans(b"\t ", b",,")
_CLEAN_START = re.compile(rb"(?!0,1,2,3\s)( *[-+.0-9eNan]+,){3} *[-+.0-9eNan]+\r?\n")


def with_commas(data: bytes) -> bytes | None:
    """The text as `start_parsing` takes it, or None unless its first line is four numbers."""
    if b"," not in data[:100]:
        data = data.translate(_TO_COMMAS)
    if not data.endswith(b"\n") or data.endswith((b"\n\n", b"\n\r\n")):
        data = data.rstrip() + b"\n"
    return data if _CLEAN_START.match(data) else None


def start_parsing(batch: dict[int, bytes]) -> Callable[[], dict[int, Boxes]]:
    """Returns a function that waits for the boxes of those files that are clean to the end."""
    if sum(map(len, batch.values())) < _WORTH_PYARROW:
        return dict
    try:
        import pyarrow.csv
    except ImportError:
        return dict
    return _parsers(os.getpid()).submit(_parse_joined, list(batch.items()), pyarrow).result


@cache
def _parsers(process_id: int) -> ThreadPoolExecutor:
    """By process, because threads do not survive a fork. One core is left to the caller."""
    return ThreadPoolExecutor(max(1, min((os.cpu_count() or 1) - 1, _MOST_PARSERS)), "scorewire-parser")


def _parse_joined(files: list[tuple[int, bytes]], pyarrow: Any) -> dict[int, Boxes]:
    text = b"".join([data for _, data in files])
    is_line_end = np.frombuffer(text, np.uint8) == ord("\n")
    offsets = list(accumulate((len(data) for _, data in files), initial=0))
    ends = list(accumulate(np.count_nonzero(is_line_end[start:end]) for start, end in zip(offsets, offsets[1:])))
    # Whole numbers parse faster, and take half the memory. pyarrow would also take 0x10 for one.
    is_whole = not any(mark in text for mark in (b".", b"x", b"X"))
    table = _parse_as(text, np.int32, pyarrow) if is_whole else None
    number_type = np.float64 if table is None else np.int32
    table = _parse_as(text, np.float64, pyarrow) if table is None else table
    if table is None or table.num_rows != ends[-1]:  # Halve the batch until the odd files stand alone.
        half = len(files) // 2
        return {**_parse_joined(files[:half], pyarrow), **_parse_joined(files[half:], pyarrow)} if half else {}
    boxes, start = np.empty((table.num_rows, 4), number_type), 0
    for block in table.to_batches():
        for axis, column in enumerate(block.columns):  # From the buffer, because to_numpy imports pandas.
            values = np.frombuffer(column.buffers()[1], number_type, len(column), boxes.itemsize * column.offset)
            boxes[start : start + len(column), axis] = values
        start += block.num_rows
    return {index: boxes[start:end] for (index, _), start, end in zip(files, [0, *ends], ends)}


def _parse_as(text: bytes, number_type: Any, pyarrow: Any) -> Any:
    try:
        return pyarrow.csv.read_csv(
            pyarrow.BufferReader(text),
            pyarrow.csv.ReadOptions(column_names=list("xywh"), use_threads=False),
            pyarrow.csv.ParseOptions(quote_char=False, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys("xywh", pyarrow.from_numpy_dtype(number_type)), null_values=[]
            ),
            pyarrow.system_memory_pool(),
        )
    except pyarrow.ArrowInvalid:
        return None
