"""Running torch's layers through the compiled passes, as one step of its automatic gradients."""

import ctypes
import itertools
import math
from collections.abc import Sequence
from typing import Any

import numba
import numpy as np
import torch
from torch import Tensor, nn
from torch.autograd.function import once_differentiable

from warpzone.jit.layers import batches, passes, units
from warpzone.jit.layers.modules import FlattenMaps, Heads, Standardise, is_compilable
from warpzone.jit.layers.route import Route, Shape, route_for
from warpzone.jit.layers.vectors import LANES

_ACTIVATIONS = {
    nn.ReLU: units.RELU,
    nn.LeakyReLU: units.LEAKY_RELU,
    nn.SiLU: units.SWISH,
    nn.Tanh: units.TANH,
}
_LAYOUTS = {1: torch.contiguous_format, 2: torch.contiguous_format, 4: torch.channels_last}
_ALIGNMENT = 64  # a cache line
_PRODUCTS_FOR_A_THREAD = 2_000_000  # with fewer, waking it takes longer than it saves
_SAMPLES_FOR_A_THREAD = 4  # each one reads every weight


class Chain:
    """Modules in this order, of which any part may be missing.

    `Standardise`; convolutions; `FlattenMaps`; dense layers, each with or without `LayerNorm`; and
    `Heads`. Every convolution and dense layer has an activation, and a multiple of `LANES` outputs.
    """

    def __init__(self, modules: Sequence[nn.Module], shapes: Sequence[Shape]) -> None:
        self.modules, self._shapes = list(modules), tuple(shapes)
        self._standardise = modules[0] if type(modules[0]) is Standardise else None
        heads: Any = modules[-1].children() if type(modules[-1]) is Heads else ()
        self._heads = tuple(head.out_features for head in heads)
        self._gives_maps = bool(shapes[-1].size) and type(modules[-1]) is not FlattenMaps
        self._weights = [weight for module in modules for weight in module.parameters()]
        self._binding: _Binding | None = None

    @classmethod
    def leading(cls, modules: Sequence[nn.Module]) -> "Chain | None":
        """The longest one with which `modules` begin."""
        padded: list[Any] = [*modules, None, None, None]
        shapes, at = [], int(type(padded[0]) is Standardise)
        for kind in (nn.Conv2d, nn.Linear):
            while type(padded[at]) is kind and (shape := _shape(*padded[at : at + 3])):
                shapes.append(shape)
                at += 2 + shape.is_normalised
            if kind is nn.Conv2d and shapes:
                if type(padded[at]) is not FlattenMaps:
                    break
                at += 1
        if not shapes:
            return None
        return cls(modules[: at + (type(padded[at]) is Heads and not shapes[-1].size)], shapes)

    def __call__(self, inputs: Tensor) -> Any:
        if not self._suits(inputs):
            for module in self.modules:
                inputs = module(inputs)
            return inputs
        are_bytes = inputs.dtype == torch.uint8
        if not (are_bytes and inputs.is_contiguous()):
            inputs = inputs.contiguous(memory_format=_LAYOUTS[inputs.ndim])
        layout = inputs.shape[1:], inputs.stride()[1:]
        route = route_for(self._shapes, self._heads, are_bytes, *layout)
        first = self._standardise
        scaling = () if first is None else (first.centre, first.scale)
        pointers, binding = [weight.data_ptr() for weight in self._weights], self._binding
        if binding is None or binding.made_from != pointers:
            binding = self._binding = _Binding(route, self._weights, pointers)
        done = _Pass(route, inputs, scaling, binding)
        outputs = (
            _Function.apply(done, *self._weights) if torch.is_grad_enabled() else done.outputs()
        )
        if self._gives_maps:
            channels, *sides = route.sides
            return outputs[0].view(-1, *sides, channels).permute(0, 3, 1, 2)
        return outputs if self._heads else outputs[0]

    def _suits(self, inputs: Tensor) -> bool:
        """The passes give the inputs no gradient, and so leave second derivatives to torch too."""
        if not is_compilable(inputs) or inputs.requires_grad:
            return False
        weight, first = self._weights[0], self._shapes[0]
        is_usual = weight.is_cpu and weight.dtype == torch.float32
        if not (is_usual and inputs.numel()) or torch.is_autocast_enabled("cpu"):
            return False
        if not first.size:
            return inputs.ndim == 2 and inputs.dtype == torch.float32
        if self._standardise:
            return inputs.ndim == 4 and inputs.dtype == torch.uint8
        # The passes take some patches of floats in groups, which must then lie side by side.
        is_whole = first.terms // first.size % LANES == 0
        is_never_grouped = first.terms % LANES != 0 and first.terms < passes.LONG
        return inputs.ndim == 4 and inputs.dtype == torch.float32 and (is_whole or is_never_grouped)


def _shape(layer: Any, second: Any, third: Any) -> Shape | None:
    """Of a layer and what follows it, if the passes can run them."""
    is_normalised = type(layer) is nn.Linear and type(second) is nn.LayerNorm
    activation = third if is_normalised else second
    width = len(layer.weight)
    names = [name for name, _ in layer.named_parameters()]
    if type(activation) not in _ACTIVATIONS or names != ["weight", "bias"] or width % LANES:
        return None
    if type(activation) is nn.LeakyReLU and activation.negative_slope != units.LEAK:
        return None
    if is_normalised and (second.bias is None or second.eps != units.EPSILON):
        return None
    window: tuple[int, ...] = ()
    if type(layer) is nn.Conv2d:
        is_square = len(set(layer.kernel_size)) == len(set(layer.stride)) == 1
        if not is_square or (layer.padding, layer.dilation, layer.groups) != ((0, 0), (1, 1), 1):
            return None
        window = layer.kernel_size[0], layer.stride[0]
    kind = _ACTIVATIONS[type(activation)]
    return Shape(width, layer.weight[0].numel(), kind, is_normalised, *window)


def _cuts(route: Route, batch: int) -> list[int]:
    """Where the threads' shares of the batch begin and end."""
    most = min(batch // _SAMPLES_FOR_A_THREAD, batch * route.products // _PRODUCTS_FOR_A_THREAD)
    parts = min(numba.get_num_threads(), most) if most > 1 else 1
    return [part * batch // parts for part in range(parts + 1)]


class _Binding:
    """Where a chain's weights lie, in the layout of the passes. The heads are joined in a copy."""

    def __init__(self, route: Route, weights: Sequence[Tensor], pointers: list[int]) -> None:
        self._kept = [w.detach().contiguous(memory_format=_LAYOUTS[w.ndim]) for w in weights]
        self.pointers = [weight.data_ptr() for weight in self._kept]
        self.made_from = pointers if pointers == self.pointers else None
        """It serves for as long as the weights stay there, unless it had to rearrange some."""
        self._copies: list[tuple[int, int, int]] = []
        if route.heads:
            first, width, terms = -2 * len(route.heads), route.sides[0], weights[-2].shape[1]
            self._kept += [torch.zeros(width, terms), torch.zeros(width)]
            joined, sources = self._kept[-2:], iter(self.pointers[first:])
            for rows, whole in itertools.product(route.heads, joined):
                self._copies.append((whole[rows].data_ptr(), next(sources), whole[rows].nbytes))
            self.pointers = [*self.pointers[:first], *(whole.data_ptr() for whole in joined)]

    def __reduce__(self) -> Any:
        return type(None), ()  # a copy of the weights lies elsewhere

    def join_heads(self) -> None:
        for copy in self._copies:
            ctypes.memmove(*copy)


class _Pass:
    """One batch's forward pass, and all the memory that its addresses point to.

    It works in NumPy, whose small operations take a fraction of the time of torch's.
    """

    def __init__(
        self, route: Route, inputs: Tensor, scaling: Sequence[Tensor], binding: _Binding
    ) -> None:
        self._route, batch, width = route, inputs.shape[0], math.prod(route.sides)
        self._kept = inputs, scaling, binding
        binding.join_heads()
        memory = np.empty(batch * route.floats + _ALIGNMENT // 4, np.float32)
        start = memory.ctypes.data
        given = [inputs.data_ptr(), *([part.data_ptr() for part in scaling] or (0, 0))]
        addresses, waiting, first = [], binding.pointers, start + -start % _ALIGNMENT
        for count, sums, inverse_stds, outputs in route.layers:
            own, waiting = [*waiting[:count], 0, 0][:4], waiting[count:]
            end = first + 4 * batch * outputs
            addresses += [
                *given,
                *own,
                first + 4 * batch * sums,
                first + 4 * batch * inverse_stds,
                end,
            ]
            given = [end, 0, 0]
        self._addresses = np.array(addresses, np.int64).view(passes.ADDRESSES)
        last = memory[(given[0] - start) // 4 :][: batch * width]
        self._last = last.reshape(batch, width)

        self._cuts = _cuts(route, batch)
        batches.forward(route.plans, self._addresses, self._cuts)

    def outputs(self) -> tuple[Tensor, ...]:
        parts = self._route.heads or [slice(None)]
        return tuple(torch.from_numpy(self._last[:, columns].copy()) for columns in parts)

    def gradients(self, grad_outputs: Sequence[np.ndarray]) -> list[Tensor]:
        route, addresses, cuts = self._route, self._addresses, self._cuts
        grad_last = np.zeros(self._last.shape, np.float32)
        for columns, grads in zip(route.heads or [slice(None)], grad_outputs, strict=True):
            grad_last[:, columns] = grads
        found = batches.backward(route.plans, addresses, cuts, grad_last, route.gradient_count)
        total = torch.from_numpy(found)
        return [total.as_strided(*place) for place in route.gradients]


class _Function(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, done: _Pass, *weights: Tensor) -> Any:
        ctx.done = done
        return done.outputs()

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, *grad_outputs: Tensor) -> Any:
        return None, *ctx.done.gradients([grads.numpy() for grads in grad_outputs])
