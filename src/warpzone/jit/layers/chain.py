"""Running torch's layers through the compiled passes, as one step of its automatic gradients."""

import ctypes
import functools
import itertools
import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numba
import numpy as np
import torch
from torch import Tensor, nn
from torch.autograd.function import once_differentiable

from warpzone.jit.layers import passes, sweeps, units
from warpzone.jit.layers.vectors import LANES

_LAYOUTS = {1: torch.contiguous_format, 2: torch.contiguous_format, 4: torch.channels_last}
_ALIGNMENT = 64  # a cache line
_ROWS_AT_ONCE = 256
_PRODUCTS_FOR_A_THREAD = 2_000_000  # with fewer, waking it takes longer than it saves
_SAMPLES_FOR_A_THREAD = 4  # each one reads every weight


class Chain:
    """Layers that each feed the next, and share one activation."""

    def __init__(self, modules: Iterable[nn.Module], activation: str) -> None:
        self._activation = units.ACTIVATIONS.index(activation)
        layers: list[list[Any]] = []
        for module in modules:
            if isinstance(module, nn.Conv2d | nn.Linear):
                layers.append([module])
            elif isinstance(module, nn.LayerNorm):
                layers[-1].append(module)
        self._shapes = tuple(
            _Shape(len(sums.weight), sums.weight[0].numel(), bool(norm), *_window(sums))
            for sums, *norm in layers
        )
        self._weights = [p for layer in layers for part in layer for p in (part.weight, part.bias)]
        self.is_possible = not any(shape.width % LANES for shape in self._shapes)

    def run(
        self, inputs: Tensor, scaling: Sequence[Tensor], heads: Sequence[nn.Linear]
    ) -> tuple[Tensor, ...]:
        """The outputs of `heads`, or the features if there are none. The inputs get no gradient.

        They are float32 rows or uint8 pictures. `scaling` is a centre and a scale: for each number
        of a row (or left out), or one for all pixels.
        """
        route, inputs, weights = self._prepare(inputs, heads)
        if torch.is_grad_enabled():
            return _Passes.apply(route, inputs, scaling, *weights)
        return tuple(map(torch.from_numpy, Trip(route, inputs, scaling, weights).outputs()))

    def trip(self, inputs: Tensor, scaling: Sequence[Tensor], heads: Sequence[nn.Linear]) -> "Trip":
        """The same, unknown to torch's automatic gradients."""
        route, inputs, weights = self._prepare(inputs, heads)
        return Trip(route, inputs, scaling, weights)

    def _prepare(
        self, inputs: Tensor, heads: Sequence[nn.Linear]
    ) -> tuple["_Route", Tensor, list[Tensor]]:
        if not (inputs.ndim == 4 and inputs.is_contiguous(memory_format=torch.channels_last)):
            inputs = inputs.contiguous()
        widths, layout = tuple(head.out_features for head in heads), inputs.stride()[1:]
        route = _route(self._shapes, self._activation, widths, inputs.shape[1:], layout)
        return (
            route,
            inputs,
            self._weights + [p for head in heads for p in (head.weight, head.bias)],
        )


class _Shape(NamedTuple):
    width: int
    terms: int
    is_normalised: bool
    size: int = 0
    """Of a convolution's window, as the stride is."""
    stride: int = 0


def _window(sums: nn.Module) -> tuple[int, ...]:
    return (sums.kernel_size[0], sums.stride[0]) if isinstance(sums, nn.Conv2d) else ()


class _Route(NamedTuple):
    """What is the same for every batch. The heads together are a last layer, padded with zeros."""

    plans: np.ndarray
    tables: list[np.ndarray]
    """The plans hold their addresses."""
    layers: list[tuple[int, int, int, int]]
    """How many weights each has, and where its sums, spreads and outputs begin among `floats`."""
    floats: int
    """Of memory, for each sample."""
    width: int
    """Of the last layer's outputs."""
    heads: list[slice]
    """Of that width."""
    gradients: list[tuple[Any, ...]]
    """The shape, strides and offset of each weight's gradient, among all of them."""
    gradient_count: int
    products: int


@functools.lru_cache(maxsize=64)
def _route(
    shapes: tuple[_Shape, ...], activation: int, heads: tuple[int, ...], sides: Any, strides: Any
) -> _Route:
    padding = -sum(heads) % LANES
    last = [_Shape(sum(heads) + padding, shapes[-1].width, False)] if heads else []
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

        takes_pixels, samples = bool(size and not number), math.ceil(_ROWS_AT_ONCE / len(places))
        words = _words(terms, 1 if takes_pixels else 4) if size else terms[:0]
        own = [np.add.outer(_offsets((samples, inputs)), places).ravel(), terms, words]
        kind = activation if number < len(shapes) else units.NOTHING
        sizes = samples, inputs, len(places), len(terms), width, len(words)
        is_sparse = number > 0 and activation == units.RELU
        plans.append(
            (kind, takes_pixels, is_sparse, *sizes, at, *(table.ctypes.data for table in own))
        )
        tables += own
        in_place = kind in (units.RELU, units.NOTHING) and not shape.is_normalised
        spreads = floats + len(places) * width
        outputs = floats if in_place else spreads + LANES * shape.is_normalised
        layers.append((4 if shape.is_normalised else 2, floats, spreads, outputs))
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
    return _Route(table, tables, layers, floats, math.prod(sides), columns, gradients, at, products)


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


def _cuts(route: _Route, batch: int) -> list[int]:
    """Where the threads' shares of the batch begin and end."""
    most = min(batch // _SAMPLES_FOR_A_THREAD, batch * route.products // _PRODUCTS_FOR_A_THREAD)
    parts = min(numba.get_num_threads(), most) if most > 1 else 1
    return [part * batch // parts for part in range(parts + 1)]


class Trip:
    """One batch's forward pass, and all the memory that its addresses point to.

    It works in NumPy, whose small operations take a fraction of the time of torch's.
    """

    def __init__(
        self, route: _Route, inputs: Tensor, scaling: Sequence[Tensor], weights: Sequence[Tensor]
    ) -> None:
        self._route, self._weights = route, weights
        self._batch = batch = len(inputs)
        weights = [weight.contiguous(memory_format=_LAYOUTS[weight.ndim]) for weight in weights]
        self._kept: list[Any] = [inputs, scaling, weights]
        waiting = [weight.data_ptr() for weight in weights]
        if route.heads:
            first = -2 * len(route.heads)
            waiting[first:] = self._join_heads(weights[first:])

        memory = np.empty(batch * route.floats + _ALIGNMENT // 4, np.float32)
        start = memory.ctypes.data
        given = [inputs.data_ptr(), *([part.data_ptr() for part in scaling] or (0, 0))]
        addresses, skipped = [], -start % _ALIGNMENT
        for count, *places in route.layers:
            own, waiting = [*waiting[:count], 0, 0][:4], waiting[count:]
            results = [start + skipped + 4 * batch * place for place in places]
            addresses.append((*given, *own, *results))
            given = [results[-1], 0, 0]
        self._addresses = np.array(addresses, passes.ADDRESSES)
        last = memory[(given[0] - start) // 4 :][: batch * route.width]
        self._last = last.reshape(batch, route.width)

        self._cuts = _cuts(route, batch)
        sweeps.forward(route.plans, self._addresses, self._cuts)

    def _join_heads(self, weights: Sequence[Tensor]) -> tuple[int, int]:
        width, terms = self._route.width, weights[0].shape[1]
        joined = np.zeros(width * (terms + 1), np.float32)
        self._kept.append(joined)
        bias = joined.ctypes.data
        matrix = bias + 4 * width
        for number, rows in enumerate(self._route.heads):
            for start, row_bytes, part in ((matrix, 4 * terms, 0), (bias, 4, 1)):
                source, size = weights[2 * number + part].data_ptr(), rows.stop - rows.start
                ctypes.memmove(start + rows.start * row_bytes, source, size * row_bytes)
        return matrix, bias

    def outputs(self) -> list[np.ndarray]:
        parts = self._route.heads or [slice(None)]
        return [self._last[:, columns].copy() for columns in parts]

    def set_gradients(self, by_outputs: Sequence[np.ndarray]) -> None:
        for weight, gradient in zip(self._weights, self.gradients(by_outputs), strict=True):
            weight.grad = gradient

    def gradients(self, by_outputs: Sequence[np.ndarray]) -> list[Tensor]:
        route, addresses, cuts = self._route, self._addresses, self._cuts
        by_last = np.zeros(self._last.shape, np.float32)
        for columns, slopes in zip(route.heads or [slice(None)], by_outputs, strict=True):
            by_last[:, columns] = slopes
        found = sweeps.backward(route.plans, addresses, cuts, by_last, route.gradient_count)
        total = torch.from_numpy(found)
        return [total.as_strided(*place) for place in route.gradients]


class _Passes(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, route: _Route, inputs: Tensor, scaling: Any, *weights: Tensor) -> Any:
        ctx.trip = Trip(route, inputs, scaling, weights)
        return tuple(map(torch.from_numpy, ctx.trip.outputs()))

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, *by_outputs: Tensor) -> Any:
        return None, None, None, *ctx.trip.gradients([slopes.numpy() for slopes in by_outputs])
