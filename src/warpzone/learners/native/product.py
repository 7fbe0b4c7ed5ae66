"""One matrix product, whose operands are found through tables of offsets.

With the right tables it is a dense layer, a convolution, or the gradient of either, and no patch
of a picture is ever copied.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from warpzone.compiled import kernel
from warpzone.intrinsics import pointer_into

Matrix = tuple[np.ndarray, np.ndarray, np.ndarray]
"""A flat array, and offsets of rows and of columns: [i, j] is at the sum of its two offsets."""
LANES = 16
"""Columns are worked on in groups of this many."""
WIDE = 4 * LANES
_PANEL_ROWS = 256  # so that a panel stays in the fastest cache
_FLOAT, _INDEX = ir.FloatType(), ir.IntType(64)
_VECTOR = ir.VectorType(_FLOAT, LANES)


class _Emitter:
    """Loads and stores on an intrinsic's arguments, which are flat arrays known by position."""

    def __init__(self, context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> None:
        self._context, self._builder = context, builder
        self._arguments = list(zip(signature.args, values, strict=True))

    def at(self, array: int, *offsets: ir.Value | int, kind: ir.Type = _FLOAT) -> ir.Value:
        index = _INDEX(0)
        for offset in offsets:
            index = self._builder.add(index, _INDEX(offset) if isinstance(offset, int) else offset)
        return pointer_into(self._context, self._builder, *self._arguments[array], index, kind)

    def load(self, array: int, *offsets: ir.Value | int, kind: ir.Type = _VECTOR) -> ir.Value:
        return self._builder.load(self.at(array, *offsets, kind=kind), align=4)

    def store(self, value: ir.Value, array: int, *offsets: ir.Value | int) -> None:
        self._builder.store(value, self.at(array, *offsets, kind=value.type), align=4)

    def total(self) -> ir.Value:
        return cgutils.alloca_once_value(self._builder, _VECTOR(None))

    def add_product(self, total: ir.Value, number: ir.Value, vector: ir.Value) -> None:
        builder = self._builder
        one = builder.insert_element(_VECTOR(None), number, _INDEX(0))
        product = builder.fmul(self.pick(one, one, [0] * LANES), vector, flags=["contract"])
        builder.store(builder.fadd(builder.load(total), product, flags=["contract"]), total)

    def pick(self, first: ir.Value, second: ir.Value, lanes: Any) -> ir.Value:
        chosen = ir.Constant(ir.VectorType(ir.IntType(32), len(lanes)), list(lanes))
        return self._builder.shuffle_vector(first, second, chosen)


def _tile(height: int) -> Any:
    """`height` rows of the product with one panel, summed in registers."""

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
        a, a_rows, terms, panel, c, c_rows, bias = range(7)
        row, (first, count, column, c_column) = values[7], cgutils.unpack_tuple(builder, values[8])
        code = _Emitter(context, builder, signature, values)
        starts = [code.at(a, code.load(a_rows, row, i, kind=_INDEX)) for i in range(height)]
        sums = [code.total() for _ in starts]
        with cgutils.for_range(builder, count) as loop:
            term = code.load(terms, first, loop.index, kind=_INDEX)
            right = code.load(panel, builder.mul(loop.index, _INDEX(LANES)))
            for start, total in zip(starts, sums, strict=True):
                code.add_product(total, builder.load(builder.gep(start, [term])), right)
        is_fresh = builder.icmp_signed(">=", column, _INDEX(0))
        for i, total in enumerate(sums):
            goal = code.at(c, code.load(c_rows, row, i, kind=_INDEX), c_column, kind=_VECTOR)
            base = builder.select(is_fresh, code.at(bias, column, kind=_VECTOR), goal)
            total = builder.fadd(builder.load(base, align=4), builder.load(total))
            builder.store(total, goal, align=4)
        return _INDEX(height)

    @intrinsic
    def tile(typing, a, a_rows, terms, panel, c, c_rows, bias, row, place):  # type: ignore[no-untyped-def]
        """The sums are added to `bias` from `column` on, or to `c` if `column` is negative."""
        return types.intp(a, a_rows, terms, panel, c, c_rows, bias, types.intp, place), emit

    return tile


_six_rows, _four_rows, _one_row = _tile(6), _tile(4), _tile(1)


@intrinsic
def _copy_row(typing: Any, b: Any, panel: Any, start: Any, row: Any) -> Any:
    def emit(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> None:
        code = _Emitter(context, builder, signature, values)
        code.store(code.load(0, values[2]), 1, builder.mul(values[3], _INDEX(LANES)))

    return types.void(b, panel, types.intp, types.intp), emit


@intrinsic
def _turn_four_rows(typing: Any, b: Any, panel: Any, start: Any, stride: Any, row: Any) -> Any:
    """Fill four rows of a panel from `LANES` runs of four numbers, `stride` apart."""

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> None:
        code, (start, stride, row) = _Emitter(context, builder, signature, values), values[2:]
        offsets = [builder.mul(stride, _INDEX(lane)) for lane in range(LANES)]
        runs = [code.load(0, start, offset, kind=ir.VectorType(_FLOAT, 4)) for offset in offsets]
        # Four 4 x 4 blocks side by side, so that no shuffle moves a number out of its block.
        halves = [code.pick(runs[i], runs[i + 4], range(8)) for i in (0, 1, 2, 3, 8, 9, 10, 11)]
        rows = [code.pick(halves[i], halves[i + 4], range(LANES)) for i in range(4)]
        low = [block + lane for block in range(0, LANES, 4) for lane in (0, LANES, 1, LANES + 1)]
        zips = low, [lane + 2 for lane in low]
        for _ in range(2):
            rows = [code.pick(rows[i], rows[i + 2], lanes) for i in (0, 1) for lanes in zips]
        for i, vector in enumerate(rows):
            code.store(vector, 1, builder.mul(row, _INDEX(LANES)), i * LANES)

    return types.void(b, panel, *[types.intp] * 3), emit


@kernel
def _new_panel() -> np.ndarray:
    room = np.empty((_PANEL_ROWS + 1) * LANES, np.float32)
    return room[-np.intp(room.ctypes.data) % 64 // 4 :]  # from the start of a cache line


@kernel
def multiply(left: Matrix, right: Matrix, result: Matrix, bias: np.ndarray) -> None:
    """result = left @ right + bias, or result += left @ right if `bias` is empty.

    Each group of `LANES` columns must lie side by side in `result`. They must in `right` too,
    unless they are evenly spaced there and its rows lie side by side. Nothing checks the bounds.
    """
    (a, a_rows, a_terms), (b, b_terms, b_columns), (c, c_rows, c_columns) = left, right, result
    panel, stride = _new_panel(), b_columns[1] - b_columns[0]
    for first in range(0, len(a_terms), _PANEL_ROWS):
        count = min(_PANEL_ROWS, len(a_terms) - first)
        for column in range(0, len(b_columns), LANES):
            if stride == 1:
                for k in range(count):
                    _copy_row(b, panel, b_terms[first + k] + b_columns[column], k)
            else:
                start = b_terms[first] + b_columns[column]
                for k in range(0, count - 3, 4):
                    _turn_four_rows(b, panel, start + k, stride, k)
                for k in range(count - count % 4, count):
                    for lane in range(LANES):
                        panel[k * LANES + lane] = b[start + k + lane * stride]

            place = first, count, column if first == 0 and len(bias) else -1, c_columns[column]
            row = 0
            while row < len(a_rows):
                spare = len(a_rows) - row
                if spare >= 6 and spare != 8:
                    row += _six_rows(a, a_rows, a_terms, panel, c, c_rows, bias, row, place)
                elif spare >= 4:
                    row += _four_rows(a, a_rows, a_terms, panel, c, c_rows, bias, row, place)
                else:
                    row += _one_row(a, a_rows, a_terms, panel, c, c_rows, bias, row, place)


@intrinsic
def _sparse_row(typing, values, terms, panel, c, c_columns, place):  # type: ignore[no-untyped-def]
    """One row of the product with a wide panel, from only its terms that are not zero."""

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> None:
        values, terms, panel, c, c_columns = range(5)
        first, count, c_row, column, is_fresh = cgutils.unpack_tuple(builder, arguments[5])
        code = _Emitter(context, builder, signature, arguments)
        sums = {lane: code.total() for lane in range(0, WIDE, LANES)}
        with cgutils.for_range(builder, count) as loop:
            value = code.load(values, first, loop.index, kind=_FLOAT)
            term = builder.zext(code.load(terms, first, loop.index, kind=ir.IntType(16)), _INDEX)
            for lane, total in sums.items():
                code.add_product(total, value, code.load(panel, term, lane))
        for lane, total in sums.items():
            c_column = code.load(c_columns, column, lane, kind=_INDEX)
            with builder.if_then(builder.not_(is_fresh)):
                builder.store(
                    builder.fadd(builder.load(total), code.load(c, c_row, c_column)), total
                )
            code.store(builder.load(total), c, c_row, c_column)

    return types.void(values, terms, panel, c, c_columns, place), emit


@kernel
def multiply_sparse(left: Matrix, right: Matrix, result: Matrix, is_fresh: bool) -> None:
    """result = left @ right if `is_fresh`, and otherwise +=, for a `left` that is mostly zeros.

    There must be a multiple of `WIDE` columns, and each `LANES` of them must lie side by side.
    """
    (a, a_rows, a_terms), (b, b_terms, b_columns), (c, c_rows, c_columns) = left, right, result
    panel, depth = _new_panel(), _PANEL_ROWS * LANES // WIDE
    values, terms = (
        np.empty(len(a_rows) * depth, np.float32),
        np.empty(len(a_rows) * depth, np.uint16),
    )
    counts = np.empty(len(a_rows), np.int64)
    for first in range(0, len(a_terms), depth):
        block = a_terms[first : first + depth]
        for row in range(len(a_rows)):
            at = np.uint64(row * depth)
            for k in range(len(block)):  # with no branch to guess wrong
                value = a[np.uint64(a_rows[row] + block[k])]
                values[at], terms[at] = value, k * WIDE
                at += np.uint64(value != 0)
            counts[row] = np.int64(at) - row * depth
        for column in range(0, len(b_columns), WIDE):
            for group in range(WIDE // LANES):
                offset = b_columns[column + group * LANES]
                for k in range(len(block)):
                    _copy_row(b, panel, b_terms[first + k] + offset, k * (WIDE // LANES) + group)
            for row in range(len(a_rows)):
                place = row * depth, counts[row], c_rows[row], column, is_fresh and first == 0
                _sparse_row(values, terms, panel, c, c_columns, place)
