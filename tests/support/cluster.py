"""A Dask scheduler and one-thread workers, as real processes on loopback."""

import subprocess
import sys
import tempfile

import distributed

from .processes import free_port


class Cluster:
    def __init__(self, workers):
        port = free_port()
        self.address = f"tcp://127.0.0.1:{port}"
        self._folder = tempfile.TemporaryDirectory()
        self.scheduler = self._start("scheduler", "--port", port)
        options = ("--nthreads", 1, "--no-nanny", "--local-directory", self._folder.name)
        self.workers = [self._start("worker", self.address, *options) for _ in range(workers)]
        self.client = distributed.Client(self.address, set_as_default=False, timeout=60)
        self.client.wait_for_workers(workers, timeout=60)

    def _start(self, *arguments):
        local = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
        command = [sys.executable, "-m", "dask", *map(str, arguments), *local]
        return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

    def transfers_and_tasks(self):
        """For each worker: the keys that it fetched from other workers, and the number of tasks that it ran."""

        def ask(dask_worker):
            fetched = [key for transfer in dask_worker.transfer_incoming_log for key in transfer["keys"]]
            return fetched, dask_worker.state.executed_count

        return list(self.client.run(ask).values())

    def pause_a_worker(self):
        """As when it is short of memory."""

        def pause(dask_worker):
            dask_worker.memory_manager.memory_pause_fraction = 1e-9

        self.client.run(pause, workers=list(self.client.nthreads())[:1])

    def tasks_known(self):
        return self.client.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.tasks))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.client.close()
        for process in (*self.workers, self.scheduler):
            process.kill()
            process.wait()
        self._folder.cleanup()
