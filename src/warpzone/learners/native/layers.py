"""Running torch's layers through the compiled passes, as one step of its automatic gradients."""

import functools
import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import numba
import numpy as np
import torch
from torch import Tensor, nn
from torch.autograd.function import once_differentiable

from warpzone.learners.native import passes
from warpzone.learners.native.product import LANES
from warpzone.learners.native.units import ACTIVATIONS

_ROWS_AT_ONCE = 256
_PRODUCTS_FOR_A_THREAD = 1_000_000  # with fewer, waking it takes longer than it saves
_NO_FLOATS, _NO_PIXELS = np.empty(0, np.float32), np.empty(0, np.uint8)


class Layer(NamedTuple):
    sums: nn.Conv2d | nn.Linear
    norm: nn.LayerNorm | None

    def weights(self) -> list[Any]:
        norm = self.norm
        return [self.sums.weight, self.sums.bias, norm and norm.weight, norm and norm.bias]


def layers_of(modules: Iterable[nn.Module]) -> list[Layer]:
    """The layers among `modules`, or none unless the passes can run them all."""
    layers: list[Layer] = []
    for module in modules:
        if isinstance(module, nn.Conv2d | nn.Linear):
            layers.append(Layer(module, None))
        elif isinstance(module, nn.LayerNorm):
            layers[-1] = layers[-1]._replace(norm=module)
    return [] if any(len(layer.sums.weight) % LANES for layer in layers) else layers


def run(
    layers: list[Layer], activation: str, inputs: Tensor, centre: float = 0, scale: float = 1
) -> Tensor:
    """[batch, features] from float rows, or from uint8 pictures less `centre` and times `scale`.

    The inputs get no gradient.
    """
    weights = [weight for layer in layers for weight in layer.weights()]
    if not (inputs.ndim == 4 and inputs.is_contiguous(memory_format=torch.channels_last)):
        inputs = inputs.contiguous()
    shape, strides, plans = inputs.shape[1:], inputs.stride()[1:], []
    for layer in layers:
        stride = layer.sums.stride[0] if isinstance(layer.sums, nn.Conv2d) else 0
        plan, shape, strides = _plan(activation, shape, strides, layer.sums.weight.shape, stride)
        plans.append(plan)
    scaling = np.float32(scale), np.float32(-centre * scale)
    return _Passes.apply(inputs, plans, scaling, *weights)


@functools.lru_cache(maxsize=256)
def _plan(
    activation: str, shape: Any, strides: Any, weight_shape: Any, stride: int
) -> tuple[passes.Plan, Any, Any]:
    """The plan, and the shape and strides of its outputs. A dense layer's `stride` is 0."""
    width, inputs = weight_shape[0], math.prod(shape)
    if stride:
        size = weight_shape[-1]
        high, wide = ((side - size) // stride + 1 for side in shape[1:])
        places = _offsets((high, stride * strides[1]), (wide, stride * strides[2]))
        terms = _offsets((size, strides[1]), (size, strides[2]), (shape[0], strides[0]))
        shape, strides = (width, high, wide), (1, wide * width, width)
    else:
        places, terms, shape, strides = _offsets(), _offsets((inputs, 1)), (width,), (1,)
    if len(terms) != math.prod(weight_shape[1:]):
        raise ValueError(f"a layer of {tuple(weight_shape)} was given {len(terms)} inputs")
    samples = math.ceil(_ROWS_AT_ONCE / len(places))
    plan = passes.Plan(
        ACTIVATIONS.index(activation),
        samples,
        inputs,
        positions=len(places),
        patches=np.add.outer(_offsets((samples, inputs)), places).ravel(),
        terms=terms,
        rows=_offsets((samples * len(places), width)),
        filters=_offsets((width, len(terms))),
        turned=_offsets((len(terms), width)),
        counting=_offsets((max(width, len(terms)), 1)),
    )
    return plan, shape, strides


def _offsets(*axes: tuple[int, int]) -> np.ndarray:
    """Of each element of an array whose axes have these lengths and strides."""
    offsets = np.zeros(1, np.int64)
    for length, stride in axes:
        offsets = np.add.outer(offsets, np.arange(length) * stride).ravel()
    return offsets


def _flat(weight: Tensor | None) -> np.ndarray:
    if weight is None:
        return _NO_FLOATS
    values = weight.numpy()
    return (values.transpose(0, 2, 3, 1) if values.ndim == 4 else values).ravel()


def _empty(size: int) -> np.ndarray:
    return torch.empty(size, dtype=torch.float32).numpy()  # aligned to a cache line, unlike NumPy's


def _parts(plan: passes.Plan, batch: int) -> int:
    rows = batch * plan.positions
    products = rows * len(plan.terms) * len(plan.filters)
    most = min(batch, rows // 32, products // _PRODUCTS_FOR_A_THREAD)
    return min(numba.get_num_threads(), most) if most > 1 else 1


class _Passes(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, inputs: Tensor, plans: list[passes.Plan], scaling: Any, *weights: Any
    ) -> Tensor:
        batch, values = len(inputs), inputs.numpy().ravel("K")
        ctx.plans, ctx.arrays, ctx.weights = plans, [], weights
        for number, plan in enumerate(plans):
            own = [_flat(weight) for weight in weights[4 * number : 4 * number + 4]]
            is_normalised = len(own[2]) > 0
            sums = _empty(batch * plan.positions * len(plan.filters))
            in_place = ACTIVATIONS[plan.activation] == "relu" and not is_normalised
            given = (values, _NO_FLOATS) if values.dtype == np.uint8 else (_NO_PIXELS, values)
            values = sums if in_place else _empty(len(sums))
            scales = np.empty(batch * is_normalised, np.float32)
            arrays = passes.Arrays(*given, *own, sums, scales, values, *scaling)
            if (parts := _parts(plan, batch)) > 1:
                passes.forward_in_parallel(plan, arrays, parts)
            else:
                passes.forward(plan, arrays, 0, 1)
            ctx.arrays.append(arrays)
        return torch.from_numpy(values.reshape(batch, plan.positions * len(plan.filters)))

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, by_features: Tensor) -> tuple[Tensor | None, ...]:
        batch, by_outputs = len(by_features), by_features.numpy().ravel()
        by_weights: list[Tensor | None] = []
        for number in reversed(range(len(ctx.plans))):
            plan, arrays, weight = ctx.plans[number], ctx.arrays[number], ctx.weights[4 * number]
            width, terms, parts = len(plan.filters), len(plan.terms), _parts(plan, batch)
            slopes = passes.Slopes(
                by_outputs,
                _empty(batch * plan.inputs) if number else _NO_FLOATS,
                _empty(parts * width * terms).reshape(parts, -1),
                np.zeros((parts, plan.positions * width), np.float32),
                np.zeros((parts, 2, width), np.float32),
                is_turned=weight.ndim == 4 or terms % LANES > 0,
            )
            if parts > 1:
                passes.backward_in_parallel(plan, arrays, slopes, parts)
            else:
                passes.backward(plan, arrays, slopes, 0, 1)
            by_weights = _gathered(slopes, weight, len(arrays.gain) > 0) + by_weights
            by_outputs = slopes.inputs
        return None, None, None, *by_weights


def _gathered(slopes: passes.Slopes, weight: Tensor, is_normalised: bool) -> list[Tensor | None]:
    """A layer's gradients, summed over the parts, and laid out as its weights are."""
    width, (by_weight, *others) = len(weight), slopes.weight
    for other in others:
        by_weight += other
    by_weight = by_weight.reshape(-1, width).T.copy() if slopes.is_turned else by_weight
    if weight.ndim == 4:
        by_weight = by_weight.reshape(width, *weight.shape[2:], -1).transpose(0, 3, 1, 2)
    found = [by_weight.reshape(weight.shape), slopes.bias.reshape(-1, width).sum(0)]
    found += list(slopes.gain_and_shift.sum(0)) if is_normalised else [None, None]
    return [None if values is None else torch.from_numpy(values) for values in found]
