"""Copying part of a matrix into a panel, where a product's inner loop reads it in order."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from warpzone.jit.kernels import kernel
from warpzone.jit.layers.vectors import FLOAT, INDEX, LANES, Emitter

Matrix = tuple[np.ndarray, np.ndarray, np.ndarray]
"""A flat array, and offsets of rows and of columns: [i, j] is at the sum of its two offsets."""
PANEL_FLOATS = 4096  # so that a panel stays in the fastest cache


@intrinsic
def _copy_row(typing: Any, b: Any, panel: Any, start: Any, row: Any) -> Any:
    def emit(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> None:
        code = Emitter(context, builder, signature, values)
        code.store(code.load(0, values[2]), 1, builder.mul(values[3], INDEX(LANES)))

    return types.void(b, panel, types.intp, types.intp), emit


@intrinsic
def _turn_four_rows(typing, b, panel, start, stride, row, step):  # type: ignore[no-untyped-def]
    """Fill four rows of a panel, `step` apart, from `LANES` runs of four, `stride` apart."""

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> None:
        code, (start, stride, row, step) = Emitter(context, builder, signature, values), values[2:]
        offsets = [builder.mul(stride, INDEX(lane)) for lane in range(LANES)]
        runs = [code.load(0, start, offset, kind=ir.VectorType(FLOAT, 4)) for offset in offsets]
        # Four 4 x 4 blocks side by side, so that no shuffle moves a number out of its block.
        halves = [code.pick(runs[i], runs[i + 4], range(8)) for i in (0, 1, 2, 3, 8, 9, 10, 11)]
        rows = [code.pick(halves[i], halves[i + 4], range(LANES)) for i in range(4)]
        low = [block + lane for block in range(0, LANES, 4) for lane in (0, LANES, 1, LANES + 1)]
        zips = low, [lane + 2 for lane in low]
        for _ in range(2):
            rows = [code.pick(rows[i], rows[i + 2], lanes) for i in (0, 1) for lanes in zips]
        for vector in rows:
            code.store(vector, 1, builder.mul(row, INDEX(LANES)))
            row = builder.add(row, step)

    return types.void(b, panel, *[types.intp] * 4), emit


@kernel
def new_panel(floats: int) -> np.ndarray:
    room = np.empty(floats + LANES, np.float32)
    return room[-np.intp(room.ctypes.data) % 64 // 4 :]  # from the start of a cache line


@kernel
def fill(
    panel: np.ndarray, matrix: Matrix, first: int, count: int, column: int, groups: int
) -> None:
    """Take `count` rows from `first`, and `groups` of `LANES` columns, with zeros past the last.

    Each group must lie side by side, or be evenly spaced with the rows side by side.
    """
    b, rows, columns = matrix
    for group in range(groups):
        left = column + group * LANES
        done, lanes = 0, min(LANES, len(columns) - left)
        if lanes == LANES:
            stride = columns[left + 1] - columns[left]
            if stride == 1:
                done = count
                for k in range(count):
                    _copy_row(b, panel, rows[first + k] + columns[left], k * groups + group)
            else:
                done, start = count - count % 4, rows[first] + columns[left]
                for k in range(0, done, 4):
                    _turn_four_rows(b, panel, start + k, stride, k * groups + group, groups)
        for k in range(done, count):
            at = (k * groups + group) * LANES
            for lane in range(LANES):
                panel[at + lane] = b[rows[first + k] + columns[left + lane]] if lane < lanes else 0
