"""What every call on the network goes through, over gRPC or HTTP: the token check, admission, limits and the log."""

import asyncio
import time
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress

from scorewire_server.errors import DeadlineExceeded, ServiceError, Unauthenticated
from scorewire_server.service.call import Caller
from scorewire_server.service.service import Service
from scorewire_server.serving.access import Gate
from scorewire_server.serving.allocator import Trimmer
from scorewire_server.serving.arrivals import Arrivals
from scorewire_server.serving.budget import MemoryBudget
from scorewire_server.serving.exchange import Exchange, Shared
from scorewire_server.serving.places import Places, StreamPlaces
from scorewire_server.serving.plot_workers import PlotWorkers
from scorewire_server.serving.telemetry import Telemetry, log
from scorewire_server.serving.turns import Turns

_PATROL_SECONDS = 0.1
_TOKEN_PATROLS = 10  # tokens are looked up again once a second, since another process may revoke them
_CONNECTION_BYTES = 256 << 10
# An administrator's own jobs must not keep these waiting, so they have a share of their own.
_URGENT = ("GetInfo", "AddToken", "ListTokens", "RevokeToken")


class Core:
    def __init__(self, service: Service, gate: Gate) -> None:
        config = service.resources.config
        assert config.max_calls and config.max_streams and config.max_memory_bytes and config.idle_seconds
        self._gate, self.asks_for_token = gate, gate.asks_for_token
        self.message_bytes = config.message_bytes
        """The largest message or body that a client may send."""
        self.max_connections = max(256, config.max_memory_bytes // _CONNECTION_BYTES)
        self.memory_bytes = config.max_memory_bytes
        self.service = service
        budget = MemoryBudget(config.max_memory_bytes)
        arrivals = Arrivals(config.max_memory_bytes, self.message_bytes)
        self._places, self._streams = Places(config.max_calls), StreamPlaces(config.max_streams)
        self._exchanges: set[Exchange] = set()
        self.trimmer = Trimmer(budget.limit, lambda: budget.used + arrivals.used, lambda: bool(self._exchanges))
        self._shared = Shared(
            service,
            budget,
            arrivals,
            Turns(service.resources.threads),
            ThreadPoolExecutor(2 * config.max_calls + 64, "scorewire-call"),  # turns, not threads, are what is short
            PlotWorkers(budget),
            self.message_bytes,
            config.idle_seconds,
        )
        self.telemetry = Telemetry(
            open_calls=lambda: self._places.count,
            waiting_calls=lambda: len(self._exchanges) - self._places.count,
            reserved_bytes=lambda: budget.used,
        )

    def identify(self, authorization: str) -> Caller:
        """The caller whose Authorization value this is. It is empty if there was none."""
        return self._gate.identify(authorization)

    @asynccontextmanager
    async def admit(
        self, name: str, authorization: str, peer: str, seconds: float | None = None, is_stream: bool = False
    ) -> AsyncIterator[Exchange]:
        """Admit a call before its body is read, and log it. `name` labels its metrics, so it is one of a fixed set.

        The block ends with a ServiceError if anything fails, `seconds` pass or the token is revoked.
        """
        started, status, exchange, timer = time.perf_counter(), "OK", None, None
        loop = asyncio.get_running_loop()
        try:
            caller = self.identify(authorization)
            party = f"{caller.name}/urgent" if caller.is_admin and name in _URGENT else caller.name
            exchange = Exchange(self._shared, name, caller, authorization, party, seconds is not None)
            self._exchanges.add(exchange)
            self.trimmer.wake()
            if seconds is not None:
                timer = loop.call_later(seconds, exchange.interrupt, DeadlineExceeded("the call's deadline passed"))
            await self._places.take(exchange.account)
            if is_stream:
                await self._streams.take(exchange.account)
            yield exchange
        except (Exception, asyncio.CancelledError) as error:
            if exchange and exchange.interruption:
                status = exchange.interruption.status
                if task := asyncio.current_task():
                    task.uncancel()
                raise exchange.interruption from None
            if isinstance(error, ServiceError):
                status = error.status
                raise
            if isinstance(error, asyncio.CancelledError):
                # The client's clock started a little before ours.
                is_late = seconds is not None and time.perf_counter() - started > seconds - 0.05
                status = "DEADLINE_EXCEEDED" if is_late else "CANCELLED"
                raise
            log.exception("%s failed", name)
            status = "INTERNAL"
            raise ServiceError("the server failed; its log has the cause") from None
        finally:
            if timer:
                timer.cancel()
            if exchange:
                exchange.end(lambda: self._free(exchange))
            about = (exchange.name, exchange.call.caller.name, exchange.call.dataset) if exchange else (name, "", "")
            # Once the answer is on its way.
            loop.call_soon(self.telemetry.ended, *about, status, time.perf_counter() - started, peer)

    def _free(self, exchange: Exchange) -> None:
        self._shared.budget.close(exchange.account)
        self._shared.arrivals.set(exchange.account, 0)
        self._streams.give_back(exchange.account)
        self._places.give_back(exchange.account)
        self._exchanges.discard(exchange)

    async def patrol(self) -> None:
        """Look after the open calls, until cancelled."""
        shared = self._shared
        parts = self._places, self._streams, shared.budget, shared.arrivals, shared.turns, shared.plots
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self.trimmer.watch())
            while True:
                for _ in range(_TOKEN_PATROLS):
                    await asyncio.sleep(_PATROL_SECONDS)
                    for part in parts:
                        part.patrol()
                    for exchange in self._exchanges:
                        exchange.check_idleness()
                self._close_revoked()

    def _close_revoked(self) -> None:
        for authorization in {exchange.authorization for exchange in self._exchanges}:
            with suppress(ServiceError):  # the store may be failing, which is for the calls themselves to report
                try:
                    self.identify(authorization)
                except Unauthenticated as refusal:
                    for exchange in self._exchanges:
                        if exchange.authorization == authorization:
                            exchange.interrupt(Unauthenticated(str(refusal)))

    async def close(self, seconds: float) -> bool:
        """Wait for the threads of the calls that have ended, and return whether they all stopped in time."""
        self._shared.plots.close()
        stopping = asyncio.ensure_future(asyncio.to_thread(self._shared.threads.shutdown))
        return bool((await asyncio.wait([stopping], timeout=seconds))[0])
