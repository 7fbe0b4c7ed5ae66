"""For discrete actions: sampling, and compiled twins of PPO's losses, with their gradients.

In torch these take dozens of small operations, which cost more than a small network does.
Logits are [sample, branch, choice], and branch `i` has `sizes[i]` choices.
"""

import math

import numpy as np

from warpzone.jit.kernels import kernel


@kernel(inline="always")
def _chances(logits: np.ndarray, row: int, branch: int, size: int, out: np.ndarray) -> float:
    """Fill `out` with the softmax, and return what a logit exceeds its log-chance by."""
    highest, total = logits[row, branch, 0], np.float32(0)
    for choice in range(1, size):
        highest = max(highest, logits[row, branch, choice])
    for choice in range(size):
        out[branch, choice] = math.exp(logits[row, branch, choice] - highest)
        total += out[branch, choice]
    for choice in range(size):
        out[branch, choice] /= total
    return highest + math.log(total)


@kernel
def sample(logits: np.ndarray, sizes: np.ndarray, draws: np.ndarray) -> np.ndarray:
    """`draws` is [branch, sample], from 0 to 1."""
    actions = np.zeros(logits.shape[:2], np.int64)
    chances = np.empty(logits.shape[1:], np.float32)
    for row in range(len(logits)):
        for branch, size in enumerate(sizes):
            _chances(logits, row, branch, size, chances)
            below = np.float32(0)
            for choice in range(size - 1):
                below += chances[branch, choice]
                actions[row, branch] += below < draws[branch, row]
    return actions


@kernel
def policy_loss(
    logits: np.ndarray,
    sizes: np.ndarray,
    samples: tuple[np.ndarray, np.ndarray, np.ndarray],
    rows: np.ndarray,
    clip: float,
    clip_each_branch: bool,
    entropy_weight: float,
) -> tuple[float, float, np.ndarray, np.ndarray]:
    """The clipped loss less the weighted entropy; the entropy; log-ratios; the loss's gradient.

    `logits` belong to these `rows` of the samples' actions, old log-chances and gains.
    """
    actions, old_log_chances, gains = samples
    count, branches, _ = logits.shape
    log_ratios = np.zeros((branches if clip_each_branch else 1, count), np.float32)
    by_logits, chances = np.zeros_like(logits), np.empty(logits.shape[1:], np.float32)
    offsets, pulls = np.empty(branches, np.float32), np.empty(branches, np.float32)
    loss = entropy = 0.0
    for row, taken in enumerate(rows):
        for branch, size in enumerate(sizes):
            offsets[branch] = _chances(logits, row, branch, size, chances)
            log_chance = logits[row, branch, actions[taken, branch]] - offsets[branch]
            log_ratios[branch * clip_each_branch, row] += (
                log_chance - old_log_chances[taken, branch]
            )
        for part in range(len(log_ratios)):
            ratio = math.exp(np.float64(log_ratios[part, row]))  # as precise as `clip`, for ties
            free, held = ratio * gains[taken], min(max(ratio, 1 - clip), 1 + clip) * gains[taken]
            loss -= (held if held < free else free) / log_ratios.size
            pulls[part] = 0 if held < free else free / log_ratios.size
        for branch, size in enumerate(sizes):
            own, pull = offsets[branch], pulls[branch * clip_each_branch]
            for choice in range(size):
                own -= chances[branch, choice] * logits[row, branch, choice]
            entropy += own / count
            for choice in range(size):
                surplus = logits[row, branch, choice] - offsets[branch] + own
                slope = pull + entropy_weight / count * surplus
                by_logits[row, branch, choice] = chances[branch, choice] * slope
            by_logits[row, branch, actions[taken, branch]] -= pull
    return loss - entropy_weight * entropy, entropy, log_ratios, by_logits


@kernel
def value_loss(
    values: np.ndarray,
    samples: tuple[np.ndarray, np.ndarray],
    rows: np.ndarray,
    clip: float,
    weight: float,
) -> tuple[float, np.ndarray]:
    """The loss, and the gradient of `weight` times it. The samples are returns and old values."""
    returns, old_values = samples
    loss, by_values = 0.0, np.zeros_like(values)
    for row, taken in enumerate(rows):
        for reward in range(values.shape[1]):
            error = values[row, reward] - returns[taken, reward]
            change = values[row, reward] - old_values[taken, reward]
            held = error - change + math.copysign(clip, change)
            if abs(change) > clip and abs(held) > abs(error):
                loss += held * held
            else:
                loss += error * error
                by_values[row, reward] = 2 * weight * error / values.size
    return loss / values.size, by_values
