"""How many calls are open, and whose. Only the event loop uses it."""

import asyncio
from collections import deque

from scorewire_server.errors import LimitExceeded
from scorewire_server.serving.account import PATIENCE_SECONDS, Account

_FOR_ADMINISTRATORS = 8
_WAITING_ROOM = 1024


class Places:
    """A member may hold as many places as are still free: one alone gets half, and the next gets half of the rest.

    Administrators may take them all, and the first few of each lie beyond the limit. The waiting room is shared alike.
    """

    _WHAT = "open calls"

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self.count = 0
        self._open: dict[str, set[Account]] = {}
        self._waiting: dict[str, deque[tuple[Account, asyncio.Event]]] = {}

    async def take(self, account: Account) -> None:
        if account.party not in self._waiting and self._has_room(account):
            return self._seat(account)
        own = len(self._waiting.get(account.party, ()))
        if own >= _WAITING_ROOM - sum(map(len, self._waiting.values())):
            raise self._full("too many are waiting already: try again later")
        entry = account, asyncio.Event()
        self._waiting.setdefault(account.party, deque()).append(entry)
        try:
            await entry[1].wait()
        finally:
            if not entry[1].is_set():
                self._leave_queue(entry)
        return None

    def give_back(self, account: Account) -> None:
        if account not in self._open.get(account.party, ()):
            return
        self._open[account.party].remove(account)
        self.count -= 1
        if not self._open[account.party]:
            del self._open[account.party]
        while ready := [queue[0] for queue in self._waiting.values() if self._has_room(queue[0][0])]:
            entry = min(ready, key=lambda each: self._held(each[0]))
            self._leave_queue(entry)
            self._seat(entry[0])
            entry[1].set()

    def patrol(self) -> None:
        """Refuse the calls that would wait for ever."""
        for party, queue in self._waiting.items():
            if party in self._open and all(each.has_rested(PATIENCE_SECONDS) for each in self._open[party]):
                for account, _ in queue:
                    if not account.has_deadline:
                        account.interrupt(self._full("this token's are all idle streams: finish or close some"))

    def _has_room(self, account: Account) -> bool:
        free = self._limit - self.count
        if account.is_admin:
            return free > 0 or self._held(account) < min(_FOR_ADMINISTRATORS, self._limit)
        return self._held(account) < free

    def _held(self, account: Account) -> int:
        return len(self._open.get(account.party, ()))

    def _seat(self, account: Account) -> None:
        self._open.setdefault(account.party, set()).add(account)
        self.count += 1

    def _leave_queue(self, entry: tuple[Account, asyncio.Event]) -> None:
        queue = self._waiting.pop(entry[0].party)
        queue.remove(entry)
        if queue:
            self._waiting[entry[0].party] = queue  # now last, so that tokens with equal holdings take turns

    def _full(self, reason: str) -> LimitExceeded:
        return LimitExceeded(
            f"the token has its share of the server's limit of {self._limit} {self._WHAT}, and {reason}"
        )


class StreamPlaces(Places):
    """Each stream's inbox takes memory, so the tokens that have streams get equal shares of a limited number."""

    _WHAT = "open streams, which follows from its memory"

    def _has_room(self, account: Account) -> bool:
        """A token may pass the limit while another has more than its share, since the budget can take that back."""
        share = max(1, self._limit // len({account.party, *self._open}))
        is_lent = any(len(each) > share for each in self._open.values())
        return self._held(account) < share and (self.count < self._limit or is_lent or account.is_admin)
