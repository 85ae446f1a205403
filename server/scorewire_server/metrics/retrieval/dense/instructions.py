"""Vector operations on floats, in portable LLVM. An array arrives as the address of its first entry."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from scorewire_server.metrics.jit import operation, splat
from scorewire_server.metrics.retrieval.dense.space import GROUP, LANES, PANEL
from scorewire_server.metrics.retrieval.processor import HAS_AVX512

SQUARE = 16

_I32, _I64 = ir.IntType(32), ir.IntType(64)
_SUMS = ir.VectorType(ir.DoubleType(), LANES)


def _lanes(builder: Any, source: Any, index: Any) -> Any:
    """The numbers of an array from an index on, or one number in every lane."""
    if isinstance(source.type, ir.PointerType):
        kind = ir.VectorType(source.type.pointee, LANES)
        return builder.load(builder.bitcast(builder.gep(source, [index]), kind.as_pointer()), align=4)
    first = builder.insert_element(ir.VectorType(source.type, LANES)(ir.Undefined), source, _I32(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_I32, LANES)(None))


@operation(types.int64)
def reaching(builder: Any, index: Any, *sources: Any) -> Any:
    """The mask of the lanes in which `entry * scale + shift >= floor`. The floor is one number."""
    entry, scale, shift, floor = (_lanes(builder, source, index) for source in sources)
    reached = builder.fcmp_ordered(">=", builder.fadd(builder.fmul(entry, scale), shift), floor)
    return builder.zext(builder.bitcast(reached, ir.IntType(LANES)), _I64)


@operation(types.none)
def turn_square(builder: Any, source: Any, first: Any, step: Any, out: Any, out_first: Any, out_step: Any) -> None:
    """Transpose SQUARE x SQUARE numbers. Each side has the flat index of its corner, and the length of its rows."""
    kind = ir.VectorType(source.type.pointee, SQUARE)

    def address(array: Any, corner: Any, length: Any, row: int) -> Any:
        return builder.bitcast(
            builder.gep(array, [builder.add(corner, builder.mul(length, _I64(row)))]), kind.as_pointer()
        )

    rows, half = [builder.load(address(source, first, step, row), align=4) for row in range(SQUARE)], SQUARE // 2
    zips = [ir.VectorType(_I32, SQUARE)([at + i // 2 + i % 2 * SQUARE for i in range(SQUARE)]) for at in (0, half)]
    for _ in range(half.bit_length()):  # each round interleaves the upper rows with the lower
        rows = [builder.shuffle_vector(rows[row], rows[row + half], lanes) for row in range(half) for lanes in zips]
    for row, values in enumerate(rows):
        builder.store(values, address(out, out_first, out_step, row), align=4)


@operation(types.int64)
def count(builder: Any, mask: Any) -> Any:
    return builder.ctpop(mask)


@operation(types.int64)
def lowest(builder: Any, mask: Any) -> Any:
    """The position of the lowest set bit."""
    return builder.cttz(mask, cgutils.false_bit)


@operation(types.float64)
def sum_of_products(builder: Any, one: Any, other: Any, size: Any, of_differences: Any) -> Any:
    """The float64 sum of a b, or of (a - b)^2, over a multiple of LANES entries.

    The order of the additions is fixed, so equal rows get equal sums in every kernel and on every CPU.
    """
    sums = cgutils.alloca_once_value(builder, _SUMS(None))
    with builder.if_else(of_differences) as branches:
        for branch, subtract in zip(branches, (True, False), strict=True):
            with branch, cgutils.for_range_slice(builder, _I64(0), size, _I64(LANES)) as (index, _):
                a, b = (builder.fpext(_lanes(builder, row, index), _SUMS) for row in (one, other))
                if subtract:
                    a = b = builder.fsub(a, b)
                builder.store(builder.fadd(builder.load(sums), builder.fmul(a, b)), sums)
    total, width = builder.load(sums), LANES
    while width := width // 2:
        halves = (ir.VectorType(_I32, width)(list(range(first, first + width))) for first in (0, width))
        total = builder.fadd(*(builder.shuffle_vector(total, total, half) for half in halves))
    return builder.extract_element(total, _I32(0))


@operation(types.none)
def multiply_panel(builder: Any, rows: Any, panel: Any, pairs: Any, out: Any) -> None:
    """Write GROUP x PANEL dot products of int16 rows. An int32 holds a pair of them, and the panel is pairs x items."""
    lanes, vectors = (16, 4) if HAS_AVX512 else (8, 2)  # so that all the sums stay in registers
    kind = ir.VectorType(_I32, lanes)
    alternate = [kind(list(range(first, 2 * lanes, 2))) for first in (0, 1)]

    def at(array: Any, index: Any, more: int) -> Any:
        return builder.bitcast(builder.gep(array, [builder.add(index, _I64(more))]), kind.as_pointer())

    def unpaired(vector: Any) -> Any:
        halves = builder.bitcast(vector, ir.VectorType(ir.IntType(16), 2 * lanes))
        return builder.sext(halves, ir.VectorType(_I32, 2 * lanes))

    with cgutils.for_range_slice(builder, _I64(0), _I64(PANEL), _I64(lanes * vectors)) as (left, _):
        sums = [[cgutils.alloca_once_value(builder, kind(None)) for _ in range(vectors)] for _ in range(GROUP)]
        with cgutils.for_range(builder, pairs) as pair:
            first = builder.add(builder.mul(pair.index, _I64(PANEL)), left)
            items = [unpaired(builder.load(at(panel, first, part * lanes), align=4)) for part in range(vectors)]
            for row, totals in enumerate(sums):
                value = builder.load(builder.gep(rows, [builder.add(builder.mul(pairs, _I64(row)), pair.index)]))
                query = unpaired(splat(builder, value, kind))
                for item, total in zip(items, totals, strict=True):
                    products = builder.mul(query, item)
                    both = builder.add(*(builder.shuffle_vector(products, products, each) for each in alternate))
                    builder.store(builder.add(builder.load(total), both), total)
        for row, totals in enumerate(sums):
            for part, total in enumerate(totals):
                builder.store(builder.load(total), at(out, left, row * PANEL + part * lanes), align=4)
