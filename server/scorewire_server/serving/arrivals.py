"""Memory for the requests of unary calls, from before they are read until they are parsed.

It lies beside the budget, so that a full server can still hear a small call.
"""

import threading
import time
from collections import Counter
from concurrent.futures import Future
from typing import NamedTuple

from scorewire_server.errors import GaveWay
from scorewire_server.serving.account import LOAN_SECONDS, PATIENCE_SECONDS, Account, promise


class _Claim(NamedTuple):
    size: int
    since: float
    granted: Future[None]


class Arrivals:
    """A token may hold as much as is still free. Administrators have room for one more message."""

    def __init__(self, budget_bytes: int, message_bytes: int) -> None:
        self._limit, self._message_bytes = max(budget_bytes // 8, 3 * message_bytes), message_bytes
        self.used = 0
        self._lock = threading.Lock()
        self._sizes: dict[Account, int] = {}
        self._by_party: Counter[str] = Counter()
        self._claims: dict[Account, _Claim] = {}  # oldest first

    def claim(self, account: Account, size: int) -> Future[None] | None:
        """Returns None if there is room at once, and otherwise what to wait for."""
        with self._lock:
            claim = self._claims[account] = _Claim(size, time.monotonic(), promise())
            self._share_out()
            return claim.granted if account in self._claims else None

    def set(self, account: Account, size: int) -> None:
        """State the size of a request that has come, or 0 once it is counted elsewhere or its call has ended."""
        with self._lock:
            self._claims.pop(account, None)
            self._set(account, size)
            self._share_out()

    def patrol(self) -> None:
        """End a call that keeps others waiting because its own request does not come."""
        with self._lock:
            now = time.monotonic()
            waiting = {each.party for each, claim in self._claims.items() if now - claim.since > LOAN_SECONDS}
            is_shut_out = any(not self._by_party[party] for party in waiting)
            silent = [
                each
                for each in self._sizes
                if (is_shut_out or each.party in waiting)
                and each.has_rested(LOAN_SECONDS if is_shut_out else PATIENCE_SECONDS)
                and not each.has_ended
            ]
            if silent:
                max(silent, key=lambda each: self._by_party[each.party]).interrupt(GaveWay())

    def _set(self, account: Account, size: int) -> None:
        change = size - self._sizes.pop(account, 0)
        self.used += change
        self._by_party += Counter({account.party: change})  # which also drops what is now 0
        if size:
            self._sizes[account] = size

    def _share_out(self) -> None:
        is_behind = set()  # a token's requests are read in order
        for account in sorted(self._claims, key=lambda each: self._by_party[each.party]):
            size, own, free = self._claims[account].size, self._by_party[account.party], self._limit - self.used
            spare = self._message_bytes if account.is_admin and not own else 0
            if account.party in is_behind or own + size > free + spare:
                is_behind.add(account.party)
            else:
                self._set(account, size)
                self._claims.pop(account).granted.set_result(None)
