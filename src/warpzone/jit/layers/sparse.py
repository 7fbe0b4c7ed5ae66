"""The matrix product for a left side that is largely zeros, as ReLU's outputs and gradients are."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from warpzone.jit.kernels import kernel
from warpzone.jit.layers.panels import PANEL_FLOATS, Matrix, fill, new_panel
from warpzone.jit.layers.vectors import FLOAT, INDEX, LANES, Emitter

_GROUPS = 4
WIDE = _GROUPS * LANES
"""A panel is this wide and this deep, so that one word has a bit for each of its rows."""
_FLOATS_IN_CACHE = 250_000
_ROWS_AHEAD = 8


@intrinsic
def _nonzero_bits(typing: Any, values: Any, row: Any) -> Any:
    def emit(context: Any, builder: ir.IRBuilder, signature: Any, given: Any) -> ir.Value:
        code, kind = Emitter(context, builder, signature, given), ir.VectorType(FLOAT, WIDE)
        numbers = code.load(0, builder.mul(given[1], INDEX(WIDE)), kind=kind)
        return builder.bitcast(builder.fcmp_unordered("!=", numbers, kind(None)), INDEX)

    return types.int64(values, types.intp), emit


@intrinsic
def _row(typing, values, panel, c, c_columns, bias, place):  # type: ignore[no-untyped-def]
    """One row of the product, from the terms whose bits are set, added to `bias` or to `c`."""

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, given: Any) -> None:
        values, panel, c, c_columns, bias = range(5)
        first, bits, c_row, column, is_fresh = cgutils.unpack_tuple(builder, given[5])
        code = Emitter(context, builder, signature, given)
        sums = {lane: code.total() for lane in range(0, WIDE, LANES)}
        goals = {lane: (c, c_row, code.load(c_columns, column, lane, kind=INDEX)) for lane in sums}
        biases = {lane: (bias, column, lane) for lane in sums}
        with builder.if_else(is_fresh) as branches:
            for branch, bases in zip(branches, (biases, goals), strict=True):
                with branch:
                    for lane, total in sums.items():
                        builder.store(code.load(*bases[lane]), total)

        waiting = cgutils.alloca_once_value(builder, bits)
        test, body, end = (builder.append_basic_block() for _ in range(3))
        builder.branch(test)
        builder.position_at_end(test)
        bits = builder.load(waiting)
        builder.cbranch(builder.icmp_unsigned("!=", bits, INDEX(0)), body, end)
        builder.position_at_end(body)
        term = builder.cttz(bits, cgutils.true_bit)
        builder.store(builder.and_(bits, builder.sub(bits, INDEX(1))), waiting)
        value = code.load(values, first, term, kind=FLOAT)
        for lane, total in sums.items():
            code.add_product(total, value, code.load(panel, builder.mul(term, INDEX(WIDE)), lane))
        builder.branch(test)
        builder.position_at_end(end)
        for lane, total in sums.items():
            code.store(builder.load(total), *goals[lane])

    return types.void(values, panel, c, c_columns, bias, place), emit


@intrinsic
def _prefetch(typing: Any, array: Any, at: Any) -> Any:
    def emit(context: Any, builder: ir.IRBuilder, signature: Any, given: Any) -> None:
        start, flag = context.make_array(array)(context, builder, given[0]).data, ir.IntType(32)
        pointer = builder.bitcast(builder.gep(start, [given[1]]), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [pointer.type, flag, flag, flag])
        prefetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(prefetch, [pointer, flag(0), flag(2), flag(1)])

    return types.void(array, types.intp), emit


@kernel(forceinline=True)
def _ask_for(matrix: Matrix, first: int, column: int, line: int) -> None:
    """One of a panel's `WIDE` runs of numbers that lie side by side."""
    b, rows, columns = matrix
    if columns[1] - columns[0] == 1:
        first += line
    else:
        column += line
    if first < len(rows):
        for lane in range(0, WIDE, LANES):
            _prefetch(b, rows[first] + columns[column] + lane)


@kernel
def multiply_sparse(left: Matrix, right: Matrix, result: Matrix, bias: np.ndarray) -> None:
    """As `multiply`, for a multiple of `WIDE` columns. `left` too must suit `fill`."""
    (c, c_rows, c_columns), rows, terms = result, len(left[1]), len(left[2])
    panel, values = new_panel(PANEL_FLOATS), new_panel(rows * WIDE)
    bits, top, groups = np.empty(rows, np.int64), np.int64(0), np.int64(_GROUPS)
    is_large = len(right[0]) > _FLOATS_IN_CACHE
    for first in range(0, terms, WIDE):
        fill(values, left, top, rows, first, groups)
        for row in range(rows):
            bits[row] = _nonzero_bits(values, row)
        is_fresh = first == 0 and len(bias) > 0
        for column in range(0, len(right[2]), WIDE):
            fill(panel, right, first, min(WIDE, terms - first), column, groups)
            is_last = column + WIDE == len(right[2])
            upcoming = (first + WIDE, 0) if is_last else (first, column + WIDE)
            for row in range(rows):
                if is_large:  # memory is slow, and the CPU cannot guess such leaps
                    for line in range(row * WIDE // rows, (row + 1) * WIDE // rows):
                        _ask_for(right, *upcoming, line)
                if row + _ROWS_AHEAD < rows:
                    for lane in range(0, WIDE, LANES):
                        _prefetch(c, c_rows[row + _ROWS_AHEAD] + c_columns[column + lane])
                if bits[row] or is_fresh:
                    place = row * WIDE, bits[row], c_rows[row], column, is_fresh
                    _row(values, panel, c, c_columns, bias, place)
