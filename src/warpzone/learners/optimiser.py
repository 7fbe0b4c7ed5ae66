"""Turning a loss into a step."""

import math
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn

from warpzone.learners.networks import Encoder
from warpzone.learners.settings import OptimiserSettings


class Diverged(ArithmeticError):
    """A loss was not a finite number. The weights were left as they were."""


class Optimiser:
    def __init__(self, network: nn.Module, settings: OptimiserSettings) -> None:
        self._settings = settings
        self._parameters = list(network.parameters())
        self._parts: list[torch.optim.Optimizer] = []
        rest = self._parameters
        if settings.kind == "muon":
            encoders = [part for part in network.modules() if isinstance(part, Encoder)]
            layers = [layer for part in encoders for layer in (*part.convolutions, *part.layers)]
            hidden = [p for layer in layers for p in layer.parameters() if p.ndim > 1]
            self._parts.append(Muon(hidden, settings.momentum))
            rest = [p for p in rest if all(p is not other for other in hidden)]
        if settings.kind == "rmsprop":
            self._parts.append(
                torch.optim.RMSprop(rest, alpha=settings.decay, eps=settings.smoothing)
            )
        else:
            betas = settings.momentum, settings.decay
            self._parts.append(
                torch.optim.Adam(rest, betas=betas, eps=settings.smoothing, fused=True)
            )

    def step(self, loss: Tensor, rate: float) -> None:
        if not math.isfinite(loss.item()):
            raise Diverged(f"the loss became {loss.item()}; try a lower rate")
        for parameter in self._parameters:
            parameter.grad = None
        loss.backward()
        if self._settings.max_gradient_norm:
            nn.utils.clip_grad_norm_(
                self._parameters, self._settings.max_gradient_norm, foreach=True
            )
        for part in self._parts:
            part.param_groups[0]["lr"] = rate
            part.step()

    def state(self) -> dict[str, Any]:
        return {
            f"{number}.{index}.{name}": value.cpu().numpy()
            for number, part in enumerate(self._parts)
            for index, values in part.state_dict()["state"].items()
            for name, value in values.items()
        }

    def restore(self, state: dict[str, Any]) -> None:
        stored: list[Any] = [part.state_dict() | {"state": {}} for part in self._parts]
        for key, value in state.items():
            number, index, name = key.split(".")
            stored[int(number)]["state"].setdefault(int(index), {})[name] = torch.tensor(value)
        for part, values in zip(self._parts, stored, strict=True):
            part.load_state_dict(values)
            # Fused steps assume that running means are laid out in memory as their weights are.
            for weight, running in part.state.items():
                for name in running.keys() - {"step"}:
                    running[name] = torch.empty_like(weight).copy_(running[name])


class Muon(torch.optim.Optimizer):
    """Momentum, with each matrix's step made nearly orthogonal (Jordan et al.).

    torch has one, but it refuses convolutions and works in bfloat16, which most CPUs emulate.
    """

    def __init__(self, weights: Iterable[Tensor], momentum: float) -> None:
        super().__init__(weights, {"lr": 0.0, "momentum": momentum})

    @torch.no_grad()
    def step(self, closure: Any = None) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        for weight in group["params"]:
            if weight.grad is None:
                continue
            if not self.state[weight]:
                self.state[weight]["velocity"] = torch.zeros_like(weight)
            velocity = self.state[weight]["velocity"].lerp_(weight.grad, 1 - group["momentum"])
            direction = orthogonalised(weight.grad.lerp(velocity, group["momentum"]).flatten(1))
            # This size matches a typical step of Adam, so one rate serves both.
            size = 0.2 * math.sqrt(max(direction.shape))
            weight.sub_(direction.reshape(weight.shape), alpha=group["lr"] * size)


def orthogonalised(matrix: Tensor) -> Tensor:
    """The matrix with its singular values pushed to about 1, by five Newton-Schulz steps."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    matrix = matrix / (matrix.norm() + 1e-12)
    if matrix.shape[1] < 3 * matrix.shape[0]:
        for _ in range(5):
            matrix = _growth(matrix @ matrix.T) @ matrix
        return matrix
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
