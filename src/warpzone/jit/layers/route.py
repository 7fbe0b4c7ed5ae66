"""Where each number of a chain of layers lies in memory, as the compiled passes are told it."""

import functools
import itertools
import math
from typing import Any, NamedTuple

import numpy as np

from warpzone.jit.layers import passes, units
from warpzone.jit.layers.vectors import LANES

_ROWS_AT_ONCE = 256


class Shape(NamedTuple):
    width: int
    terms: int
    activation: int = units.NOTHING
    is_normalised: bool = False
    size: int = 0
    """Of a convolution's window, as the stride is."""
    stride: int = 0


class Route(NamedTuple):
    """What is the same for every batch. The heads together are a last layer, padded with zeros."""

    plans: np.ndarray
    tables: list[np.ndarray]
    """The plans hold their addresses."""
    layers: list[tuple[int, int, int, int]]
    """How many weights each has, and where its sums, inverse stds and outputs begin."""
    floats: int
    """Of memory, for each sample."""
    sides: tuple[int, ...]
    """Of the last layer's outputs."""
    heads: list[slice]
    """Their columns among those."""
    gradients: list[tuple[Any, ...]]
    """The shape, strides and offset of each weight's gradient, among all of them."""
    gradient_count: int
    products: int


@functools.lru_cache(maxsize=64)
def route_for(
    shapes: tuple[Shape, ...], heads: tuple[int, ...], are_bytes: bool, sides: Any, strides: Any
) -> Route:
    """The last three describe one sample of the inputs."""
    padding = -sum(heads) % LANES
    last = [Shape(sum(heads) + padding, shapes[-1].width)] if heads else []
    plans, tables, layers, gradients = [], [], [], []
    columns = [slice(*ends) for ends in itertools.pairwise(itertools.accumulate(heads, initial=0))]
    at = floats = 0
    for number, shape in enumerate([*shapes, *last]):
        width, size, inputs = shape.width, shape.size, math.prod(sides)
        if size:
            high, wide = ((side - size) // shape.stride + 1 for side in sides[1:])
            places = _offsets((high, shape.stride * strides[1]), (wide, shape.stride * strides[2]))
            terms = _offsets((size, strides[1]), (size, strides[2]), (sides[0], strides[0]))
            form = (width, sides[0], size, size), (len(terms), 1, size * sides[0], sides[0])
            sides, strides = (width, high, wide), (1, wide * width, width)
        else:
            places, terms = _offsets(), _offsets((inputs, 1))
            form, sides, strides = ((width, inputs), (inputs, 1)), (width,), (1,)  # type: ignore[assignment]
        if len(terms) != shape.terms or not len(places):
            raise ValueError(f"a layer of {shape.terms} inputs was given {len(terms)}")

        takes_pixels, samples = are_bytes and not number, math.ceil(_ROWS_AT_ONCE / len(places))
        words = _words(terms, 1 if takes_pixels else 4) if size else terms[:0]
        own = [np.add.outer(_offsets((samples, inputs)), places).ravel(), terms, words]
        kind = shape.activation
        sizes = samples, inputs, len(places), len(terms), width, len(words)
        is_sparse = number > 0 and shapes[number - 1].activation == units.RELU
        plans.append(
            (kind, takes_pixels, is_sparse, *sizes, at, *(table.ctypes.data for table in own))
        )
        tables += own
        in_place = kind in (units.RELU, units.NOTHING) and not shape.is_normalised
        inverse_stds = floats + len(places) * width
        outputs = floats if in_place else inverse_stds + LANES * shape.is_normalised
        layers.append((4 if shape.is_normalised else 2, floats, inverse_stds, outputs))
        floats = outputs + len(places) * width

        rest = at + width * len(terms)
        if number < len(shapes):
            vectors = range(3 if shape.is_normalised else 1)
            gradients += [(*form, at), *(((width,), (1,), rest + i * width) for i in vectors)]
        else:
            for head, count in zip(columns, heads, strict=True):
                gradients.append(((count, inputs), (inputs, 1), at + head.start * inputs))
                gradients.append(((count,), (1,), rest + head.start))
        at = rest + 3 * width
    table = np.array(plans, passes.PLAN)
    products = int((table["positions"] * table["terms"] * table["width"]).sum())
    return Route(table, tables, layers, floats, sides, columns, gradients, at, products)


def _offsets(*axes: tuple[int, int]) -> np.ndarray:
    """Of each element of an array whose axes have these lengths and strides."""
    offsets = np.zeros(1, np.int64)
    for length, stride in axes:
        offsets = np.add.outer(offsets, np.arange(length) * stride).ravel()
    return offsets


def _words(terms: np.ndarray, bytes_each: int) -> np.ndarray:
    """Offsets of eight-byte words that cover exactly these numbers, if any do."""
    wanted = np.add.outer(np.sort(terms) * bytes_each, np.arange(bytes_each)).ravel()
    starts = wanted[::8].copy()
    fit = np.array_equal(np.add.outer(starts, np.arange(8)).ravel(), wanted)
    return starts if fit else starts[:0]
