"""The cache of compiled kernels, tried with a small kernel in real processes."""

import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.lowest

KERNELS = """
import math
from scorewire_server.metrics.jit import helper, kernel

@helper
def scaled(value, job):
    return value * job.factor if job.is_scaled else value

@kernel
def fill(job, out, count):
    for row in range(count):
        out[row] = scaled(job.values[row].sum(), job) + math.log(job.factor / 2)
    return count + EXTRA

EXTRA = 0
"""
PROGRAM = """
import os, pickle, sys
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple
import numpy as np
from scorewire_server.metrics.compiled import Kernel

class Job(NamedTuple):
    values: np.ndarray
    factor: float
    is_scaled: bool

fill = pickle.loads(pickle.dumps(Kernel("toy.kernels", "fill")))

def run(count):
    values, out = np.arange(6, dtype=np.uint8).reshape(3, 2), np.zeros(3)
    values.flags.writeable = False
    return fill.partial(Job(values, 2.0, True))(out, count), out.tolist()

with ThreadPoolExecutor(3) as threads:
    (answer, out), *others = threads.map(run, [3, np.int32(3), 3])
assert out == [2, 10, 18] and others == [(answer, out)] * 2
if os.fork() == 0:
    os._exit(run(3) != (answer, out))
assert os.wait()[1] == 0
for wrong in np.zeros(6)[::2], "text":
    try:
        fill(wrong)
        sys.exit("a wrong argument was taken")
    except TypeError:
        pass
if "NUMBA_BOUNDSCHECK" in os.environ:
    try:
        run(4)
        sys.exit("bounds were not checked")
    except IndexError:
        pass
print(answer, "compiled" if "numba" in sys.modules else "loaded")
"""


@pytest.fixture
def run(tmp_path):
    (tmp_path / "toy").mkdir()
    (tmp_path / "toy/kernels.py").write_text(KERNELS)

    def in_new_process(**settings):
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")}
        environment = {**inherited, "NUMBA_CACHE_DIR": str(tmp_path / "cache"), **settings}
        command = [sys.executable, "-B", "-c", PROGRAM]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True).strip()

    return in_new_process


def test_cached_code_is_loaded_only_while_it_is_whole_private_and_current(run, tmp_path):
    assert run() == "3 compiled"
    assert run() == "3 loaded"
    (cached,) = (tmp_path / "cache").glob("*/*")

    cached.write_bytes(cached.read_bytes()[:-100] + bytes(100))
    assert run() == "3 compiled"
    assert run() == "3 loaded"

    cached.parent.chmod(0o777)
    assert run() == "3 compiled"
    cached.parent.chmod(0o755)

    assert run(NUMBA_BOUNDSCHECK="1") == "3 compiled"
    assert run(NUMBA_BOUNDSCHECK="1") == "3 loaded"

    (tmp_path / "toy/kernels.py").write_text(KERNELS.replace("EXTRA = 0", "EXTRA = 1"))
    assert run() == "4 compiled"


def test_a_cache_that_cannot_be_written_fails_no_job(run, tmp_path):
    (tmp_path / "cache").write_text("a file where the folder should be")
    assert run() == "3 compiled"
