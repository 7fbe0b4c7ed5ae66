"""Turning a loss into a step.

The classes of `torch.optim` load torch's compiler, which takes seconds, so they are not used.
"""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim.adam import adam

from warpzone.errors import InputError
from warpzone.jit.kernels import kernel
from warpzone.learners.machine import has_bfloat16, keep_freed_memory
from warpzone.learners.settings import OptimiserSettings
from warpzone.learners.state import restored, state_of
from warpzone.learners.weights import Head

_ROWS_WORTH_HALVING = 128
_MATRIX_LAYERS = nn.Linear | nn.Conv1d | nn.Conv2d | nn.Conv3d


class Diverged(ArithmeticError):
    """A loss was not a finite number. The weights were left as they were."""


class Optimiser:
    def __init__(
        self, network: nn.Module, settings: OptimiserSettings, bfloat16: bool | None = None
    ) -> None:
        """Muon works in bfloat16 where that pays, unless `bfloat16` is false."""
        if not (settings.rate.start or settings.rate.end):
            raise InputError("optimiser.rate is 0, so nothing would be learned")
        keep_freed_memory()
        self._longest = settings.max_gradient_norm
        rest = dict(network.named_parameters())
        self._weights = list(rest.values())
        self._rules: list[_Rule] = []
        if settings.kind == "muon":
            layers = [m for m in network.modules() if isinstance(m, _MATRIX_LAYERS)]
            matrices = {layer.weight for layer in layers if not isinstance(layer, Head)}
            hidden = {name: rest.pop(name) for name in list(rest) if rest[name] in matrices}
            self._rules.append(_Muon(hidden, settings, bfloat16 is not False and has_bfloat16()))
        self._rules.append((_RMSprop if settings.kind == "rmsprop" else _Adam)(rest, settings))

    def step(self, loss: Tensor, rate: float) -> None:
        if not math.isfinite(loss.item()):
            raise Diverged(f"the loss became {loss.item()}; try a lower rate")
        for weight in self._weights:
            weight.grad = None
        loss.backward()
        with torch.no_grad():
            if self._longest:
                _clip_gradients(self._weights, self._longest)
            for rule in self._rules:
                rule.step(rate)

    def state(self) -> dict[str, Any]:
        return {name: state_of(value) for name, value in self._running().items()}

    def restore(self, state: dict[str, Any]) -> None:
        running = self._running()
        for name, value in state.items():
            if name not in running:
                raise InputError(f"the optimiser has no {name}")
            running[name].copy_(restored(running[name], value))

    def _running(self) -> dict[str, Tensor]:
        return {
            f"{name}.{kind}": value
            for rule in self._rules
            for name, (_, *values) in rule.rows.items()
            for kind, value in zip((*rule.means, "step"), values, strict=True)
        }


def _clip_gradients(weights: list[nn.Parameter], longest: float) -> None:
    """`clip_grad_norm_`, which on a CPU takes several times as long as this."""
    if not weights[0].is_cpu:
        nn.utils.clip_grad_norm_(weights, longest)
        return
    arrays = [weight.grad.numpy() for weight in weights if weight.grad is not None]
    length = math.sqrt(sum(_sum_of_squares(array.ravel("K")) for array in arrays))
    if length > longest:
        for array in arrays:
            array *= longest / length


@kernel(fastmath={"reassoc", "contract"})
def _sum_of_squares(values: np.ndarray) -> float:
    total = np.float32(0)
    for i in range(len(values)):
        total += values[i] * values[i]
    return float(total)


class _Rule:
    """A way to move weights, which keeps the running `means` and a step count for each of them."""

    means: tuple[str, ...]

    def __init__(self, weights: dict[str, nn.Parameter], settings: OptimiserSettings) -> None:
        self._settings = settings
        self.rows = {
            name: (weight, *(torch.zeros_like(weight) for _ in self.means), weight.new_zeros(()))
            for name, weight in weights.items()
        }

    def step(self, rate: float) -> None:
        moving = [(row[0].grad, *row) for row in self.rows.values() if row[0].grad is not None]
        if moving:
            self._move(rate, *map(list, zip(*moving, strict=True)))

    def _move(self, rate: float, *columns: list[Tensor]) -> None:
        """The columns are gradients, weights, each of the means, and step counts."""
        raise NotImplementedError


class _Adam(_Rule):
    means = ("exp_avg", "exp_avg_sq")

    def _move(self, rate: float, *columns: list[Tensor]) -> None:
        _adam(rate, self._settings.momentum, self._settings, *columns)


class _RMSprop(_Rule):
    means = ("square_avg",)

    def _move(self, rate: float, *columns: list[Tensor]) -> None:
        # It is Adam with no momentum, so late in a run that nothing is corrected for the start.
        gradients, weights, squares, steps = columns
        late = [steps[0] + 1e12] * len(steps)
        _adam(rate, 0, self._settings, gradients, weights, gradients, squares, late)


def _adam(rate: float, beta1: float, settings: OptimiserSettings, *columns: list[Tensor]) -> None:
    gradients, weights, means, squares, steps = columns
    adam(
        weights,
        gradients,
        means,
        squares,
        [],
        steps,
        fused=True,
        lr=rate,
        beta1=beta1,
        beta2=settings.decay,
        eps=settings.smoothing,
        weight_decay=0,
        amsgrad=False,
        maximize=False,
    )


class _Muon(_Rule):
    """Momentum, with each matrix's step made nearly orthogonal (Jordan et al.).

    torch has one, but it refuses convolutions and works in bfloat16, which most CPUs emulate.
    """

    means = ("velocity",)

    def __init__(
        self, weights: dict[str, nn.Parameter], settings: OptimiserSettings, may_halve: bool
    ) -> None:
        super().__init__(weights, settings)
        self._may_halve = may_halve

    def _move(self, rate: float, *columns: list[Tensor]) -> None:
        momentum = self._settings.momentum
        for gradient, weight, velocity, _ in zip(*columns, strict=True):
            velocity.lerp_(gradient, 1 - momentum)
            ahead = gradient.lerp_(velocity, momentum).flatten(1)
            direction = orthogonalised(ahead, self._may_halve)
            # This size matches a typical step of Adam, so one rate serves both.
            size = 0.2 * math.sqrt(max(direction.shape))
            weight.sub_(direction.reshape(weight.shape), alpha=rate * size)


def orthogonalised(matrix: Tensor, may_halve: bool = False) -> Tensor:
    """The matrix with its singular values pushed to about 1, by five Newton-Schulz steps."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalised(matrix.T, may_halve).T
    matrix = matrix / (matrix.norm() + 1e-12)
    in_bfloat16 = may_halve and len(matrix) >= _ROWS_WORTH_HALVING and matrix.is_cpu
    if in_bfloat16 or matrix.shape[1] < 3 * matrix.shape[0]:
        result = matrix.bfloat16() if in_bfloat16 else matrix
        for _ in range(5):
            result = _growth(result @ result.T) @ result
        return result.to(matrix.dtype)
    # A wide matrix is touched only twice: the steps are gathered on its small Gram matrix.
    gram = matrix @ matrix.T
    total = growth = _growth(gram)
    for _ in range(4):
        gram = growth @ gram @ growth
        growth = _growth(gram)
        total = growth @ total
    return total @ matrix


def _growth(gram: Tensor) -> Tensor:
    growth = torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315)
    growth.diagonal().add_(3.4445)
    return growth
