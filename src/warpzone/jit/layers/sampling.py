"""Drawing from categorical distributions, which in torch costs more than a small network does."""

import math

import numpy as np

from warpzone.jit.kernels import kernel


@kernel
def sample(
    logits: np.ndarray, sizes: np.ndarray, draws: np.ndarray, temperature: float
) -> np.ndarray:
    """`logits` is [sample, branch, choice], and `draws` is [branch, sample], from 0 up to 1."""
    actions = np.zeros(logits.shape[:2], np.int64)
    weights = np.empty(logits.shape[2], np.float32)
    for row in range(len(logits)):
        for branch, size in enumerate(sizes):
            highest, total = logits[row, branch, 0], np.float32(0)
            for choice in range(1, size):
                highest = max(highest, logits[row, branch, choice])
            for choice in range(size):
                total += math.exp(np.float32((logits[row, branch, choice] - highest) / temperature))
                weights[choice] = total
            # Below the total whatever the rounding, so a masked choice is never drawn.
            drawn = np.float64(total) * draws[branch, row]
            for choice in range(size - 1):
                actions[row, branch] += weights[choice] <= drawn
    return actions
