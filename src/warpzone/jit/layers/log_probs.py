"""The `LogProbs` layer's two passes. In torch they take dozens of small operations."""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from warpzone.jit.kernels import kernel
from warpzone.jit.layers.modules import LogProbs, is_compilable


class CompiledLogProbs(LogProbs):
    def forward(self, logits: Tensor, choices: Tensor) -> tuple[Tensor, Tensor]:
        if not (is_compilable(logits) and logits.dtype == torch.float32):
            return super().forward(logits, choices)
        return _Function.apply(logits, choices.numpy(), self.sizes)


class _Function(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, logits: Tensor, choices: np.ndarray, sizes: np.ndarray) -> Any:
        rows = np.ascontiguousarray(logits.numpy(force=True)).reshape(len(choices), len(sizes), -1)
        log_probs, entropy, ctx.slopes = _forward(rows, np.ascontiguousarray(choices), sizes)
        return torch.from_numpy(log_probs), torch.from_numpy(entropy)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad_log_probs: Tensor, grad_entropy: Tensor) -> Any:
        grads = _backward(*ctx.slopes, grad_log_probs.numpy().copy(), grad_entropy.item())
        return torch.from_numpy(grads), None, None


@kernel
def _forward(logits: np.ndarray, choices: np.ndarray, sizes: np.ndarray) -> Any:
    """Beside the results come their slopes, which are shaped like the logits."""
    count = len(logits)
    log_probs, total_entropy = np.zeros((len(sizes), count), np.float32), 0.0
    of_log_prob, of_entropy = np.zeros_like(logits), np.zeros_like(logits)
    probs = np.empty(logits.shape[2], np.float32)
    for row in range(count):
        for branch, size in enumerate(sizes):
            highest, total, entropy = logits[row, branch, 0], np.float32(0), np.float32(0)
            for choice in range(1, size):
                highest = max(highest, logits[row, branch, choice])
            for choice in range(size):
                probs[choice] = math.exp(logits[row, branch, choice] - highest)
                total += probs[choice]
            offset = highest + math.log(total)
            for choice in range(size):
                probs[choice] /= total
                entropy -= probs[choice] * (logits[row, branch, choice] - offset)
            total_entropy += float(entropy)
            for choice in range(size):
                log_prob = logits[row, branch, choice] - offset
                is_taken = choice == choices[row, branch]
                log_probs[branch, row] += log_prob if is_taken else np.float32(0)
                of_log_prob[row, branch, choice] = np.float32(is_taken) - probs[choice]
                of_entropy[row, branch, choice] = -probs[choice] * (log_prob + entropy)
    return log_probs, np.full((), total_entropy / count, np.float32), (of_log_prob, of_entropy)


@kernel
def _backward(
    of_log_prob: np.ndarray, of_entropy: np.ndarray, grad_log_probs: np.ndarray, grad_entropy: float
) -> np.ndarray:
    count, branches, widest = of_log_prob.shape
    grads, share = (
        np.empty((count, branches * widest), np.float32),
        np.float32(grad_entropy / count),
    )
    for row in range(count):
        for branch in range(branches):
            for choice in range(widest):
                grads[row, branch * widest + choice] = (
                    grad_log_probs[branch, row] * of_log_prob[row, branch, choice]
                    + share * of_entropy[row, branch, choice]
                )
    return grads
