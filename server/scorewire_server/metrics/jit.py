"""The compiler's side of the kernels: decorators for kernel modules, and their translation to machine code.

This module imports numba. Only kernel modules import it, and `compiled.Kernel` when its cache misses.
"""

from collections.abc import Callable, Iterator
from itertools import count
from typing import Any, cast

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.compiler_lock import global_compiler_lock
from numba.extending import intrinsic

_WORD = ir.IntType(64)
_ADDRESS = ir.IntType(8).as_pointer()
# The start of NumPy's PyArrayObject, which is part of its stable ABI: header, data, ndim, shape, strides.
_NDARRAY = ir.LiteralStructType(
    [ir.ArrayType(ir.IntType(8), object.__basicsize__), _ADDRESS, ir.IntType(32), *[_WORD.as_pointer()] * 2]
)
# numba's own functions may call this to free an array that numba allocated. A kernel has no such array.
_NEVER_CALLED = "NRT_MemInfo_call_dtor"
_RUNTIME = ("NRT_", "numba", "_numba", "__svml")  # how the names begin that only a process with numba can link

# numba compiles a helper once more for each literal that it is called with. These turn a literal into a plain value.
integer = cast(Callable[[Any], int], np.int64)
flag = cast(Callable[[Any], bool], np.bool_)


def helper[Function: Callable[..., Any]](function: Function, **options: Any) -> Function:
    """Compile a function that only kernels call. It cannot allocate, and so needs no reference counting."""
    bare = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False}
    return cast(Function, numba.njit(function, error_model="numpy", **bare, **options))


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a helper into its callers, where passing its many arrays would cost as much as its work."""
    return helper(function, forceinline=True)


def kernel[Function: Callable[..., Any]](function: Function, **options: Any) -> Function:
    """Compile a function that Python calls. It can do so only through `compiled.Kernel`."""
    return helper(function, **options)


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


@operation(types.none)
def prefetch(builder: Any, array: Any, index: Any) -> None:
    """Start to load the cache line of a flat index, which may lie beyond the array."""
    option = ir.IntType(32)
    signature = ir.FunctionType(ir.VoidType(), [_ADDRESS, option, option, option])
    function = cgutils.get_or_insert_function(builder.module, signature, "llvm.prefetch.p0")
    address = builder.bitcast(builder.gep(array, [index]), _ADDRESS)
    builder.call(function, [address, option(0), option(3), option(1)])  # to read, to keep, as data


def is_disabled() -> bool:
    return bool(numba.config.DISABLE_JIT)


@global_compiler_lock  # type: ignore[untyped-decorator]
def machine_code(function: Any, arguments: tuple[Any, ...], entry: str) -> tuple[list[bytes], bool]:
    """Compile a kernel for the types of some arguments.

    Returns object files that define `int entry(words, int64 *answer)`, and whether a process without numba can load
    them. `words` has 8 bytes for each argument, tuples flattened: a number, or the address of an ndarray object.
    """
    kinds = tuple(map(_type_of, arguments))
    function.compile(kinds)
    compiled = function.overloads[kinds]
    context, returned = compiled.target_context, compiled.signature.return_type

    library = context.codegen().create_library(entry)
    library.enable_object_caching()
    module = library.create_ir_module(entry)
    signature = ir.FunctionType(ir.IntType(32), [_WORD.as_pointer()] * 2)
    builder = ir.IRBuilder(ir.Function(module, signature, entry).append_basic_block())
    words, answer = builder.function.args
    places = (builder.gep(words, [_WORD(index)]) for index in count())
    values = [_unpacked(context, builder, kind, places) for kind in kinds]
    callee = context.declare_function(module, compiled.fndesc)
    status, value = context.call_conv.call_function(builder, callee, returned, kinds, values)
    if returned != types.none:
        builder.store(context.cast(builder, value, returned, types.int64), answer)
    builder.ret(builder.zext(status.is_error, ir.IntType(32)))

    needed = {symbol.name for symbol in compiled.library._final_module.functions if symbol.is_declaration}
    if _NEVER_CALLED in needed:
        stub = ir.Function(module, ir.FunctionType(ir.VoidType(), [_ADDRESS]), _NEVER_CALLED)
        ir.IRBuilder(stub.append_basic_block()).ret_void()
    library.add_ir_module(module)
    objects = [each.serialize_using_object_code()[2][0] for each in (compiled.library, library)]
    needs_numba = any(name.startswith(_RUNTIME) for name in needed - {_NEVER_CALLED})
    return objects, not (needs_numba or compiled.library.has_dynamic_globals)


def _type_of(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return types.Array(numba.from_dtype(value.dtype), value.ndim, "C")
    if isinstance(value, tuple):
        return types.BaseTuple.from_types([_type_of(each) for each in value], type(value))
    if isinstance(value, bool | np.bool_):
        return types.boolean
    return types.int64 if isinstance(value, int | np.integer) else types.float64


def _unpacked(context: Any, builder: Any, kind: Any, places: Iterator[Any]) -> Any:
    """Emit the code that makes one argument from the next words."""
    if isinstance(kind, types.BaseTuple):
        return context.make_tuple(builder, kind, [_unpacked(context, builder, each, places) for each in kind])
    word = builder.load(next(places))
    if kind == types.float64:
        return builder.bitcast(word, ir.DoubleType())
    if not isinstance(kind, types.Array):
        return builder.trunc(word, context.get_value_type(kind))
    source = builder.inttoptr(word, _NDARRAY.as_pointer())
    data, shape, strides = (builder.load(cgutils.gep_inbounds(builder, source, 0, field)) for field in (1, 3, 4))
    array = context.make_array(kind)(context, builder)
    context.populate_array(
        array,
        data=builder.bitcast(data, array.data.type),
        shape=[builder.load(builder.gep(shape, [_WORD(axis)])) for axis in range(kind.ndim)],
        strides=[builder.load(builder.gep(strides, [_WORD(axis)])) for axis in range(kind.ndim)],
        itemsize=context.get_abi_sizeof(context.get_data_type(kind.dtype)),
        meminfo=None,
    )
    return array._getvalue()
