"""What calls share: the store and the executors."""

import threading
from collections.abc import Generator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from scorewire_server import limits, machine
from scorewire_server.errors import NotConfigured
from scorewire_server.executors.work import Work
from scorewire_server.service.call import Call

if TYPE_CHECKING:
    from scorewire_server.executors.cluster import ClusterExecutor
    from scorewire_server.executors.local import LocalExecutor
    from scorewire_server.store.store import Store


@dataclass(frozen=True)
class Config:
    data_dir: Path | None = None
    threads: int | None = None
    """By default the cores that the process may use."""
    max_memory_bytes: int | None = None
    scheduler: str | None = None
    cluster_from_seconds: float = 2
    """Jobs estimated to take a thread less than this stay local: shipping a gallery would cost more than it saves."""
    max_calls: int | None = None
    idle_seconds: float | None = None
    """How long a stream may send or read nothing."""

    @property
    def message_bytes(self) -> int:
        """The largest message, which on a very small budget is less than usual."""
        eighth = self.max_memory_bytes // 8 if self.max_memory_bytes else limits.MAX_MESSAGE_BYTES
        return min(limits.MAX_MESSAGE_BYTES, max(eighth, 4 << 20))

    @property
    def max_streams(self) -> int | None:
        """Each has room for the largest message, and together they leave a quarter of the memory."""
        if not (self.max_memory_bytes and self.max_calls):
            return None
        return min(self.max_calls, max(1, 3 * self.max_memory_bytes // (4 * self.message_bytes)))

    def stated_limits(self) -> dict[str, int]:
        stated = {
            "max_memory_mib": self.max_memory_bytes and self.max_memory_bytes >> 20,
            "max_message_bytes": self.message_bytes,
            "max_calls": self.max_calls,
            "max_streams": self.max_streams,
            "max_idle_seconds": self.idle_seconds,
        }
        return {name: int(min(value, 2**32 - 1)) for name, value in stated.items() if value}


class Resources:
    """Each part is imported and started when it is first needed, since a small tracking call needs none of them."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self._lock = threading.Lock()
        self._store: Store | None = None
        self._local: LocalExecutor | None = None
        self.cluster: ClusterExecutor | None = None
        if config.scheduler:
            try:
                from scorewire_server.executors import cluster
            except ImportError as error:
                raise NotConfigured('--scheduler needs Dask: run `pip install ".[dask]"` in the clone') from error
            self.cluster = cluster.ClusterExecutor(config.scheduler)

    @cached_property
    def threads(self) -> int:
        return self.config.threads or machine.cores()

    @property
    def store(self) -> Store:
        if self.config.data_dir is None:
            raise NotConfigured(
                "data sets, runs and tokens need a store: use a server that has a data folder, "
                "or without a server give `data_dir`"
            )
        from scorewire_server.service import upgrading
        from scorewire_server.store.store import Store

        with self._lock:
            self._store = self._store or Store(self.config.data_dir, upgrading.summarised)
            return self._store

    def run[Output](self, work: Work[Output], call: Call) -> Generator[Output]:
        if self.cluster and work.seconds > self.config.cluster_from_seconds:
            call.reserve(2 * work.shared_bytes)
            return self.cluster.run(work, call, call.caller.name)
        if self._local is None:
            from scorewire_server.executors.local import LocalExecutor

            with self._lock:
                self._local = self._local or LocalExecutor(self.threads)
        call.reserve(self._local.working_bytes(work))
        return self._local.run(work, call.check)

    def close(self) -> None:
        for part in (self._local, self.cluster, self._store):
            if part:
                part.close()
