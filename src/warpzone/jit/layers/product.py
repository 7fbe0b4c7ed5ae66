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

from warpzone.jit.kernels import kernel
from warpzone.jit.layers.panels import PANEL_FLOATS, Matrix, fill, new_panel
from warpzone.jit.layers.vectors import FLOAT, INDEX, LANES, Emitter

_DEPTH = PANEL_FLOATS // LANES


def _tile(height: int) -> Any:
    """`height` rows of the product with one panel, summed in registers."""

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
        a, a_rows, terms, panel, c, c_rows, bias = range(7)
        row, (first, count, column, c_column) = values[7], cgutils.unpack_tuple(builder, values[8])
        code = Emitter(context, builder, signature, values)
        starts = [code.load(a_rows, row, i, kind=INDEX) for i in range(height)]
        sums = [code.total() for _ in starts]
        with cgutils.for_range(builder, count) as loop:
            term = code.load(terms, first, loop.index, kind=INDEX)
            right = code.load(panel, builder.mul(loop.index, INDEX(LANES)))
            for start, total in zip(starts, sums, strict=True):
                code.add_product(total, code.load(a, start, term, kind=FLOAT), right)
        goals = [(c, code.load(c_rows, row, i, kind=INDEX), c_column) for i in range(height)]
        biases: list[Any] = [(bias, column)] * height
        with builder.if_else(builder.icmp_signed(">=", column, INDEX(0))) as branches:
            for branch, bases in zip(branches, (biases, goals), strict=True):
                with branch:
                    for total, base, goal in zip(sums, bases, goals, strict=True):
                        code.store(builder.fadd(code.load(*base), builder.load(total)), *goal)
        return INDEX(height)

    @intrinsic
    def tile(typing, a, a_rows, terms, panel, c, c_rows, bias, row, place):  # type: ignore[no-untyped-def]
        """The sums are added to `bias` from `column` on, or to `c` if `column` is negative."""
        return types.intp(a, a_rows, terms, panel, c, c_rows, bias, types.intp, place), emit

    return tile


_six_rows, _four_rows, _one_row = _tile(6), _tile(4), _tile(1)


@kernel
def multiply(left: Matrix, right: Matrix, result: Matrix, bias: np.ndarray) -> None:
    """result = left @ right + bias, or result += left @ right if `bias` is empty.

    Each group of `LANES` columns must lie side by side in `result`, and suit `fill` in `right`.
    """
    (a, a_rows, a_terms), (c, c_rows, c_columns) = left, result
    panel = new_panel(PANEL_FLOATS)
    for first in range(0, len(a_terms), _DEPTH):
        count = min(_DEPTH, len(a_terms) - first)
        for column in range(0, len(right[2]), LANES):
            fill(panel, right, first, count, column, np.int64(1))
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
