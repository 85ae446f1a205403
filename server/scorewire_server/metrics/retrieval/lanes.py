"""Operations on 64 16-bit numbers at once, one lane an item, and on 64-bit masks, one bit an item.

They are portable LLVM vector operations, which LLVM lowers to AVX-512, AVX2 or NEON as the CPU allows.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

LANES = 64

_I16, _I32, _I64 = ir.IntType(16), ir.IntType(32), ir.IntType(64)
_VECTOR = ir.VectorType(_I16, LANES)
_FLAGS = ir.VectorType(ir.IntType(1), LANES)


class _LanesType(types.Type):  # type: ignore[misc]
    pass


class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


register_model(_LanesType)(_LanesModel)
_LANES_TYPE = _LanesType("lanes")


def _operation(result_type: Any) -> Callable[[Callable[..., Any]], Any]:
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
            return emit(builder, *values)

        def resolve(typing_context: Any, *arguments: Any) -> Any:
            return result_type(types.StarArgTuple.from_types(arguments)), generate

        resolve.__name__ = emit.__name__
        return intrinsic(resolve)

    return define


def _address(builder: Any, array: Any, index: Any) -> Any:
    return builder.bitcast(builder.gep(array, [index]), _VECTOR.as_pointer())


def _splat(builder: Any, number: Any, size: int = LANES) -> Any:
    first = builder.insert_element(ir.Constant(_VECTOR, ir.Undefined), builder.trunc(number, _I16), _I32(0))
    return builder.shuffle_vector(first, first, ir.Constant(ir.VectorType(_I32, size), None))


@_operation(_LANES_TYPE)
def zeros(builder: Any) -> Any:
    return ir.Constant(_VECTOR, None)


@_operation(_LANES_TYPE)
def load(builder: Any, array: Any, index: Any) -> Any:
    """The 64 numbers from a flat index of a contiguous uint16 array."""
    return builder.load(_address(builder, array, index), align=2)


@_operation(_LANES_TYPE)
def store(builder: Any, array: Any, index: Any, lanes: Any) -> Any:
    builder.store(lanes, _address(builder, array, index), align=2)
    return lanes


@_operation(_LANES_TYPE)
def add_differing_bits(builder: Any, total: Any, lanes: Any, word: Any) -> Any:
    """total + popcount(lanes ^ word)."""
    count = cgutils.get_or_insert_function(builder.module, ir.FunctionType(_VECTOR, [_VECTOR]), "llvm.ctpop.v64i16")
    return builder.add(total, builder.call(count, [builder.xor(lanes, _splat(builder, word))]))


@_operation(_LANES_TYPE)
def double(builder: Any, lanes: Any) -> Any:
    return builder.add(lanes, lanes)


@_operation(_LANES_TYPE)
def add_mask(builder: Any, total: Any, mask: Any) -> Any:
    """Add 1 to the lanes whose bit is set."""
    return builder.add(total, builder.zext(builder.bitcast(mask, _FLAGS), _VECTOR))


@_operation(types.int64)
def below(builder: Any, lanes: Any, bound: Any) -> Any:
    """The mask of the lanes below a bound. Both are under 2^15."""
    return builder.bitcast(builder.icmp_signed("<", lanes, _splat(builder, bound)), _I64)


@_operation(types.boolean)
def any_below(builder: Any, lanes: Any, bound: Any) -> Any:
    """Whether `below` would be other than 0. Folding the halves first saves a step on the slow mask registers."""
    half = LANES // 2
    orders = (ir.Constant(ir.VectorType(_I32, half), list(range(start, start + half))) for start in (0, half))
    low, high = (builder.shuffle_vector(lanes, lanes, order) for order in orders)
    least = builder.select(builder.icmp_signed("<", low, high), low, high)
    flags = builder.icmp_signed("<", least, _splat(builder, bound, half))
    return builder.icmp_unsigned("!=", builder.bitcast(flags, _I32), _I32(0))


@_operation(types.int64)
def having_bits(builder: Any, lanes: Any, bits: Any) -> Any:
    """The mask of the lanes that have any of the bits."""
    shared = builder.and_(lanes, _splat(builder, bits))
    return builder.bitcast(builder.icmp_unsigned("!=", shared, ir.Constant(_VECTOR, None)), _I64)


@_operation(types.int64)
def count(builder: Any, mask: Any) -> Any:
    return builder.ctpop(mask)


@_operation(types.int64)
def lowest(builder: Any, mask: Any) -> Any:
    """The position of the lowest set bit, or 64."""
    return builder.cttz(mask, cgutils.false_bit)
