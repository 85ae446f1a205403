"""How a ranker hands blocks of work to its caller, who owns the threads and the memory budget."""

import math
import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from scorewire_server.metrics.retrieval.arrays import Integers, aligned


class Batch(NamedTuple):
    """`function(block, shared)` for each block. The fields are those of an executor's `Work`."""

    function: Callable[[Any, Any], Any]
    blocks: Sequence[Any]
    shared: Any
    seconds: float
    shared_bytes: int
    scratch_bytes: int
    output_bytes: int


def _serially(batch: Batch) -> Generator[Any]:
    return (batch.function(block, batch.shared) for block in batch.blocks)


class Runner(NamedTuple):
    run: Callable[[Batch], Generator[Any]] = _serially
    """Gives the blocks' outputs in order. A job may run several batches, one at a time."""
    reserve: Callable[[int], object] = lambda size: None
    """Claims the bytes of arrays that last as long as the job."""
    report: Callable[[int, int], object] = lambda done, queries: None

    def each(self, batch: Batch, take: Callable[[Any], object]) -> None:
        with closing(self.run(batch)) as outputs:
            for output in outputs:
                take(output)

    def all(self, batch: Batch) -> list[Any]:
        with closing(self.run(batch)) as outputs:
            return list(outputs)


class Workspace:
    """Scratch arrays that each thread reuses from block to block, since fresh memory costs a page fault every 4 KiB.

    They are freed with the job, and do not travel with it.
    """

    def __init__(self) -> None:
        self._buffers: dict[tuple[int, str], Integers] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Workspace, ()

    def array(self, name: str, dtype: DTypeLike, *shape: int) -> NDArray[Any]:
        """It starts at a cache line, holds anything, and is good until this thread asks for the same name."""
        key, size = (threading.get_ident(), name), math.prod(shape)
        words = -(-size * np.dtype(dtype).itemsize // 8)
        if key not in self._buffers or len(self._buffers[key]) < words:
            self._buffers[key] = aligned(words + words // 8)  # blocks differ a little in size
        return self._buffers[key].view(dtype)[:size].reshape(shape)


def even_ranges(size: int, longest: int) -> list[range]:
    """The fewest ranges of about equal length that cover 0 to `size`."""
    count = -(-size // max(longest, 1))
    return [range(size * part // count, size * (part + 1) // count) for part in range(count)]


def ranges_by_weight(weights: Integers, heaviest: float, longest: int) -> Iterator[range]:
    """Ranges of about equal length that cover the weights. Only one of a single entry may be too heavy."""
    for part in even_ranges(len(weights), longest):
        pending = [part]
        while pending:
            part = pending.pop()
            weight = int(weights[part.start : part.stop].sum())
            if weight <= heaviest or len(part) == 1:
                yield part
            else:
                pieces = even_ranges(len(part), int(len(part) * heaviest / weight))
                pending += [part[piece.start : piece.stop] for piece in reversed(pieces)]


def numbers(part: range) -> Integers:
    return np.arange(part.start, part.stop)
