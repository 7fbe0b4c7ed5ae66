"""One layer's forward and backward pass, over a cache's worth of samples at a time.

A dense layer is a convolution with one position. Each pass returns 1, and 0 if memory ran out.
"""

import functools
from typing import Any

import numba
import numpy as np
from numba.extending import intrinsic

from warpzone.jit.kernels import Record, callback, kernel
from warpzone.jit.layers import repeats, units
from warpzone.jit.layers.product import multiply
from warpzone.jit.layers.sparse import WIDE, multiply_sparse
from warpzone.jit.layers.vectors import LANES

PLAN = np.dtype(
    [
        ("activation", np.int64),
        ("takes_pixels", np.int64),
        ("follows_relu", np.int64),
        ("samples", np.int64),  # at a time
        ("inputs", np.int64),  # numbers in one sample
        ("positions", np.int64),
        ("terms", np.int64),  # weights in one filter
        ("width", np.int64),  # filters
        ("words", np.int64),  # that cover a patch exactly, or 0
        ("gradients_at", np.int64),  # of weight, bias, gain and shift, one after another
        # The addresses of tables of offsets:
        ("patch_table", np.int64),  # where the inputs of each sample's each position begin
        ("term_table", np.int64),  # from there, the input for each of a filter's weights
        ("word_table", np.int64),
    ]
)
LONG = 512
"""Inputs this long are checked for being mostly zeros."""
_ARRAYS = "inputs centre scale weight bias gain shift sums inverse_stds outputs"
ADDRESSES = np.dtype([(name, np.int64) for name in _ARRAYS.split()])
"""A layer's arrays. A scale or gain of 0 means none. The sums are normalised if it has a gain."""


@intrinsic
def _pointer(typing: Any, address: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.inttoptr(values[0], context.get_value_type(numba.types.voidptr))

    return numba.types.voidptr(numba.int64), emit


@kernel
def _floats(address: int, start: int, end: int) -> np.ndarray:
    return numba.carray(_pointer(address + 4 * start), end - start, np.float32)


@kernel
def _table(address: int, length: int) -> np.ndarray:
    return numba.carray(_pointer(address), length, np.int64)


@kernel
def _steps(count: int, stride: int) -> np.ndarray:
    steps = np.empty(count, np.int64)
    for i in range(count):
        steps[i] = i * stride
    return steps


@kernel
def _inputs(
    plan: Record, at: Record, start: int, end: int, room: np.ndarray, sources: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The scaled inputs of some samples, and offsets of the patches and sums to work on.

    `sources` is filled for each patch with the first one that is known to equal it.
    """
    size, rows = plan.inputs, (end - start) * plan.positions
    patches, inputs = _table(plan.patch_table, rows), room
    if plan.takes_pixels:
        pixels = numba.carray(_pointer(at.inputs + start * size), (end - start) * size, np.uint8)
        centre, scale = _floats(at.centre, 0, 1)[0], _floats(at.scale, 0, 1)[0]
        for i in range(len(pixels)):
            room[i] = (np.float32(pixels[i]) - centre) * scale
        if plan.words:
            patches, lines = _distinct(plan, pixels, np.int64(1), patches, sources)
            return inputs, patches, lines
    elif at.scale:
        given = _floats(at.inputs, start * size, end * size)
        units.standardise(given, _floats(at.centre, 0, size), _floats(at.scale, 0, size), room)
    else:
        inputs = _floats(at.inputs, start * size, end * size)
    return inputs, patches, _steps(rows, plan.width)


@kernel
def _distinct(
    plan: Record, data: np.ndarray, bytes_each: int, patches: np.ndarray, sources: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    words = _table(plan.word_table, plan.words)
    return repeats.find(data, bytes_each, patches, words, plan.width, sources)


@kernel
def _is_sparse_vector(plan: Record, inputs: np.ndarray) -> bool:
    """Whether a network's own inputs are long and mostly zeros, going by the first of them."""
    if plan.follows_relu or plan.positions > 1 or plan.takes_pixels or plan.width % WIDE:
        return False
    return plan.terms >= LONG and np.count_nonzero(inputs[: plan.terms]) < plan.terms // 3


def _forward(plan: Record, at: Record, first: int, last: int) -> int:
    width, size = plan.width, plan.positions * plan.width
    room = np.empty(plan.samples * max(plan.inputs * (at.scale != 0), size), np.float32)
    sources = np.empty(plan.samples * plan.positions, np.int64)
    terms, counting = _table(plan.term_table, plan.terms), _steps(max(width, plan.terms), 1)
    weight = _floats(at.weight, 0, width * plan.terms)
    right = weight, counting[: plan.terms], _steps(width, plan.terms)
    gain, shift = _floats(at.gain, 0, width), _floats(at.shift, 0, width)
    for start in range(first, last, plan.samples):
        end = min(start + plan.samples, last)
        inputs, patches, lines = _inputs(plan, at, start, end, room, sources)
        if plan.words and not plan.takes_pixels:
            patches, lines = _distinct(plan, inputs.view(np.uint8), np.int64(4), patches, sources)
        sums = _floats(at.sums, start * size, end * size)
        left, result = (inputs, patches, terms), (sums, lines, counting)
        if (plan.follows_relu and width % WIDE == 0) or _is_sparse_vector(plan, inputs):
            multiply_sparse(left, right, result, _floats(at.bias, 0, width))
        else:
            multiply(left, right, result, _floats(at.bias, 0, width))
        if plan.words:
            repeats.copy_sums(sums, width, sources)
        if at.gain:
            units.normalise(sums, _floats(at.inverse_stds, start, end))
            units.stretch(sums, gain, shift, room)
            sums = room
        units.activate(plan.activation, sums, _floats(at.outputs, start * size, end * size))
    return 1


def _backward(
    plan: Record,
    at: Record,
    first: int,
    last: int,
    grad_outputs: int,
    grad_inputs: int,
    totals: int,
) -> int:
    """The last three are addresses. `grad_` arrays begin at sample `first`; the second may be 0."""
    width, size, weights = plan.width, plan.positions * plan.width, plan.width * plan.terms
    gradients = _floats(totals, 0, weights + 3 * width)
    room = np.empty(plan.samples * max(plan.inputs * (at.scale != 0), size), np.float32)
    sources = np.empty(plan.samples * plan.positions, np.int64)
    grad_sums, grad_bias = np.empty(plan.samples * size, np.float32), np.zeros(size, np.float32)
    zeros = np.zeros(max(width, plan.terms), np.float32)
    terms, counting = _table(plan.term_table, plan.terms), _steps(max(width, plan.terms), 1)
    filters, each_filter = _steps(width, plan.terms), counting[:width]
    weight = _floats(at.weight, 0, weights), filters, counting[: plan.terms]
    gain, shift = _floats(at.gain, 0, width), _floats(at.shift, 0, width)
    for i in range(weights, weights + 3 * width):
        gradients[i] = 0

    # ReLU gives no gradient to most sums. A first layer's inputs may lie in any order.
    lie_in_groups = not plan.takes_pixels and plan.terms % LANES == 0
    is_sparse = plan.activation == units.RELU and not at.gain
    is_sparse = is_sparse and lie_in_groups and plan.terms % WIDE == 0
    is_long_vector = plan.terms >= LONG and not plan.follows_relu
    term_major = not is_sparse and (plan.positions > 1 or not lie_in_groups or is_long_vector)
    grad_weight = np.empty(weights, np.float32) if term_major else gradients

    for start in range(first, last, plan.samples):
        end = min(start + plan.samples, last)
        before = sums = _floats(at.sums, start * size, end * size)
        grad_sum = grad_sums[: len(sums)]
        grad_output = _floats(grad_outputs, (start - first) * size, (end - first) * size)
        if at.gain:
            units.stretch(sums, gain, shift, room)
            before = room
        units.activation_gradient(plan.activation, before, grad_output, grad_sum)
        if at.gain:
            inverse_stds, grad_norm = (
                _floats(at.inverse_stds, start, end),
                gradients[weights + width :],
            )
            units.normalisation_gradient(sums, inverse_stds, gain, grad_sum, grad_norm)
        units.add_rows(grad_sum, grad_bias)

        inputs, patches, lines = _inputs(plan, at, start, end, room, sources)
        if plan.words and plan.takes_pixels:
            repeats.gather_gradients(grad_sum, width, sources)
        base = zeros[: len(zeros) * (start == first)]
        left, right = (grad_sum, each_filter, lines), (inputs, patches, terms)
        if is_sparse:
            multiply_sparse(left, right, (grad_weight, filters, counting), base)
        elif term_major:
            result = grad_weight, _steps(plan.terms, width), counting
            left, right = (inputs, terms, patches), (grad_sum, lines, each_filter)
            if _is_sparse_vector(plan, inputs):
                multiply_sparse(left, right, result, base)
            else:
                multiply(left, right, result, base)
        else:
            multiply(left, right, (grad_weight, filters, counting), base)

        if grad_inputs:
            grad_input = _floats(
                grad_inputs, (start - first) * plan.inputs, (end - first) * plan.inputs
            )
            for i in range(len(grad_input)):  # patches overlap, so their gradients are added up
                grad_input[i] = 0
            left, result = (grad_sum, lines, each_filter), (grad_input, patches, terms)
            if is_sparse:
                multiply_sparse(left, weight, result, zeros[:0])
            else:
                multiply(left, weight, result, zeros[:0])

    units.add_rows(grad_bias, gradients[weights : weights + width])
    if term_major:
        for row in range(width):
            for term in range(plan.terms):
                gradients[row * plan.terms + term] = grad_weight[term * width + row]
    return 1


@functools.cache
def compiled(is_backward: bool) -> Any:
    records, numbers = (
        map(numba.from_dtype, (PLAN, ADDRESSES)),
        [numba.int64] * (5 if is_backward else 2),
    )
    return callback(_backward if is_backward else _forward, numba.int64(*records, *numbers))
