"""The memory that calls claim before they use it, and the order in which they get it when there is too little.

A job claims its memory bit by bit, so jobs that all grew together could fill the budget with none able to finish.
Hence each token has one leading call, its largest active one, which may grow to the whole budget, while its other
calls together stay within half of the token's share. Where the leaders of several tokens still block each other, the
largest goes on and others give way. A token that holds more than its share has only borrowed the rest.

gRPC takes in a whole message for any stream that waits for one, and tells its size only afterwards. So a stream also
claims an inbox, as large as the largest message, which it keeps while it is open unless it has to wait for memory.
"""

import threading
import time
from collections import defaultdict
from concurrent.futures import Future
from dataclasses import dataclass, field

from scorewire_server.errors import GaveWay, LimitExceeded
from scorewire_server.serving.account import LOAN_SECONDS, PATIENCE_SECONDS, Account, promise

_TRIFLE_BYTES = 32 << 10  # what any open call may hold, however full the server is
_IDLE_SECONDS = 1


@dataclass(eq=False)
class _Claim:
    account: Account
    size: int
    is_inbox: bool
    since: float = field(default_factory=time.monotonic)
    granted: Future[None] = field(default_factory=promise)


@dataclass
class _Party:
    accounts: list[Account] = field(default_factory=list)
    held: int = 0
    inboxes: int = 0
    in_small_calls: int = 0
    in_ended_calls: int = 0
    leader: Account | None = None


class MemoryBudget:
    def __init__(self, limit: int) -> None:
        self.limit, self.used, self._small_bytes = limit, 0, limit // 64
        self._lock = threading.Lock()
        self._accounts: dict[Account, None] = {}  # oldest first
        self._claims: dict[Account, _Claim] = {}

    def claim(self, account: Account, size: int, is_inbox: bool = False) -> Future[None] | None:
        """Claim `size` more bytes. Returns None if they are granted at once, and otherwise what to wait for."""
        if account.held + size > self.limit:
            raise LimitExceeded(
                f"the job needs at least {((account.held + size) >> 20) + 1:,} MiB, which is above the server's memory "
                f"limit of {self.limit >> 20:,} MiB: make the job smaller, or ask for a server with more"
            )
        with self._lock:
            self._accounts[account] = None
            if account.held + size <= _TRIFLE_BYTES or (self.used + size <= self.limit // 2 and not self._claims):
                self._add(account, size, is_inbox)
                return None
            claim = self._claims[account] = _Claim(account, size, is_inbox)
            self._grant()
            if account in self._claims and not is_inbox:  # while it waits it reads nothing
                self._add(account, account.unparsed - account.inbox, is_inbox=True)
            self._share_out()
            return claim.granted if account in self._claims or claim.granted.exception() else None

    def set(self, account: Account, held: int) -> None:
        """State what a call holds for its work, without waiting: it has given memory back, or has it already."""
        with self._lock:
            self._accounts[account] = None
            self._add(account, held - account.held, is_inbox=False)
            self._share_out()

    def withdraw(self, account: Account) -> None:
        """Fail a call's waiting claim, since the call has ended."""
        with self._lock:
            if claim := self._claims.pop(account, None):
                claim.granted.set_exception(GaveWay())

    def close(self, account: Account) -> None:
        with self._lock:
            self._add(account, -account.held, is_inbox=False)
            self._add(account, -account.inbox, is_inbox=True)
            self._accounts.pop(account, None)
            self._claims.pop(account, None)
            self._share_out()

    def patrol(self) -> None:
        """Act on what changes with time alone: which streams are idle, and how long claims have waited."""
        with self._lock:
            self._share_out()
            if self._claims:
                parties = self._parties()
                for claim in list(self._claims.values()):
                    if parties[claim.account.party].leader is claim.account:
                        self._relieve(claim, parties)

    def _add(self, account: Account, size: int, is_inbox: bool) -> None:
        if is_inbox:
            account.inbox += size
        else:
            account.held += size
            if account.held > account.mark + self._small_bytes // 8:
                account.mark, account.grown = account.held, time.monotonic()
        self.used += size

    def _parties(self) -> dict[str, _Party]:
        parties: dict[str, _Party] = defaultdict(_Party)
        for account in self._accounts:
            party = parties[account.party]
            party.accounts.append(account)
            party.held += account.held
            party.inboxes += account.inbox
            party.in_small_calls += account.held if account.held <= self._small_bytes else 0
            party.in_ended_calls += account.held if account.has_ended else 0
            can_work = account.held or account in self._claims
            is_active = not (account.has_ended or account.is_queued or account.is_standing())
            if can_work and is_active and (not party.leader or account.held > party.leader.held):
                party.leader = account
        return parties

    def _share_out(self) -> None:
        if self._claims:
            self._break_deadlock(*self._grant())

    def _grant(self) -> tuple[list[_Claim], dict[str, _Party]]:
        """Grant the claims that can be. Returns those of leaders which wait for memory itself, not for their turn."""
        parties = self._parties()
        share = self.limit // len(parties)
        standing = sum(account.total for account in self._accounts if account.is_standing())
        # Small calls have room of their own, or a flow of them could keep a large one waiting for ever.
        ceiling = self.limit + min(sum(party.in_small_calls for party in parties.values()), 4 * self._small_bytes)

        def priority(claim: _Claim) -> tuple[bool, int, float]:
            party = parties[claim.account.party]
            is_under_way = party.leader is claim.account and claim.account.held > self._small_bytes
            return not is_under_way, party.held + party.inboxes, claim.since

        is_promised = False  # to an earlier leader, which others must not keep overtaking
        leaders = []
        for claim in sorted(self._claims.values(), key=priority):
            account, party = claim.account, parties[claim.account.party]
            if party.in_ended_calls > self.limit // 8:  # answers that it does not read cannot be taken back
                continue
            if self._is_small(claim, party):
                party.in_small_calls += claim.size
            elif self.used + claim.size > ceiling or not self._may_grow(claim, party, share, is_promised):
                if party.leader is account and (account.held > self._small_bytes or not is_promised):
                    leaders.append(claim)
                    is_promised |= standing + account.total + claim.size <= self.limit
                continue
            if claim.is_inbox:
                party.inboxes += claim.size
            else:
                party.held += claim.size
            self._add(account, claim.size, claim.is_inbox)
            self._claims.pop(account).granted.set_result(None)
        return leaders, parties

    def _is_small(self, claim: _Claim, party: _Party) -> bool:
        """Small calls pass the queue, into a little room beyond the limit, the last of which is for administrators."""
        spare = self._small_bytes * (6 if claim.account.is_admin else 4)
        return (
            claim.account.held + claim.size <= self._small_bytes
            and party.in_small_calls + claim.size <= 2 * self._small_bytes
            and self.used + claim.size <= self.limit + spare
            and not (claim.is_inbox and party.inboxes)
        )

    def _may_grow(self, claim: _Claim, party: _Party, share: int, is_promised: bool) -> bool:
        if party.leader is claim.account:
            return not is_promised or claim.account.held > self._small_bytes
        others = party.held - (party.leader.held if party.leader else 0)
        return not is_promised and (claim.is_inbox or others + claim.size <= share // 2)

    def _break_deadlock(self, leaders: list[_Claim], parties: dict[str, _Party]) -> None:
        """If no waiting leader could go on even once every other call had finished, make room for the largest."""
        stuck = [
            account
            for account in reversed(self._accounts)  # the youngest gives way first
            if parties[account.party].leader in self._claims
            and account.total
            and not account.has_ended
            and (account in self._claims or account.is_queued)
        ]
        free = self.limit - sum(account.total for account in stuck)
        if not leaders or any(leader.size <= free for leader in leaders):
            return
        chosen = max(leaders, key=lambda leader: leader.account.held)
        for account in sorted(stuck, key=lambda each: each.held <= _TRIFLE_BYTES):
            if free < chosen.size and account is not chosen.account:
                free += account.total
                if account in self._claims:
                    self._claims.pop(account).granted.set_exception(GaveWay())
                else:
                    account.interrupt(GaveWay())

    def _relieve(self, claim: _Claim, parties: dict[str, _Party]) -> None:
        """Help a leader that waits for streams which are themselves waiting for their clients."""
        if time.monotonic() - claim.since < LOAN_SECONDS:
            return
        own, share = parties[claim.account.party], self.limit // len(parties)
        rest = 0 if own.held + own.inboxes + claim.size <= share else LOAN_SECONDS
        leaving = sum(each.total for each in self._accounts if each.has_ended and not each.has_rested(_IDLE_SECONDS))
        missing = self.used - leaving + claim.size - self.limit
        for party in parties.values():
            kept = sum(account.total for account in party.accounts if not account.has_ended)
            for account in sorted(party.accounts, key=lambda each: -each.total):
                is_resting = account.has_rested(rest) and not account.has_ended
                if party is not own and missing > 0 and kept > share and is_resting:
                    account.interrupt(GaveWay())
                    kept, missing = kept - account.total, missing - account.total
        # Streams that have just been told to give way count as ended, and so do not lead to a refusal.
        idle = sum(each.total for each in self._accounts if each.has_rested(PATIENCE_SECONDS) and not each.has_ended)
        if idle + claim.account.total + claim.size > self.limit and not claim.account.has_deadline:
            self._claims.pop(claim.account).granted.set_exception(
                LimitExceeded(
                    f"idle streams hold {idle >> 20:,} of the server's memory limit of {self.limit >> 20:,} MiB, "
                    "which leaves too little for the job: finish or close some, or give the call a timeout to wait"
                )
            )
