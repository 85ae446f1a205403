"""Makes the memory that calls have given back leave the process too."""

import asyncio
import ctypes
import gc
import platform
from collections.abc import Callable

import psutil

_LOOK_SECONDS = 0.02
_SLACK_BYTES = 32 << 20
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8

_glibc = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def tame() -> None:
    """Left alone, glibc keeps freed blocks of up to 32 MiB, in a separate heap for each of many threads.

    And Python would search all of a large job's objects for cycles again and again, holding its lock for up to a second
    each time. The trimmer starts such a search when there is memory to gain.
    """
    gc.set_threshold(*gc.get_threshold()[:2], 2**31 - 1)
    if _glibc:
        _glibc.mallopt(_M_ARENA_MAX, 2)
        _glibc.mallopt(_M_MMAP_THRESHOLD, 4 << 20)  # parts of streams are smaller, and reuse their memory
        _glibc.mallopt(_M_TRIM_THRESHOLD, 16 << 20)


class Trimmer:
    """Cleans up whenever the process has grown by more than its calls have claimed."""

    def __init__(self, budget_bytes: int, claimed_bytes: Callable[[], int], has_calls: Callable[[], bool]) -> None:
        self._budget_bytes, self._claimed_bytes, self._has_calls = budget_bytes, claimed_bytes, has_calls
        self._process = psutil.Process()
        self._awake = asyncio.Event()
        self._idle_bytes = 0
        self._stubborn_bytes = 0  # what the last cleaning could not free, and another would not either

    def wake(self) -> None:
        self._awake.set()

    async def watch(self) -> None:
        self._idle_bytes = self._growth()
        while True:
            await self._awake.wait()
            await asyncio.sleep(_LOOK_SECONDS)
            if self._has_calls():
                self._look()
                continue
            self._awake.clear()
            if self._growth() > _SLACK_BYTES:
                # What is left then is there to stay, such as a compiler that was loaded late.
                self._idle_bytes += max(0, self._cleaned(with_cycles=True) - _SLACK_BYTES // 2)

    def _look(self) -> None:
        growth = self._growth()
        unclaimed = max(0, growth - self._claimed_bytes())
        self._stubborn_bytes = min(self._stubborn_bytes, unclaimed)
        if unclaimed > self._stubborn_bytes + _SLACK_BYTES:
            left = self._cleaned(with_cycles=growth > self._budget_bytes)
            self._stubborn_bytes = max(0, left - self._claimed_bytes())

    def after_large_message(self) -> None:
        """gRPC leaves two freed copies of it on the heap, and the next may be ahead of the trimmer's own turn."""
        if self._growth() > self._budget_bytes // 2:
            self._cleaned(with_cycles=False)

    def _cleaned(self, with_cycles: bool) -> int:
        if with_cycles:
            gc.collect()
        if _glibc:
            _glibc.malloc_trim(0)
        return self._growth()

    def _growth(self) -> int:
        memory = self._process.memory_info()
        return memory.rss - getattr(memory, "shared", 0) - self._idle_bytes
