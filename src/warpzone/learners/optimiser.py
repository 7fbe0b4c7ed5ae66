"""Turning a loss into a step.

The classes of `torch.optim` load torch's compiler, which takes seconds, so they are not used.
"""

import math
from typing import Any

import torch
from torch import Tensor, nn

from warpzone.errors import InputError
from warpzone.jit.layers.steps import Adam, clip_gradients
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
        network.zero_grad()
        self._longest, self._weights = settings.max_gradient_norm, list(network.parameters())
        layers = [m for m in network.modules() if isinstance(m, _MATRIX_LAYERS)]
        hidden = {layer.weight for layer in layers if not isinstance(layer, Head)}
        self._rules: dict[str, _Adam | _Muon] = {}
        for name, weight in network.named_parameters():
            if settings.kind == "muon" and weight in hidden:
                may_halve = bfloat16 is not False and has_bfloat16()
                self._rules[name] = _Muon(weight, settings, may_halve)
            else:
                rule = _RMSprop if settings.kind == "rmsprop" else _Adam
                self._rules[name] = rule(weight, settings)

    def step(self, loss: Tensor, rate: float) -> None:
        if not math.isfinite(loss.item()):
            raise Diverged(f"the loss became {loss.item()}; try a lower learning rate")
        loss.backward()
        with torch.no_grad():
            if self._longest:
                clip_gradients(self._weights, self._longest)
            for weight, rule in zip(self._weights, self._rules.values(), strict=True):
                if (gradient := weight.grad) is not None:
                    rule.step(gradient, rate)
                    weight.grad = None

    def state(self) -> dict[str, Any]:
        return {name: state_of(value) for name, value in self._running().items()}

    def restore(self, state: dict[str, Any]) -> None:
        running = self._running()
        for name, value in state.items():
            if name not in running:
                raise InputError(f"the optimiser has no {name}")
            running[name].copy_(restored(running[name], value))

    def _running(self) -> dict[str, Tensor]:
        rules = self._rules.items()
        return {f"{name}.{kind}": x for name, rule in rules for kind, x in rule.running.items()}


class _Adam:
    def __init__(self, weight: Tensor, settings: OptimiserSettings) -> None:
        mean, square, count = (
            torch.zeros_like(weight),
            torch.zeros_like(weight),
            weight.new_zeros(()),
        )
        self.running = {"exp_avg": mean, "exp_avg_sq": square, "step": count}
        self._adam = Adam(weight, mean, square, count)
        self._constants = settings.momentum, settings.decay, settings.smoothing

    def step(self, gradient: Tensor, rate: float) -> None:
        self._adam.step(gradient, rate, *self._constants)


class _RMSprop(_Adam):
    """It is Adam with no momentum, so late in a run that nothing is corrected for the start."""

    def __init__(self, weight: Tensor, settings: OptimiserSettings) -> None:
        super().__init__(weight, settings.model_copy(update={"momentum": 0.0}))
        self.running["step"] += 1e12
        self.running = {"square_avg": self.running["exp_avg_sq"]}


class _Muon:
    """Momentum, with each matrix's step made nearly orthogonal (Jordan et al.).

    torch has one, but it refuses convolutions and works in bfloat16, which most CPUs emulate.
    """

    def __init__(self, weight: Tensor, settings: OptimiserSettings, may_halve: bool) -> None:
        self._weight, self._momentum, self._may_halve = weight, settings.momentum, may_halve
        self.running = {"velocity": torch.zeros_like(weight)}

    def step(self, gradient: Tensor, rate: float) -> None:
        velocity = self.running["velocity"].lerp_(gradient, 1 - self._momentum)
        ahead = gradient.lerp_(velocity, self._momentum).flatten(1)
        direction = orthogonalised(ahead, self._may_halve)
        # This size matches a typical step of Adam, so one rate serves both.
        size = 0.2 * math.sqrt(max(direction.shape))
        self._weight.sub_(direction.reshape(self._weight.shape), alpha=rate * size)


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
