"""An area resize of a grey frame to 84 or 42 pixels square, a whole row at a time."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from warpzone.jit.intrinsics import pointer_into
from warpzone.jit.kernels import kernel
from warpzone.nes.state import HEIGHT, WIDTH

_BYTE, _SHORT, _INDEX = ir.IntType(8), ir.IntType(16), ir.IntType(32)


def _overlaps(source: int, target: int, total: int) -> tuple[np.ndarray, np.ndarray]:
    """The source pixels that each target pixel may cover, and weights that sum to `total`."""
    # In these units a source pixel is `target` long and a target pixel is `source` long.
    starts = np.arange(target)[:, None] * source
    most = (-(-(starts + source) // target) - starts // target).max()
    pixels = np.minimum(starts // target, source - most) + np.arange(most)
    covered = np.minimum((pixels + 1) * target, starts + source) - np.maximum(
        pixels * target, starts
    )
    return pixels, (covered.clip(0) * total // source).astype(np.uint16)


def _row_shrinker(size: int) -> tuple[np.ndarray, np.ndarray, Any]:
    # Totals of 40 and 128 keep every weight whole. Sums must stay within 16 bits.
    lines, line_weights = _overlaps(HEIGHT, size, total=40)
    columns, column_weights = _overlaps(WIDTH, size, total=128)

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> None:
        _, start, stride, _, _ = values

        def at(argument: int, index: ir.Value, kind: ir.Type) -> ir.Value:
            array = signature.args[argument], values[argument]
            return pointer_into(context, builder, *array, [index], kind)

        def pick(vector: ir.Value, lanes: Any) -> ir.Value:
            return builder.shuffle_vector(vector, vector, _constant(_INDEX, lanes))

        down = _constant(_SHORT, [10] * WIDTH)
        for tap in range(lines.shape[1]):
            index = builder.add(start, builder.mul(stride, stride.type(tap)))
            line = builder.load(at(0, index, ir.VectorType(_BYTE, WIDTH)), align=1)
            weight = builder.load(at(3, start.type(tap), ir.VectorType(_SHORT, 1)), align=2)
            down = builder.add(
                down, builder.mul(builder.zext(line, down.type), pick(weight, [0] * WIDTH))
            )
        down = builder.udiv(down, _constant(_SHORT, [20] * WIDTH))

        # Filtering at every column and then picking is far quicker than picking for each tap.
        firsts = columns[:, 0]
        across = _constant(_SHORT, [128] * WIDTH)
        for tap, tap_weights in enumerate(column_weights.T):
            spread = np.zeros(WIDTH, int)
            spread[firsts] = tap_weights
            moved = pick(down, np.arange(WIDTH) + tap)
            across = builder.add(across, builder.mul(moved, _constant(_SHORT, spread)))
        high_bytes = pick(builder.bitcast(across, ir.VectorType(_BYTE, 2 * WIDTH)), 2 * firsts + 1)
        builder.store(high_bytes, at(4, start.type(0), high_bytes.type), align=1)

    @intrinsic
    def shrink_row(
        typing: Any, canvas: Any, start: Any, stride: Any, weights: Any, out: Any
    ) -> Any:
        return types.void(canvas, types.intp, types.intp, weights, out), emit

    return lines[:, 0].copy(), line_weights, shrink_row


def _constant(kind: ir.IntType, lanes: Any) -> ir.Constant:
    return ir.Constant(ir.VectorType(kind, len(lanes)), [int(lane) for lane in lanes])


_FIRST_84, _WEIGHTS_84, _row_of_84 = _row_shrinker(84)
_FIRST_42, _WEIGHTS_42, _row_of_42 = _row_shrinker(42)


@kernel
def shrink(canvas: np.ndarray, stride: int, out: np.ndarray) -> None:
    if out.shape == (84, 84):
        for row in range(84):
            _row_of_84(canvas, _FIRST_84[row] * stride, stride, _WEIGHTS_84[row], out[row])
    elif out.shape == (42, 42):
        for row in range(42):
            _row_of_42(canvas, _FIRST_42[row] * stride, stride, _WEIGHTS_42[row], out[row])
