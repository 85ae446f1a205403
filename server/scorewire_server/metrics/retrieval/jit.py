"""How the kernels are compiled and cached."""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np

_Function = TypeVar("_Function", bound=Callable[..., Any])

# Serial and without the GIL: numba's own threading aborts the process when several threads call into it.
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
SOURCES = zlib.crc32(b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))))

# numba compiles a helper once more for each literal that it is called with. These turn a literal into a plain value.
integer = cast(Callable[[Any], int], np.int64)
flag = cast(Callable[[Any], bool], np.bool_)


def helper(function: _Function) -> _Function:
    """Compile a function that only kernels call. It cannot allocate, and so needs no reference counting."""
    return cast(_Function, numba.njit(function, no_cpython_wrapper=True, _nrt=False, **_OPTIONS))


def vector_sum(function: _Function) -> _Function:
    """Compile a helper whose floating-point sum may be taken in any order, so that it vectorises."""
    return cast(_Function, numba.njit(function, no_cpython_wrapper=True, _nrt=False, fastmath={"reassoc"}, **_OPTIONS))


def kernel(function: _Function) -> _Function:
    """Compile a function that Python calls, and cache it on disk."""
    # The cache file is named after this. numba alone would miss a change to a helper in another file.
    function.__qualname__ += f"_{SOURCES:08x}"
    try:
        return cast(_Function, numba.njit(function, cache=True, **_OPTIONS))
    except RuntimeError:  # no folder is writable
        return cast(_Function, numba.njit(function, **_OPTIONS))
