"""Watches the memory that the process really holds, for the part that no call can claim beforehand.

gRPC tells a message's size only once all of it has come. A read claims the size that it expects, but it cannot keep
that claim for as long as a stream may be idle, and a client may send more than was expected. So claims of quiet reads
lapse, and if too much then arrives at once, the readers of the token that has the most are told to try again.
"""

import asyncio
import ctypes
import gc
import platform
import time
from collections import Counter
from collections.abc import Collection

import psutil

from scorewire_server.errors import GaveWay
from scorewire_server.serving.budget import MemoryBudget
from scorewire_server.serving.exchange import Exchange

_LOOK_SECONDS = 0.01
_QUIET_SECONDS, _LONGEST_CLAIM_SECONDS = 0.25, 5
_TRIM_SECONDS = 1
_SLACK_BYTES = 32 << 20
_DANGER = 1.15  # of the budget; the rest, up to 1.5, is for what arrives before the readers have stopped
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8

_glibc = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def tame_allocator() -> None:
    """Left alone, glibc keeps freed blocks of up to 32 MiB, in a separate heap for each of many threads.

    And Python would search all of a large job's objects for cycles again and again, holding its lock for up to a second
    each time. The watchdog starts such a search when there is memory to gain.
    """
    gc.set_threshold(*gc.get_threshold()[:2], 2**31 - 1)
    if _glibc:
        _glibc.mallopt(_M_ARENA_MAX, 2)
        _glibc.mallopt(_M_MMAP_THRESHOLD, 4 << 20)  # parts of streams are smaller, and reuse their memory
        _glibc.mallopt(_M_TRIM_THRESHOLD, 16 << 20)


class Watchdog:
    def __init__(self, budget: MemoryBudget, exchanges: Collection[Exchange]) -> None:
        self._budget, self._exchanges = budget, exchanges
        self._process = psutil.Process()
        self._has_calls = asyncio.Event()
        self._idle_bytes = self._lowest = 0
        self._trimmed = 0.0

    def wake(self) -> None:
        self._has_calls.set()

    async def watch(self) -> None:
        self._idle_bytes = self._used()
        while True:
            await self._has_calls.wait()
            await asyncio.sleep(_LOOK_SECONDS)
            self.look()
            if not self._exchanges:
                self._has_calls.clear()
                if self._used() > _SLACK_BYTES:
                    # What is left then is there to stay, such as a compiler that was loaded late.
                    self._idle_bytes += max(0, self._cleaned(with_cycles=True) - _SLACK_BYTES // 2)

    def _cleaned(self, with_cycles: bool) -> int:
        if with_cycles:
            gc.collect()
        if _glibc:
            _glibc.malloc_trim(0)
        self._trimmed = time.monotonic()
        return self._used()

    def _used(self) -> int:
        memory = self._process.memory_info()
        return memory.rss - getattr(memory, "shared", 0) - self._idle_bytes

    def look(self) -> None:
        budget, used = self._budget, self._used()
        self._lowest = min(self._lowest, used)
        # Growth since the last stop shows that readers are the cause, and not something that stopping them cannot cure.
        allowed = min(_DANGER * budget.limit, budget.used + budget.inbound + budget.limit // 3)
        danger = max(allowed, self._lowest + budget.limit // 16)
        is_unexplained = used > budget.used + budget.inbound_limit
        if used > danger or (is_unexplained and time.monotonic() - self._trimmed > _TRIM_SECONDS):
            used = self._cleaned(with_cycles=False)
        readers = [each.account for each in self._exchanges if each.account.is_reading and not each.account.has_ended]
        if used > danger:
            self._lowest = used
            asyncio.get_running_loop().call_later(_LOOK_SECONDS, self._cleaned, True)  # once the readers have stopped
            for party, _ in Counter(account.party for account in readers).most_common(1):
                for account in readers:
                    if account.party == party:
                        account.interrupt(GaveWay())
        for account in readers:
            if account.inbound and account.has_rested(_LONGEST_CLAIM_SECONDS if is_unexplained else _QUIET_SECONDS):
                budget.set(account, inbound=0)
