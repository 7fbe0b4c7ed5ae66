"""Turning a loss into a step.

The classes of `torch.optim` load torch's compiler, which takes seconds, so they are not used.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from warpzone.jit.kernels import kernel
from warpzone.learners.machine import has_bfloat16, keep_freed_memory
from warpzone.learners.networks import encoders_of
from warpzone.learners.settings import OptimiserSettings

_ROWS_WORTH_HALVING = 128


class Diverged(ArithmeticError):
    """A loss was not a finite number. The weights were left as they were."""


class Optimiser:
    def __init__(self, network: nn.Module, settings: OptimiserSettings) -> None:
        keep_freed_memory()
        self._settings = settings
        self._parameters = rest = list(network.parameters())
        self._parts: list[_Rule] = []
        if settings.kind == "muon":
            hidden = [p for encoder in encoders_of(network) for p in encoder.hidden_weights()]
            self._parts.append(_Muon(hidden, settings))
            rest = [p for p in rest if all(p is not other for other in hidden)]
        self._parts.append((_RMSprop if settings.kind == "rmsprop" else _Adam)(rest, settings))

    def step(self, loss: Tensor, rate: float) -> None:
        self.step_by_hand(loss.item(), loss.backward, rate)

    def step_by_hand(self, loss: float, set_gradients: Callable[[], None], rate: float) -> None:
        if not math.isfinite(loss):
            raise Diverged(f"the loss became {loss}; try a lower rate")
        for parameter in self._parameters:
            parameter.grad = None
        set_gradients()
        with torch.no_grad():
            if self._settings.max_gradient_norm:
                gradients = [p.grad for p in self._parameters if p.grad is not None]
                _shorten(gradients, self._settings.max_gradient_norm)
            for part in self._parts:
                part.step(rate)

    def state(self) -> dict[str, Any]:
        return {name: value.cpu().numpy() for name, value in self._running().items()}

    def restore(self, state: dict[str, Any]) -> None:
        running = self._running()
        for name, value in state.items():
            running[name].copy_(torch.tensor(value).reshape(running[name].shape))

    def _running(self) -> dict[str, Tensor]:
        return {
            f"{number}.{index}.{name}": value
            for number, part in enumerate(self._parts)
            for name, values in part.running.items()
            for index, value in enumerate(values)
        }


def _shorten(gradients: list[Tensor], longest: float) -> None:
    if not gradients[0].is_cpu:
        total = torch.stack(torch._foreach_norm(gradients)).norm()
        torch._foreach_mul_(gradients, (longest / total).clamp(max=1))
        return
    arrays = [gradient.numpy() for gradient in gradients]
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
    """A way to move weights, which keeps a step count and the running `means` for each of them."""

    means: tuple[str, ...]

    def __init__(self, weights: list[nn.Parameter], settings: OptimiserSettings) -> None:
        self._weights, self._settings = weights, settings
        self.running = {name: [torch.zeros_like(w) for w in weights] for name in self.means}
        self.running["step"] = [weight.new_zeros(()) for weight in weights]

    def step(self, rate: float) -> None:
        rows = zip(self._weights, *self.running.values(), strict=True)
        moving = [(weight, weight.grad, *rest) for weight, *rest in rows if weight.grad is not None]
        if moving:
            *columns, steps = map(list, zip(*moving, strict=True))
            torch._foreach_add_(steps, 1)
            self._move(rate, *columns, steps)

    def _move(self, rate: float, *columns: list[Tensor]) -> None:
        """The columns are weights, gradients, each of the means, and step counts."""
        raise NotImplementedError


class _Adam(_Rule):
    means = ("exp_avg", "exp_avg_sq")

    def _move(self, rate: float, *columns: list[Tensor]) -> None:
        _adam(rate, self._settings.momentum, self._settings, *columns)


class _RMSprop(_Rule):
    means = ("square_avg",)

    def _move(self, rate: float, *columns: list[Tensor]) -> None:
        # It is Adam with no momentum, so late in a run that nothing is corrected for the start.
        weights, gradients, squares, steps = columns
        late = [steps[0] + 1e12] * len(steps)
        _adam(rate, 0, self._settings, weights, gradients, gradients, squares, late)


def _adam(
    rate: float, momentum: float, settings: OptimiserSettings, *columns: list[Tensor]
) -> None:
    weights, gradients, means, squares, steps = columns
    torch._fused_adam_(
        *(weights, gradients, means, squares, [], steps),
        lr=rate,
        beta1=momentum,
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

    def _move(self, rate: float, *columns: list[Tensor]) -> None:
        momentum = self._settings.momentum
        for weight, gradient, velocity, _ in zip(*columns, strict=True):
            velocity.lerp_(gradient, 1 - momentum)
            direction = orthogonalised(gradient.lerp_(velocity, momentum).flatten(1))
            # This size matches a typical step of Adam, so one rate serves both.
            size = 0.2 * math.sqrt(max(direction.shape))
            weight.sub_(direction.reshape(weight.shape), alpha=rate * size)


def orthogonalised(matrix: Tensor) -> Tensor:
    """The matrix with its singular values pushed to about 1, by five Newton-Schulz steps."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    matrix = matrix / (matrix.norm() + 1e-12)
    in_bfloat16 = len(matrix) >= _ROWS_WORTH_HALVING and matrix.is_cpu and has_bfloat16()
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
