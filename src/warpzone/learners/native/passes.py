"""One layer's forward and backward pass over a batch, a cache's worth of samples at a time.

A dense layer is a convolution with one position. Arrays are flat, and `part` of `parts` says which
share of the samples a thread takes.
"""

from typing import NamedTuple

import numpy as np
from numba import prange

from warpzone.compiled import kernel
from warpzone.learners.native import units
from warpzone.learners.native.product import multiply


class Plan(NamedTuple):
    """A layer's sizes, and its tables of offsets for `samples` samples."""

    activation: int
    samples: int
    inputs: int
    """Numbers that one sample brings."""
    positions: int
    patches: np.ndarray
    """Where the inputs of each sample's each position begin."""
    terms: np.ndarray
    """From there, where the input for each of a filter's weights lies."""
    rows: np.ndarray
    """Where the outputs of each sample's each position begin."""
    filters: np.ndarray
    """Where each filter's weights begin."""
    turned: np.ndarray
    """Where each term's weights begin, if they are stored by term and not by filter."""
    counting: np.ndarray


class Arrays(NamedTuple):
    """Those that a layer has no use for are empty."""

    pixels: np.ndarray
    inputs: np.ndarray
    weight: np.ndarray
    bias: np.ndarray
    gain: np.ndarray
    shift: np.ndarray
    sums: np.ndarray
    """Before the activation; normalised, if the layer has a `gain`."""
    scales: np.ndarray
    outputs: np.ndarray
    pixel_scale: np.float32
    pixel_shift: np.float32


class Slopes(NamedTuple):
    """The loss's gradient by each of these. The last three have a row for each part."""

    outputs: np.ndarray
    inputs: np.ndarray
    weight: np.ndarray
    bias: np.ndarray
    """For each position apart."""
    gain_and_shift: np.ndarray
    is_turned: bool
    """Whether `weight` is stored by term."""


@kernel
def _inputs_of(arrays: Arrays, start: int, end: int, room: np.ndarray) -> np.ndarray:
    if not len(arrays.pixels):
        return arrays.inputs[start:end]
    pixels = arrays.pixels[start:end]
    for i in range(len(pixels)):
        room[i] = np.float32(pixels[i]) * arrays.pixel_scale + arrays.pixel_shift
    return room


@kernel
def forward(plan: Plan, arrays: Arrays, part: int, parts: int) -> None:
    width, terms = len(plan.filters), len(plan.terms)
    size = plan.positions * width
    batch = len(arrays.outputs) // size
    room = np.empty(plan.samples * max(plan.inputs * (len(arrays.pixels) > 0), size), np.float32)
    last = batch * (part + 1) // parts
    for start in range(batch * part // parts, last, plan.samples):
        end = min(start + plan.samples, last)
        rows = (end - start) * plan.positions
        inputs = _inputs_of(arrays, start * plan.inputs, end * plan.inputs, room)
        sums = arrays.sums[start * size : end * size]
        a = inputs, plan.patches[:rows], plan.terms
        b = arrays.weight, plan.counting[:terms], plan.filters
        multiply(a, b, (sums, plan.rows, plan.counting), arrays.bias)
        if len(arrays.gain):
            table = sums.reshape(rows, width)
            units.normalise(table, arrays.scales[start:end])
            sums = room[: len(sums)]
            units.stretch(table, arrays.gain, arrays.shift, sums.reshape(rows, width))
        units.activate(plan.activation, sums, arrays.outputs[start * size : end * size])


@kernel
def backward(plan: Plan, arrays: Arrays, slopes: Slopes, part: int, parts: int) -> None:
    width, terms = len(plan.filters), len(plan.terms)
    size = plan.positions * width
    batch = len(arrays.outputs) // size
    room = np.empty(plan.samples * max(plan.inputs * (len(arrays.pixels) > 0), size), np.float32)
    by_sums = np.empty(plan.samples * size, np.float32)
    zeros = np.zeros(max(width, terms), np.float32)
    first, last = batch * part // parts, batch * (part + 1) // parts
    for start in range(first, last, plan.samples):
        end = min(start + plan.samples, last)
        rows = (end - start) * plan.positions
        sums = arrays.sums[start * size : end * size]
        table, before, by_sum = sums.reshape(rows, width), sums, by_sums[: len(sums)]
        if len(arrays.gain):
            before = room[: len(sums)]
            units.stretch(table, arrays.gain, arrays.shift, before.reshape(rows, width))
        units.activation_gradient(plan.activation, before, slopes.outputs[start * size :], by_sum)
        if len(arrays.gain):
            by_row, totals = by_sum.reshape(rows, width), slopes.gain_and_shift[part]
            units.normalisation_gradient(table, arrays.scales[start:], arrays.gain, by_row, totals)
        by_bias, by_sample = slopes.bias[part], by_sum.reshape(end - start, size)
        for sample in range(end - start):
            for i in range(size):
                by_bias[i] += by_sample[sample, i]

        inputs = _inputs_of(arrays, start * plan.inputs, end * plan.inputs, room)
        patches, lines, each_filter = plan.patches[:rows], plan.rows[:rows], plan.counting[:width]
        by_weight, base = slopes.weight[part], zeros[: len(zeros) * (start == first)]
        if slopes.is_turned:
            c = by_weight, plan.turned, plan.counting
            multiply((inputs, plan.terms, patches), (by_sum, lines, each_filter), c, base)
        else:
            c = by_weight, plan.filters, plan.counting
            multiply((by_sum, each_filter, lines), (inputs, patches, plan.terms), c, base)

        if len(slopes.inputs):
            by_input = slopes.inputs[start * plan.inputs : end * plan.inputs]
            for i in range(len(by_input)):  # patches overlap, so their gradients are added up
                by_input[i] = 0
            b = arrays.weight, plan.filters, plan.counting[:terms]
            multiply((by_sum, lines, each_filter), b, (by_input, patches, plan.terms), zeros[:0])


@kernel(parallel=True)
def forward_in_parallel(plan: Plan, arrays: Arrays, parts: int) -> None:
    for part in prange(parts):
        forward(plan, arrays, np.int64(part), parts)


@kernel(parallel=True)
def backward_in_parallel(plan: Plan, arrays: Arrays, slopes: Slopes, parts: int) -> None:
    for part in prange(parts):
        backward(plan, arrays, slopes, np.int64(part), parts)
