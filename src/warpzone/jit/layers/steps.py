"""Adam's step and gradient clipping. For a small network on a CPU, torch's overhead is most of
their cost, so there they are compiled. Elsewhere they are torch's own."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim.adam import adam

from warpzone.jit.kernels import kernel

_NUMBERS_WORTH_THREADS = 200_000


class Adam:
    """Of one weight, with its running means of gradients and of their squares, and its count."""

    def __init__(self, weight: Tensor, mean: Tensor, square: Tensor, count: Tensor) -> None:
        self._tensors = weight, mean, square, count
        self._arrays = None
        if _is_plain(weight) and weight.numel() < _NUMBERS_WORTH_THREADS:
            self._arrays = [_flat(tensor.detach()) for tensor in self._tensors]

    def step(self, gradient: Tensor, rate: float, beta1: float, beta2: float, eps: float) -> None:
        if self._arrays:
            _adam(_flat(gradient), *self._arrays, rate, beta1, beta2, eps)
            return
        weight, mean, square, count = self._tensors
        numbers: dict[str, Any] = {"lr": rate, "beta1": beta1, "beta2": beta2, "eps": eps}
        numbers |= {"weight_decay": 0, "amsgrad": False, "maximize": False}
        adam([weight], [gradient], [mean], [square], [], [count], fused=True, **numbers)


def clip_gradients(weights: Sequence[Tensor], longest: float) -> None:
    if not weights[0].is_cpu:
        nn.utils.clip_grad_norm_(weights, longest)
        return
    arrays = [gradient.numpy() for weight in weights if (gradient := weight.grad) is not None]
    length = math.sqrt(sum([_sum_of_squares(array.ravel("K")) for array in arrays]))
    if length > longest:
        for array in arrays:
            array *= longest / length


def _is_plain(weight: Tensor) -> bool:
    """Whether it has no gaps in memory, and so the same layout as its gradient."""
    is_dense = weight.is_contiguous() or weight.is_contiguous(memory_format=torch.channels_last)
    return is_dense and weight.is_cpu and weight.dtype == torch.float32


def _flat(tensor: Tensor) -> np.ndarray:
    return tensor.numpy().ravel("K")


@kernel
def _adam(
    gradient: np.ndarray,
    weight: np.ndarray,
    mean: np.ndarray,
    square: np.ndarray,
    count: np.ndarray,
    rate: float,
    beta1: float,
    beta2: float,
    eps: float,
) -> None:
    count[0] += 1
    size = np.float32(rate / (1 - beta1 ** count[0]))
    correction = np.float32(1 / math.sqrt(1 - beta2 ** count[0]))
    share1, share2 = np.float32(1 - beta1), np.float32(1 - beta2)
    for i in range(len(weight)):
        mean[i] += share1 * (gradient[i] - mean[i])
        square[i] += share2 * (gradient[i] * gradient[i] - square[i])
    for i in range(len(weight)):
        weight[i] -= size * mean[i] / (np.sqrt(square[i]) * correction + np.float32(eps))


@kernel(fastmath={"reassoc", "contract"})
def _sum_of_squares(values: np.ndarray) -> float:
    total = np.float32(0)
    for i in range(len(values)):
        total += values[i] * values[i]
    return float(total)
