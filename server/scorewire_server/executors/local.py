"""Blocks on this machine's cores."""

from collections import deque
from collections.abc import Callable, Generator
from concurrent.futures import Future, wait

from scorewire_server.executors.threads import Threads
from scorewire_server.executors.work import Work

_QUEUED_PER_THREAD = 2


class LocalExecutor:
    """All jobs share one pool. Each keeps only a few blocks in its queue, so that a large one cannot starve others."""

    def __init__(self, threads: int) -> None:
        self.threads = threads
        self._pool = Threads(threads, "scorewire-kernel")

    def working_bytes[Output](self, work: Work[Output]) -> int:
        running = min(self.threads, len(work.blocks))
        return running * (work.scratch_bytes + (_QUEUED_PER_THREAD + 1) * work.output_bytes)

    def run[Output](self, work: Work[Output], check: Callable[[], None]) -> Generator[Output]:
        if len(work.blocks) == 1:  # not worth a hand-over to another thread
            yield work.function(work.blocks[0], work.shared)
            return
        queued: deque[Future[Output]] = deque()
        try:
            for block in work.blocks:
                queued.append(self._pool.submit(work.function, block, work.shared))
                if len(queued) > _QUEUED_PER_THREAD * self.threads:
                    yield queued.popleft().result()
                    check()
            while queued:
                yield queued.popleft().result()
                check()
        finally:
            wait([future for future in queued if not future.cancel()])  # until then their memory is in use

    def close(self) -> None:
        self._pool.shutdown()
