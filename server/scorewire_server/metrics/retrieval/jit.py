"""How the kernels are compiled and cached."""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

_Function = TypeVar("_Function", bound=Callable[..., Any])

# Serial and without the GIL: numba's own threading aborts the process when several threads call into it.
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
SOURCES = zlib.crc32(b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))))

# numba compiles a helper once more for each literal that it is called with. These turn a literal into a plain value.
integer = cast(Callable[[Any], int], np.int64)
flag = cast(Callable[[Any], bool], np.bool_)


def helper(function: _Function, **options: Any) -> _Function:
    """Compile a function that only kernels call. It cannot allocate, and so needs no reference counting."""
    return cast(_Function, numba.njit(function, no_cpython_wrapper=True, _nrt=False, **_OPTIONS, **options))


def inlined(function: _Function) -> _Function:
    """Compile a helper into its callers, where passing its many arrays would cost as much as its work."""
    return helper(function, forceinline=True)


def vector_sum(function: _Function) -> _Function:
    """Compile a helper whose floating-point sum may be taken in any order, so that it vectorises."""
    return helper(function, fastmath={"reassoc"})


def kernel(function: _Function) -> _Function:
    """Compile a function that Python calls, and cache it on disk."""
    # The cache file is named after this. numba alone would miss a change to a helper in another file.
    function.__qualname__ += f"_{SOURCES:08x}"
    try:
        return cast(_Function, numba.njit(function, cache=True, **_OPTIONS))
    except RuntimeError:  # no folder is writable
        return cast(_Function, numba.njit(function, **_OPTIONS))


def operation(result_type: Any) -> Callable[[Callable[..., Any]], Any]:
    """Make an intrinsic from a function of an IR builder and IR values. An array arrives as its data pointer."""

    def define(emit: Callable[..., Any]) -> Any:
        def generate(context: Any, builder: Any, signature: Any, packed: Any) -> Any:
            values = []
            for kind, value in zip(signature.args[0], cgutils.unpack_tuple(builder, packed[0]), strict=True):
                if isinstance(kind, types.Array):
                    value = context.make_array(kind)(context, builder, value).data
                elif isinstance(kind, types.Integer):
                    value = context.cast(builder, value, kind, types.int64)
                values.append(value)
            return emit(builder, *values) or context.get_dummy_value()

        def resolve(typing_context: Any, *arguments: Any) -> Any:
            return result_type(types.StarArgTuple.from_types(arguments)), generate

        resolve.__name__ = emit.__name__
        return intrinsic(resolve)

    return define


def splat(builder: Any, number: Any, vector_type: Any) -> Any:
    """A vector with one number in every place."""
    index = ir.IntType(32)
    first = builder.insert_element(vector_type(ir.Undefined), builder.trunc(number, vector_type.element), index(0))
    return builder.shuffle_vector(first, first, ir.VectorType(index, vector_type.count)(None))
