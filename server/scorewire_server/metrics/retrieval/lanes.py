"""Operations on 64 16-bit numbers at once, one lane an item, and on 64-bit masks, one bit an item.

They are portable LLVM vector operations, which LLVM lowers to AVX-512, AVX2 or NEON as the CPU allows.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import models, register_model

from scorewire_server.metrics.retrieval.jit import operation, splat

LANES = 64

_I16, _I32, _I64 = ir.IntType(16), ir.IntType(32), ir.IntType(64)
_VECTOR = ir.VectorType(_I16, LANES)
_BYTES = ir.VectorType(ir.IntType(8), LANES)
_MASKS = ir.VectorType(_I64, 8)
_FLAGS = ir.VectorType(ir.IntType(1), LANES)


class _LanesType(types.Type):  # type: ignore[misc]
    pass


class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


register_model(_LanesType)(_LanesModel)
_LANES_TYPE = _LanesType("lanes")


def _address(builder: Any, array: Any, index: Any) -> Any:
    return builder.bitcast(builder.gep(array, [index]), _VECTOR.as_pointer())


@operation(_LANES_TYPE)
def full(builder: Any, number: Any) -> Any:
    return splat(builder, number, _VECTOR)


@operation(_LANES_TYPE)
def load(builder: Any, array: Any, index: Any) -> Any:
    """The 64 numbers from a flat index of a contiguous uint16 array."""
    return builder.load(_address(builder, array, index), align=2)


@operation(_LANES_TYPE)
def store(builder: Any, array: Any, index: Any, lanes: Any) -> Any:
    builder.store(lanes, _address(builder, array, index), align=2)
    return lanes


@operation(_LANES_TYPE)
def add_unset_bits(builder: Any, total: Any, lanes: Any) -> Any:
    count = cgutils.get_or_insert_function(builder.module, ir.FunctionType(_VECTOR, [_VECTOR]), "llvm.ctpop.v64i16")
    return builder.add(total, builder.call(count, [builder.not_(lanes)]))


@operation(_LANES_TYPE)
def add_digits(builder: Any, total: Any, factor: Any, lowest: Any, array: Any, index: Any, step: Any) -> Any:
    """Add a factor times the bytes whose binary digits are `lowest` and then the masks in `array[index::step]`."""
    masks = builder.insert_element(_MASKS(ir.Undefined), lowest, _I32(0))
    for digit in range(1, 8):
        masks = builder.insert_element(masks, builder.load(builder.gep(array, [index])), _I32(digit))
        index = builder.add(index, step)
    # Bring together each eight lanes' bytes, and transpose those 8 x 8 bits by swapping ever larger corners.
    order = ir.VectorType(_I32, LANES)([8 * digit + byte for byte in range(8) for digit in range(8)])
    masks = builder.bitcast(masks, _BYTES)
    squares = builder.bitcast(builder.shuffle_vector(masks, masks, order), _MASKS)
    for distance, corner in ((7, 0x00AA00AA00AA00AA), (14, 0x0000CCCC0000CCCC), (28, 0x00000000F0F0F0F0)):
        shift = _MASKS([distance] * 8)
        swap = builder.and_(builder.xor(builder.lshr(squares, shift), squares), _MASKS([corner] * 8))
        squares = builder.xor(builder.xor(squares, swap), builder.shl(swap, shift))
    numbers = builder.zext(builder.bitcast(squares, _BYTES), _VECTOR)
    return builder.add(total, builder.mul(numbers, splat(builder, factor, _VECTOR)))


@operation(_LANES_TYPE)
def add_mask(builder: Any, total: Any, mask: Any) -> Any:
    """Add 1 to the lanes whose bit is set."""
    return builder.add(total, builder.zext(builder.bitcast(mask, _FLAGS), _VECTOR))


@operation(types.int64)
def below(builder: Any, lanes: Any, bound: Any) -> Any:
    """The mask of the lanes below a bound. Both are under 2^15."""
    return builder.bitcast(builder.icmp_signed("<", lanes, splat(builder, bound, _VECTOR)), _I64)


@operation(types.int64)
def having_bits(builder: Any, lanes: Any, bits: Any) -> Any:
    """The mask of the lanes that have any of the bits."""
    shared = builder.and_(lanes, splat(builder, bits, _VECTOR))
    return builder.bitcast(builder.icmp_unsigned("!=", shared, ir.Constant(_VECTOR, None)), _I64)


@operation(types.int64)
def count(builder: Any, mask: Any) -> Any:
    return builder.ctpop(mask)


@operation(types.int64)
def lowest(builder: Any, mask: Any) -> Any:
    """The position of the lowest set bit, or 64."""
    return builder.cttz(mask, cgutils.false_bit)
