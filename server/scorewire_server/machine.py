"""The cores and memory that this process may use, which in a container or a batch job is less than the machine's."""

import math
import os
from pathlib import Path

_CGROUPS, _MEMBERSHIP = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")


def _limits(controller: str, *names: str) -> list[list[int]]:
    """The numbers in those files of this process's cgroup and its ancestors that set a limit.

    Version 1 has a tree for each controller, such as "memory". Version 2 has one tree, whose controller is "".
    """
    folders = set()
    for line in _MEMBERSHIP.read_text().splitlines() if _MEMBERSHIP.exists() else []:
        _, controllers, path = line.split(":", 2)
        if controller in controllers.split(","):
            own = Path(path.lstrip("/"))
            folders |= {_CGROUPS / tree / each for tree in (controller, controllers) for each in (own, *own.parents)}
    limits = []
    for folder in folders:
        words = [word for name in names if (folder / name).exists() for word in (folder / name).read_text().split()]
        if words and words[0].isdigit():
            limits.append([int(word) for word in words])
    return limits


def cores() -> int:
    allowed = os.process_cpu_count() or 1
    quotas = _limits("", "cpu.max") + _limits("cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us")
    return min([allowed, *(math.ceil(quota / period) for quota, period in quotas)])


def memory_bytes() -> int:
    import psutil

    limits = _limits("", "memory.max") + _limits("memory", "memory.limit_in_bytes")
    return min([psutil.virtual_memory().total, *(limit[0] for limit in limits)])
