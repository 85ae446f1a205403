"""Operations that numba lacks, in portable LLVM that becomes AVX-512, AVX2 or NEON as the CPU allows.

An array arrives as the address of its first entry. Planes are int64, and a stripe of a plane is one vector.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from scorewire_server.metrics.jit import operation, splat
from scorewire_server.metrics.retrieval.hamming.layout import (
    ADDED_AT_ONCE,
    ADDER_LEVELS,
    FEWEST_DIGITS,
    STRIPE_WORDS,
    STRIPES_AT_ONCE,
)
from scorewire_server.metrics.retrieval.processor import HAS_AVX512, HAS_QUICK_PEXT

_I8, _I32, _I64 = ir.IntType(8), ir.IntType(32), ir.IntType(64)
_STRIPE = ir.VectorType(_I64, STRIPE_WORDS)


class _Planes:
    """Stripes that lie `step` words apart."""

    def __init__(self, builder: Any, first: Any, step: Any = _I64(STRIPE_WORDS)) -> None:  # noqa: B008
        self._builder, self._first, self._step = builder, first, step

    def __getitem__(self, index: Any) -> Any:
        return self._builder.load(self._address(index), align=8)

    def __setitem__(self, index: Any, stripe: Any) -> None:
        self._builder.store(stripe, self._address(index), align=8)

    def _address(self, index: Any) -> Any:
        offset = self._builder.mul(_I64(index) if isinstance(index, int) else index, self._step)
        return self._builder.bitcast(self._builder.gep(self._first, [offset]), _STRIPE.as_pointer())


def _call(builder: Any, name: str, *arguments: Any) -> Any:
    signature = ir.FunctionType(arguments[0].type, [each.type for each in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


def _add(builder: Any, one: Any, two: Any, three: Any) -> tuple[Any, Any]:
    """A full adder: the sum's digit and its carry."""
    if HAS_AVX512:  # LLVM would spend four instructions where two truth tables do
        tables = (_call(builder, "llvm.x86.avx512.pternlog.q.512", one, two, three, _I32(t)) for t in (0x96, 0xE8))
        return next(tables), next(tables)
    odd = builder.xor(one, two)
    return builder.xor(odd, three), builder.or_(builder.and_(one, two), builder.and_(odd, three))


def _add_into(builder: Any, variable: Any, one: Any, two: Any) -> Any:
    """Add two stripes to a variable, and give the carry."""
    digit, carry = _add(builder, one, two, builder.load(variable))
    builder.store(digit, variable)
    return carry


def _digit(builder: Any, number: Any, digit: Any) -> Any:
    """A stripe in which every item has one digit of a number."""
    return splat(builder, builder.neg(builder.and_(builder.lshr(number, digit), _I64(1))), _STRIPE)


@operation(types.none)
def add_up(builder: Any, stripe: Any, addend: Any, digits: Any, *rest: Any) -> None:
    """Write one stripe of a query's distances to `out`, whose planes lie `step` apart. See `layout.Probes`."""
    planes, rounds, flip, offset, out, step = rest
    number, total = _Planes(builder, builder.gep(stripe, [addend])), _Planes(builder, out, step)
    # Twice the sum goes in from digit 1 on. The lower digits stay in registers, and the higher in `out`.
    low = [cgutils.alloca_once_value(builder, number[digit]) for digit in range(FEWEST_DIGITS)]
    with cgutils.for_range(builder, digits, start=_I64(len(low))) as digit:
        total[digit.index] = number[digit.index]

    def add_tree(listed: Any, first: int, level: int) -> Any:
        """Add 2^level planes into the digits up to `level`, and give the carry."""
        if level == 0:
            return _Planes(builder, builder.gep(stripe, [builder.load(builder.gep(listed, [_I64(first)]))]))[0]
        one, two = add_tree(listed, first, level - 1), add_tree(listed, first + (1 << level - 1), level - 1)
        return _add_into(builder, low[level], one, two)

    with cgutils.for_range(builder, rounds) as turn:
        carried = add_tree(builder.gep(planes, [builder.mul(turn.index, _I64(ADDED_AT_ONCE))]), 0, ADDER_LEVELS)
        for variable in low[ADDER_LEVELS + 1 :]:
            carried = _add_into(builder, variable, carried, _STRIPE(None))
        carry = cgutils.alloca_once_value(builder, carried)
        with cgutils.for_range(builder, digits, start=_I64(len(low))) as digit:
            total[digit.index], carried = _add(builder, total[digit.index], builder.load(carry), _STRIPE(None))
            builder.store(carried, carry)

    carry, flips = cgutils.alloca_once_value(builder, _STRIPE(None)), splat(builder, flip, _STRIPE)

    def finish(digit: Any, value: Any) -> None:
        addends = builder.xor(value, flips), _digit(builder, offset, digit), builder.load(carry)
        total[digit], carried = _add(builder, *addends)
        builder.store(carried, carry)

    for index, kept in enumerate(low):
        finish(_I64(index), builder.load(kept))
    with cgutils.for_range(builder, digits, start=_I64(len(low))) as digit:
        finish(digit.index, total[digit.index])


@operation(types.int64)
def at_most(builder: Any, numbers: Any, digits: Any, words: Any, bound: Any, live: Any, out: Any) -> Any:
    """Mark in `out` the live items whose number is at most a bound, and count them."""
    counts = cgutils.alloca_once_value(builder, _STRIPE(None))
    with cgutils.for_range_slice(builder, _I64(0), words, _I64(STRIPES_AT_ONCE * STRIPE_WORDS)) as (word, _):
        above = [cgutils.alloca_once_value(builder, _STRIPE(None)) for _ in range(STRIPES_AT_ONCE)]
        with cgutils.for_range(builder, digits) as digit:
            # A number is above the bound if adding the bound's inverse to it carries out of the last digit.
            plane = _Planes(builder, builder.gep(numbers, [builder.add(word, builder.mul(digit.index, words))]))
            inverse = _digit(builder, builder.not_(bound), digit.index)
            for stripe, carry in enumerate(above):
                builder.store(_add(builder, plane[stripe], inverse, builder.load(carry))[1], carry)
        for stripe, carry in enumerate(above):
            marked = builder.and_(
                builder.not_(builder.load(carry)), _Planes(builder, builder.gep(live, [word]))[stripe]
            )
            _Planes(builder, builder.gep(out, [word]))[stripe] = marked
            builder.store(builder.add(builder.load(counts), _call(builder, "llvm.ctpop.v8i64", marked)), counts)
    total = _I64(0)
    for lane in range(STRIPE_WORDS):
        total = builder.add(total, builder.extract_element(builder.load(counts), _I32(lane)))
    return total


@operation(types.int64)
def bit_of_each(builder: Any, array: Any, bit: Any) -> Any:
    """A word with one bit of each of 64 bytes."""
    kind = ir.VectorType(_I8, 64)
    values = builder.load(builder.bitcast(array, kind.as_pointer()), align=1)
    picked = builder.and_(values, splat(builder, builder.shl(_I64(1), bit), kind))
    return builder.bitcast(builder.icmp_unsigned("!=", picked, kind(None)), _I64)


@operation(types.int64)
def count(builder: Any, word: Any) -> Any:
    return builder.ctpop(word)


@operation(types.int64)
def extract(builder: Any, word: Any, mask: Any) -> Any:
    """The bits of a word that a mask picks, side by side at its low end."""
    if HAS_QUICK_PEXT:
        return _call(builder, "llvm.x86.bmi.pext.64", word, mask)
    # In round r, a bit moves down by 2^r if digit r of the number of unpicked bits below it is set.
    word, unpicked = builder.and_(word, mask), builder.shl(builder.not_(mask), _I64(1))
    for distance in (_I64(1 << digit) for digit in range(6)):
        odd = unpicked
        for digit in range(6):
            odd = builder.xor(odd, builder.shl(odd, _I64(1 << digit)))
        moving = builder.and_(odd, mask)
        moved = builder.and_(word, moving)
        mask = builder.or_(builder.xor(mask, moving), builder.lshr(moving, distance))
        word = builder.or_(builder.xor(word, moved), builder.lshr(moved, distance))
        unpicked = builder.and_(unpicked, builder.not_(odd))
    return word


@operation(types.none)
def put_bits(builder: Any, array: Any, word: Any, shift: Any, bits: Any) -> None:
    """Set some bits of an array, from a bit of one word on. They may run over into the next word."""
    overflow = builder.lshr(builder.lshr(bits, _I64(1)), builder.xor(shift, _I64(63)))
    for index, part in ((word, builder.shl(bits, shift)), (builder.add(word, _I64(1)), overflow)):
        address = builder.gep(array, [index])
        builder.store(builder.or_(builder.load(address), part), address)


@operation(types.int64)
def word_at(builder: Any, array: Any, index: Any) -> Any:
    """An entry by its flat index."""
    return builder.load(builder.gep(array, [index]))


@operation(types.int64)
def byte_at(builder: Any, array: Any, byte: Any) -> Any:
    return builder.zext(builder.load(builder.gep(builder.bitcast(array, _I8.as_pointer()), [byte])), _I64)


@operation(types.none)
def put_eight(builder: Any, array: Any, index: Any, word: Any, addend: Any) -> None:
    """Write the eight bytes of a word, each plus an addend, to an int32 array."""
    kind = ir.VectorType(_I32, 8)
    values = builder.add(builder.zext(builder.bitcast(word, ir.VectorType(_I8, 8)), kind), splat(builder, addend, kind))
    builder.store(values, builder.bitcast(builder.gep(array, [index]), kind.as_pointer()), align=4)
