"""How a network's outputs become actions, and how likely given actions are.

Inside the learners an action is a row of `branches` numbers, counted from 0 if discrete.
"""

import math

import numpy as np
import torch
from gymnasium.spaces import Box, Discrete, MultiDiscrete
from torch import Tensor, nn

from warpzone.common.spaces import ActionSpace
from warpzone.jit.layers import choices

_IMPOSSIBLE = -1e8


class Choices(nn.Module):
    """One categorical distribution for each branch of a discrete action."""

    padding: Tensor

    def __init__(self, space: Discrete | MultiDiscrete) -> None:
        super().__init__()
        self._space = space
        sizes = torch.tensor(np.ravel(space.n if isinstance(space, Discrete) else space.nvec))
        self.branches, self._widest = len(sizes), int(sizes.max())
        self.sizes, self.outputs = sizes.numpy(), self.branches * self._widest
        unused = torch.arange(self._widest) >= sizes[:, None]
        self.register_buffer("padding", (unused * _IMPOSSIBLE)[..., None], persistent=False)

    def _log_chances(self, outputs: Tensor) -> Tensor:
        """[branch, choice, batch]: with the batch last, each operation runs along long rows."""
        logits = self.padding + outputs.T.contiguous().view(self.branches, self._widest, -1)
        return logits.log_softmax(1)

    def sample(self, outputs: Tensor, rng: np.random.Generator, temperature: float = 1) -> Tensor:
        if temperature == 0:
            return self._log_chances(outputs).argmax(1).T
        logits = outputs.numpy(force=True).reshape(-1, self.branches, self._widest)
        logits = logits / np.float32(temperature)
        draws = rng.random((self.branches, len(outputs)), np.float32)
        return torch.from_numpy(choices.sample(logits, self.sizes, draws)).to(outputs.device)

    def judge(self, outputs: Tensor, actions: Tensor) -> tuple[Tensor, Tensor]:
        """The log-probability of each branch [branch, batch], and the mean entropy."""
        log_chances = self._log_chances(outputs)
        entropy = -(log_chances.exp() * log_chances).sum() / len(outputs)
        return log_chances.gather(1, actions.T[:, None])[:, 0], entropy

    def cloning_loss(self, outputs: Tensor, actions: Tensor) -> Tensor:
        """Cross-entropy, averaged over branches and samples."""
        return -self.judge(outputs, actions)[0].mean()

    def features(self, actions: Tensor) -> Tensor:
        return nn.functional.one_hot(actions, self._widest).flatten(1).float()

    def for_env(self, actions: Tensor) -> np.ndarray:
        return actions.cpu().numpy().reshape(-1, *np.shape(self._space.start)) + self._space.start

    def from_env(self, actions: np.ndarray) -> Tensor:
        return torch.as_tensor(actions - self._space.start).reshape(len(actions), -1).long()


class Gaussian(nn.Module):
    """Continuous actions, with a learned spread that does not depend on the observation."""

    def __init__(self, space: Box) -> None:
        super().__init__()
        self._space = space
        self.branches = self.outputs = math.prod(space.shape)
        self.log_spread = nn.Parameter(torch.zeros(self.branches))

    def sample(self, outputs: Tensor, rng: np.random.Generator, temperature: float = 1) -> Tensor:
        noise = torch.as_tensor(rng.standard_normal(outputs.shape, np.float32))
        return outputs + temperature * self.log_spread.exp() * noise.to(outputs.device)

    def judge(self, outputs: Tensor, actions: Tensor) -> tuple[Tensor, Tensor]:
        normal = torch.distributions.Normal(outputs, self.log_spread.exp(), validate_args=False)
        return normal.log_prob(actions).T, normal.entropy()[0].sum()

    def cloning_loss(self, outputs: Tensor, actions: Tensor) -> Tensor:
        return nn.functional.mse_loss(outputs, actions)

    def features(self, actions: Tensor) -> Tensor:
        # The discriminator must see what the environment saw, as demonstrations hold that.
        return self.from_env(self.for_env(actions)).to(actions.device)

    def for_env(self, actions: Tensor) -> np.ndarray:
        shaped = actions.cpu().numpy().reshape(-1, *self._space.shape)
        return shaped.clip(self._space.low, self._space.high).astype(self._space.dtype)

    def from_env(self, actions: np.ndarray) -> Tensor:
        return torch.as_tensor(actions).reshape(len(actions), -1).float()


def distribution_for(space: ActionSpace) -> Choices | Gaussian:
    return Gaussian(space) if isinstance(space, Box) else Choices(space)
