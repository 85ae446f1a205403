"""A job as an executor sees it."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Any, NamedTuple, Protocol


class Work[Output](NamedTuple):
    """`function(block, shared)` for each block. It has no side effect, and all three can be pickled."""

    function: Callable[[Any, Any], Output]
    blocks: Sequence[Any]
    shared: Any
    seconds: float
    """A rough estimate for all blocks on one thread."""
    shared_bytes: int
    scratch_bytes: int
    """The most that one block in progress holds."""
    output_bytes: int
    """The size of one block's output."""


class Waiting(Protocol):
    """The call that waits for a job."""

    def check(self) -> None: ...

    def aside(self) -> AbstractContextManager[None]: ...
