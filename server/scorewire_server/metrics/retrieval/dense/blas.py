"""Matrix products on the calling thread alone, since BLAS's own threads would fight those of the pool."""

import os
import threading
from functools import cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController


@cache
def _numpy_blas() -> Any:
    """The copy that NumPy's wheel brings, which PyTorch and SciPy do not use. Failing that, any BLAS."""
    libraries = ThreadpoolController().select(user_api="blas")
    own = [each["filepath"] for each in libraries.info() if "numpy" in each["filepath"]]
    return libraries.select(filepath=own) if own else libraries


class _OneThread:
    """BLAS's thread count belongs to the whole process, so it is lowered only while a product is under way."""

    def __init__(self) -> None:
        self._lock, self._users = threading.Lock(), 0
        self._limit: Any = None

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._limit = _numpy_blas().limit(limits=1)
            self._users += 1

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._limit.restore_original_limits()


_one_thread = _OneThread()
if hasattr(os, "register_at_fork"):  # a child must not inherit the lock while it is held
    os.register_at_fork(after_in_child=partial(_OneThread.__init__, _one_thread))


def product(rows: NDArray[Any], columns: NDArray[Any], tile: NDArray[Any]) -> None:
    """Write the dot product of each of `rows` with each of `columns`."""
    with _one_thread:
        np.matmul(rows, columns.T, out=tile)
