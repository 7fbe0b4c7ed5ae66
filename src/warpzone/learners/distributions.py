"""The two distributions that actions are drawn from."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from gymnasium.spaces import Box
from torch import Tensor, nn

from warpzone.jit.layers.compiled import compiled
from warpzone.jit.layers.modules import LogProbs
from warpzone.jit.layers.sampling import sample

_NO_BOUND = 1e9  # beyond it, a bound is only the limit of a number type
_LOG_ROOT_TWO_PI = math.log(2 * math.pi) / 2


class Categorical(nn.Module):
    """One for each branch. Every branch has as many logits as the widest, of which some may pad."""

    def __init__(self, sizes: Sequence[int]) -> None:
        super().__init__()
        self.sizes, self._shape = np.array(sizes), (len(sizes), max(sizes))
        self.outputs = math.prod(self._shape)
        self._is_real = np.arange(max(sizes)) < self.sizes[:, None]
        self.log_probs = compiled(LogProbs(sizes))

    def forbidden(self, action_masks: np.ndarray) -> Tensor:
        """A branch with no choice left, as at the end of a game, is left free."""
        allowed = np.zeros((len(action_masks), *self._shape), bool)
        allowed[:, self._is_real] = action_masks
        forbidden = ~allowed & self._is_real & allowed.any(2, keepdims=True)
        return torch.from_numpy(forbidden).flatten(1).to(self.log_probs.padding.device)

    def branches(self, logits: Tensor) -> list[Tensor]:
        starts = range(0, self.outputs, self._shape[1])
        return [logits[:, at : at + n] for at, n in zip(starts, self.sizes.tolist(), strict=True)]

    def sample(self, logits: Tensor, rng: np.random.Generator, temperature: float) -> Tensor:
        rows = np.ascontiguousarray(logits.numpy(force=True)).reshape(-1, *self._shape)
        if temperature == 0:
            choices = np.where(self._is_real, rows, -np.inf).argmax(2)
        else:
            draws = rng.random((len(self.sizes), len(rows)), np.float32)
            choices = sample(rows, self.sizes, draws, float(temperature))
        return torch.from_numpy(choices).to(logits.device)

    def evaluate(self, logits: Tensor, choices: Tensor) -> tuple[Tensor, Tensor]:
        return self.log_probs(logits, choices)

    def cloning_loss(self, logits: Tensor, choices: Tensor) -> Tensor:
        """Cross-entropy, averaged over branches and samples."""
        return -self.log_probs(logits, choices)[0].mean()

    def features(self, choices: Tensor) -> Tensor:
        return nn.functional.one_hot(choices, self._shape[1]).flatten(1).float()


class Gaussian(nn.Module):
    """Its standard deviations are learned, and do not depend on the observation.

    The network works in units in which finite bounds are -1 and 1.
    """

    centre: Tensor
    reach: Tensor
    rounds: Tensor
    low: Tensor
    high: Tensor
    is_whole: Tensor

    def __init__(self, boxes: Sequence[Box], initial_std: float, mean_entropy: bool) -> None:
        super().__init__()
        low = np.concatenate([box.low.ravel() for box in boxes], dtype=float)
        high = np.concatenate([box.high.ravel() for box in boxes], dtype=float)
        is_whole = np.concatenate([[box.dtype.kind != "f"] * box.low.size for box in boxes])
        self.outputs, self._mean_entropy = len(low), mean_entropy
        self.log_std = nn.Parameter(torch.full((self.outputs,), math.log(initial_std)))

        is_bounded = (low > -_NO_BOUND) & (high < _NO_BOUND) & (low < high)
        first, last = np.where(is_bounded, [low, high], [[-1], [1]])
        centre = np.where(is_bounded, (first + last) / 2, np.clip(0, low, high))
        reach = (last - first + (is_whole & is_bounded)) / 2  # the ends round from a whole step
        # These are saved with the weights, which mean nothing without them.
        self.register_buffer("centre", torch.tensor(centre).float())
        self.register_buffer("reach", torch.tensor(reach).float())
        self.register_buffer("rounds", torch.tensor(True))
        self.register_buffer("low", torch.tensor(low).float(), persistent=False)
        self.register_buffer("high", torch.tensor(high).float(), persistent=False)
        self.register_buffer("is_whole", torch.tensor(is_whole), persistent=False)

    def in_env_units(self, outputs: Tensor) -> Tensor:
        return self.centre + self.reach * outputs

    def legal(self, actions: Tensor) -> Tensor:
        """What the environment is given."""
        whole = actions.round() if self.rounds else actions.trunc()
        return torch.where(self.is_whole, whole, actions).clamp(self.low, self.high)

    def sample(self, means: Tensor, rng: np.random.Generator, temperature: float) -> Tensor:
        noise = torch.from_numpy(rng.standard_normal(means.shape, np.float32)).to(means.device)
        return self.in_env_units(means + temperature * self.log_std.exp() * noise)

    def evaluate(self, means: Tensor, actions: Tensor) -> tuple[Tensor, Tensor]:
        deviations = (self._scaled(actions) - means) / self.log_std.exp()
        log_norm = self.log_std + _LOG_ROOT_TWO_PI
        entropies = log_norm + 0.5
        entropy = entropies.mean() if self._mean_entropy else entropies.sum()
        return (-0.5 * deviations.square() - log_norm).T, entropy

    def cloning_loss(self, means: Tensor, actions: Tensor) -> Tensor:
        return nn.functional.mse_loss(means, self._scaled(actions))

    def features(self, actions: Tensor) -> Tensor:
        # A discriminator must see what the environment saw, as demonstrations hold that.
        return self._scaled(self.legal(actions))

    def _scaled(self, actions: Tensor) -> Tensor:
        return (actions - self.centre) / self.reach
