"""A server's real memory, with that of the processes that draw its plots. Linux only."""

import re
import threading
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil


def _mib(pid, name):
    return int(re.search(rf"{name}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024


@contextmanager
def peak_mib(server, with_workers=False):
    """Yields a list that afterwards holds the peak within the block."""
    process, peaks, over = psutil.Process(server.process.pid), [0], threading.Event()
    Path(f"/proc/{process.pid}/clear_refs").write_text("5")  # restarts the kernel's own record of the peak

    def sample():
        while with_workers and not over.wait(0.02):
            with suppress(OSError, TypeError, psutil.Error):  # a worker ended just now
                pids = [process.pid, *(child.pid for child in process.children())]
                peaks[0] = max(peaks[0], sum(_mib(pid, "VmRSS") for pid in pids))

    thread = threading.Thread(target=sample)
    thread.start()
    try:
        yield peaks
    finally:
        over.set()
        thread.join()
        peaks[0] = max(peaks[0], _mib(process.pid, "VmHWM"))
