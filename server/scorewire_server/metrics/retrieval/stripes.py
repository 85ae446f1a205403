"""Arithmetic on 512 items at once. A plane holds one bit of each item, and a number is a run of planes, lowest first.

Adding planes takes only AND, OR and XOR, which every CPU has in its widest form; most have no vector popcount.
Arrays are contiguous int64, in which a plane takes up BLOCKS places, one for each 64 items.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from scorewire_server.metrics.retrieval.jit import operation, splat

BLOCKS = 8
ITEMS = 64 * BLOCKS
_LEVELS = 4
GROUP = 1 << _LEVELS
"""Planes are added this many at a time."""
FEWEST_DIGITS = _LEVELS + 2

_I32, _I64 = ir.IntType(32), ir.IntType(64)
_PLANE = ir.VectorType(_I64, BLOCKS)


class _Planes:
    """The planes of an array, from an index on."""

    def __init__(self, builder: Any, array: Any, start: Any) -> None:
        self._builder, self._first = builder, builder.bitcast(builder.gep(array, [start]), _PLANE.as_pointer())

    def __getitem__(self, index: Any) -> Any:
        return self._builder.load(self._address(index), align=8)

    def __setitem__(self, index: Any, plane: Any) -> None:
        self._builder.store(plane, self._address(index), align=8)

    def _address(self, index: Any) -> Any:
        return self._builder.gep(self._first, [_I64(index) if isinstance(index, int) else index])


@operation(types.none)
def add_twice(builder: Any, stripe: Any, chosen: Any, groups: Any, addend: Any, digits: Any, out: Any, at: Any) -> None:
    """Write the number at `addend`, plus twice the sum of the planes at the `chosen` indexes, to `out[at:]`."""
    number, total = _Planes(builder, stripe, addend), _Planes(builder, out, at)
    total[0] = number[0]
    low = [cgutils.alloca_once_value(builder, number[1 + level]) for level in range(_LEVELS)]  # these stay in registers
    with cgutils.for_range(builder, digits, start=_I64(_LEVELS + 1)) as digit:
        total[digit.index] = number[digit.index]

    def add_low(listed: Any, first: int, level: int) -> Any:
        """Add 2^(level + 1) planes in a tree of full adders. Returns the carry out of that level."""
        if level < 0:
            return _Planes(builder, stripe, builder.load(builder.gep(listed, [_I64(first)])))[0]
        one, two = add_low(listed, first, level - 1), add_low(listed, first + (1 << level), level - 1)
        odd, kept = builder.xor(one, two), builder.load(low[level])
        builder.store(builder.xor(odd, kept), low[level])
        return builder.or_(builder.and_(one, two), builder.and_(odd, kept))

    def add_high(index: Any, carried: Any) -> Any:
        kept = total[index]
        total[index] = builder.xor(kept, carried)
        return builder.and_(kept, carried)

    with cgutils.for_range(builder, groups) as group:
        listed = builder.gep(chosen, [builder.mul(group.index, _I64(GROUP))])
        carry = cgutils.alloca_once_value(builder, add_high(_LEVELS + 1, add_low(listed, 0, _LEVELS - 1)))
        with cgutils.for_range(builder, digits, start=_I64(FEWEST_DIGITS)) as digit:
            builder.store(add_high(digit.index, builder.load(carry)), carry)
    for level in range(_LEVELS):
        total[1 + level] = builder.load(low[level])


@operation(types.none)
def compare(builder: Any, numbers: Any, at: Any, bound: Any, digits: Any, greater: Any, unequal: Any, to: Any) -> None:
    """Mark the items whose number is greater than a bound, and other than it. Each digit of the bound is 0 or -1."""
    number = _Planes(builder, numbers, at)
    above, apart = (cgutils.alloca_once_value(builder, _PLANE(None)) for _ in range(2))
    with cgutils.for_range(builder, digits) as digit:
        plane, before = number[digit.index], builder.load(above)
        differs = builder.xor(plane, splat(builder, builder.load(builder.gep(bound, [digit.index])), _PLANE))
        builder.store(builder.xor(before, builder.and_(builder.xor(before, plane), differs)), above)
        builder.store(builder.or_(builder.load(apart), differs), apart)
    _Planes(builder, greater, to)[0], _Planes(builder, unequal, to)[0] = builder.load(above), builder.load(apart)


@operation(types.int64)
def busy_blocks(builder: Any, masks: Any, at: Any) -> Any:
    """A bit for each block of a plane that is not empty."""
    busy = builder.icmp_unsigned("!=", _Planes(builder, masks, at)[0], _PLANE(None))
    return builder.zext(builder.bitcast(busy, ir.IntType(BLOCKS)), _I64)


@operation(types.int64)
def byte_of(builder: Any, numbers: Any, at: Any, lane: Any) -> Any:
    """Eight digits of one item's number, from its block of the first of them."""
    kind, block = ir.VectorType(_I32, 8), builder.bitcast(builder.gep(numbers, [at]), _I32.as_pointer())
    first, halves = builder.gep(block, [builder.lshr(lane, _I64(5))]), kind(ir.Undefined)
    for digit in range(8):
        half = builder.load(builder.gep(first, [_I64(2 * BLOCKS * digit)]))
        halves = builder.insert_element(halves, half, _I32(digit))
    raised = builder.shl(halves, splat(builder, builder.and_(builder.not_(lane), _I64(31)), kind))
    return builder.zext(builder.bitcast(builder.icmp_signed("<", raised, kind(None)), ir.IntType(8)), _I64)
