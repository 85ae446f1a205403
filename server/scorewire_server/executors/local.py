"""Blocks on this machine's cores."""

from collections import deque
from collections.abc import Callable, Generator
from concurrent.futures import Future

from scorewire_server.executors.threads import Threads
from scorewire_server.metrics.retrieval.figures import Sums
from scorewire_server.metrics.retrieval.job import Job, score

_QUEUED_PER_THREAD = 2


class LocalExecutor:
    """All jobs share one pool. Each keeps only a few blocks in its queue, so that a large one cannot starve others."""

    def __init__(self, threads: int) -> None:
        self.threads = threads
        self._pool = Threads(threads, "scorewire-kernel")

    def working_bytes(self, job: Job) -> int:
        running = min(self.threads, len(job.queries.codes))
        return running * (job.scratch_bytes() + (_QUEUED_PER_THREAD + 1) * job.sums_bytes())

    def run(self, job: Job, check: Callable[[], None]) -> Generator[Sums, None, None]:
        blocks = job.queries.split(job.block_rows)
        if job.is_tiny:
            yield score(blocks[0], job.gallery, job.plan)
            return
        queued: deque[Future[Sums]] = deque()
        try:
            for block in blocks:
                queued.append(self._pool.submit(score, block, job.gallery, job.plan))
                if len(queued) > _QUEUED_PER_THREAD * self.threads:
                    yield queued.popleft().result()
                    check()
            while queued:
                yield queued.popleft().result()
                check()
        finally:
            for future in queued:
                future.cancel()

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)
