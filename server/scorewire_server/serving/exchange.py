"""One admitted call, whichever transport carries it. The event loop only moves bytes; all work goes to a thread."""

import asyncio
import concurrent.futures
import threading
import time
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, NamedTuple

from scorewire_server.errors import Cancelled, GaveWay, LimitExceeded, ServiceError
from scorewire_server.service.call import Call, Caller
from scorewire_server.service.service import Service
from scorewire_server.serving.account import Account
from scorewire_server.serving.arrivals import Arrivals
from scorewire_server.serving.budget import MemoryBudget
from scorewire_server.serving.plot_workers import PlotWorkers
from scorewire_server.serving.turns import LoopTurns, Turns, Worker

LINGERING_BYTES = 64 << 10
"""A larger message stays counted until its client has read it, since a transport cannot drop what it began to write."""


class Shared(NamedTuple):
    service: Service
    budget: MemoryBudget
    arrivals: Arrivals
    turns: Turns
    threads: ThreadPoolExecutor
    plots: PlotWorkers
    message_bytes: int
    idle_seconds: float


class Exchange:
    def __init__(
        self, shared: Shared, name: str, caller: Caller, authorization: str, party: str, has_deadline: bool
    ) -> None:
        self.name, self.authorization = name, authorization
        self.account = Account(party, caller.is_admin, has_deadline, self.interrupt)
        self.call = Call(caller, self._check, self._report, self._reserve, self._aside)
        self.progress: tuple[int, int] | None = None
        self.interruption: ServiceError | None = None
        self._shared, self._worker, self._loop_turns = shared, Worker(party), LoopTurns()
        self._task, self._loop_thread = asyncio.current_task(), threading.get_ident()
        self._seated_thread: int | None = None
        self._unfinished: list[Future[Any] | asyncio.Future[Any]] = []

    async def receive[T](self, read: Callable[[], Awaitable[T]], size: int | None = None) -> T:
        """Read a unary call's request once there is room for it. Unless its `size` is known, it may be the largest."""
        arrivals, largest = self._shared.arrivals, self._shared.message_bytes
        if waiting := arrivals.claim(self.account, largest if size is None else min(size, largest)):
            await asyncio.wrap_future(waiting)
        data = await self._from_client(read())
        arrivals.set(self.account, len(data) if isinstance(data, bytes | bytearray) else 0)
        return data

    async def receive_part[T](self, read: Callable[[], Awaitable[T]]) -> T:
        """Read a stream's next message into its inbox."""
        account, budget = self.account, self._shared.budget
        missing = min(self._shared.message_bytes, budget.limit // 4) - account.inbox
        if missing and (waiting := budget.claim(account, missing, is_inbox=True)):
            await asyncio.wrap_future(waiting)
        data = await self._from_client(read())
        account.unparsed = min(len(data), account.inbox) if isinstance(data, bytes) else 0
        return data

    async def send(self, write: Awaitable[Any], size: int) -> None:
        """Write `size` bytes."""
        if size > LINGERING_BYTES:
            writing = asyncio.ensure_future(write)
            self.linger(writing)
            write = asyncio.shield(writing)
        await self._from_client(write)

    def linger(self, transfer: asyncio.Future[Any]) -> None:
        """Keep the call's place and memory until a read or write is over, even if the call ends first."""
        self._unfinished = [*(each for each in self._unfinished if not each.done()), transfer]

    async def _from_client[T](self, transfer: Awaitable[T]) -> T:
        self.account.resting_since = time.monotonic()
        try:
            return await transfer
        finally:
            self.account.resting_since = None

    def run[T](self, work: Callable[[], T]) -> asyncio.Future[T]:
        """Do work on a thread, in the call's turns."""

        def in_turn() -> T:
            self._shared.turns.take(self._worker)
            self._seated_thread = threading.get_ident()
            try:
                self._check()
                return work()
            finally:
                self._seated_thread = None
                self._shared.turns.give_back(self._worker)

        running = self._shared.threads.submit(in_turn)
        self._unfinished = [running]
        running.add_done_callback(lambda _: self._forget(running))
        return asyncio.wrap_future(running)

    def _forget(self, finished: Future[Any]) -> None:
        """A future keeps its result, or with its exception every frame of the work."""
        self._unfinished = [each for each in self._unfinished if each is not finished]

    def call_method(self, method: str, request: Any) -> Any:
        """Within `run`: any unary method of the service."""
        if method == "Plot":
            return self._shared.plots.draw(request, self.call, self.account)
        return self._shared.service.unary(method, request, self.call)

    async def unary(
        self,
        method: str,
        data: bytes,
        parse: Callable[[bytes], Any],
        serialise: Callable[[Any], bytes],
        cost: Callable[[bytes], int],
    ) -> bytes:
        """Answer a message from `receive`. `cost` gives the most memory that parsing it can take."""

        def answer() -> bytes:
            size = cost(data)
            while True:
                try:
                    self.claim_message(len(data) + size)
                    return serialise(self.call_method(method, parse(data)))
                except GaveWay:  # with the whole request at hand, it can queue again by itself
                    self._check()
                self._shared.budget.set(self.account, held=0)
                self._shared.arrivals.set(self.account, len(data))

        body = await self.run(answer)
        budget, size = self._shared.budget, 2 * len(body)
        if size > max(self.account.held, 2 * LINGERING_BYTES) and budget.used > budget.limit:
            raise GaveWay
        self.hold(size + len(data))
        return body

    def claim_message(self, size: int) -> None:
        """Within `run`: count the message that was received, at its parsed size, as part of the call's work."""
        self._reserve(size)
        self.account.unparsed = 0
        self._shared.arrivals.set(self.account, 0)

    def hold(self, size: int) -> None:
        """State all that the call holds, without waiting. It is for answers, which exist already."""
        self._shared.budget.set(self.account, held=size)

    def interrupt(self, reason: ServiceError) -> None:
        """End the call with an error. Any thread may call it."""
        if (task := self._task) and not self.account.has_ended:
            self.interruption, self.account.has_ended = reason, True
            if threading.get_ident() == self._loop_thread and task is not asyncio.current_task():
                task.cancel()  # at once, since messages may be pouring in
            else:
                task.get_loop().call_soon_threadsafe(self._cancel)

    def _cancel(self) -> None:
        if self._task:
            self._task.cancel()

    def check_idleness(self) -> None:
        seconds = self._shared.idle_seconds
        if self.account.has_rested(seconds):
            self.interrupt(LimitExceeded(f"the stream was idle for the server's limit of {seconds:g} s"))

    def end(self, free: Callable[[], None]) -> None:
        """Call `free` on the event loop once the call's thread has noticed the end, and its last transfer is over."""
        self.account.has_ended = True
        self._shared.budget.withdraw(self.account)
        pending = [asyncio.wrap_future(each) for each in self._unfinished if not each.done()]
        self._unfinished, self._task = [], None
        if pending:
            self.account.resting_since = time.monotonic()
            asyncio.gather(*pending, return_exceptions=True).add_done_callback(lambda _: free())
        else:
            free()

    def _check(self) -> None:
        if self.account.has_ended:
            raise Cancelled("the call has ended")
        if self._seated_thread == threading.get_ident():
            self._shared.turns.offer(self._worker)
            self._loop_turns.offer()

    def _report(self, done: int, total: int) -> None:
        self.progress = done, total

    def _reserve(self, size: int) -> None:
        if size <= 0:
            self.hold(max(0, self.account.held + size))
        elif waiting := self._shared.budget.claim(self.account, size):
            with self._aside():
                while not concurrent.futures.wait([waiting], timeout=1).done:
                    self._check()
            self._check()
            waiting.result()

    @contextmanager
    def _aside(self) -> Iterator[None]:
        if self._seated_thread != threading.get_ident():
            yield
            return
        self._seated_thread = None
        self._shared.turns.give_back(self._worker)
        try:
            yield
        finally:
            self._shared.turns.take(self._worker)
            self._seated_thread = threading.get_ident()
