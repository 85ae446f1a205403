"""Box files that are four numbers a line and nothing else, parsed many at a time by pyarrow, off the GIL."""

import os
import re
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scorewire.files.clean_text import has_pyarrow, parse_numbers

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
    if sum(map(len, batch.values())) < _WORTH_PYARROW or not has_pyarrow():
        return dict
    return _parsers(os.getpid()).submit(_parse_joined, list(batch.items())).result


@cache
def _parsers(process_id: int) -> ThreadPoolExecutor:
    """By process, because threads do not survive a fork. One core is left to the caller."""
    return ThreadPoolExecutor(max(1, min((os.process_cpu_count() or 1) - 1, _MOST_PARSERS)), "scorewire-parser")


def _parse_joined(files: list[tuple[int, bytes]]) -> dict[int, Boxes]:
    text = b"".join([data for _, data in files])
    is_line_end = np.frombuffer(text, np.uint8) == ord("\n")
    offsets = list(accumulate((len(data) for _, data in files), initial=0))
    ends = list(accumulate(np.count_nonzero(is_line_end[start:end]) for start, end in pairwise(offsets)))
    # Whole numbers parse faster, and take half the memory. pyarrow would also take 0x10 for one.
    is_whole = not any(mark in text for mark in (b".", b"x", b"X"))
    boxes = parse_numbers(text, 4, range(4), np.int32) if is_whole else None
    boxes = parse_numbers(text, 4, range(4)) if boxes is None else boxes
    if boxes is None or len(boxes) != ends[-1]:  # Halve the batch until the odd files stand alone.
        half = len(files) // 2
        return {**_parse_joined(files[:half]), **_parse_joined(files[half:])} if half else {}
    return {index: boxes[start:end] for (index, _), start, end in zip(files, [0, *ends], ends, strict=False)}
