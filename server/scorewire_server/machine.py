"""The cores and memory that this process may use, which in a container or a batch job is less than the machine's."""

import math
import os
from pathlib import Path

_CGROUPS = Path("/sys/fs/cgroup")


def _limits(*names: str) -> list[list[int]]:
    """The numbers in those files of this process's cgroup and its ancestors that set a limit."""
    membership = Path("/proc/self/cgroup")
    paths = [line.partition("::/")[2] for line in membership.read_text().splitlines()] if membership.exists() else []
    folders = {_CGROUPS / folder for path in paths for folder in (Path(path), *Path(path).parents)}
    limits = []
    for folder in folders:
        words = [word for name in names if (folder / name).exists() for word in (folder / name).read_text().split()]
        if words and words[0].isdigit():
            limits.append([int(word) for word in words])
    return limits


def cores() -> int:
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    quotas = _limits("cpu.max") + _limits("cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us")
    return min([allowed, *(math.ceil(quota / period) for quota, period in quotas)])


def memory_bytes() -> int:
    import psutil

    limits = _limits("memory.max") + _limits("memory/memory.limit_in_bytes")
    return min([psutil.virtual_memory().total, *(limit[0] for limit in limits)])
