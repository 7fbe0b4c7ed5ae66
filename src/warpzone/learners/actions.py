"""How a network's outputs become actions, and how likely given actions are.

Inside the learners an action is a row: a choice for each discrete branch, counted from 0, and then
the continuous numbers, in the environment's units. Outputs are logits, and then means.
"""

import math
from typing import Any

import numpy as np
import torch
from gymnasium import Space
from gymnasium.spaces import Box
from torch import Tensor, nn

from warpzone.common.spaces import choice_sizes, from_leaves, leaf_values, leaves
from warpzone.errors import InputError
from warpzone.jit.layers.modules import IMPOSSIBLE
from warpzone.learners.distributions import Categorical, Gaussian


class Actions(nn.Module):
    def __init__(self, space: Space, initial_std: float = 1.0, mean_entropy: bool = False) -> None:
        super().__init__()
        self._space, self._leaves = space, leaves(space)
        sizes = choice_sizes(space)
        boxes = [leaf for leaf in self._leaves if isinstance(leaf, Box)]
        self.discrete = Categorical(sizes) if sizes else None
        self.continuous = Gaussian(boxes, initial_std, mean_entropy) if boxes else None
        self._parts: list[Any] = [part for part in (self.discrete, self.continuous) if part]
        self.outputs = sum(part.outputs for part in self._parts)

    @property
    def rounds(self) -> bool:
        """Whether a `Box` of integers gets the nearest one."""
        return bool(self.continuous and self.continuous.rounds)

    def forbidden(self, action_masks: np.ndarray | None) -> Tensor | None:
        """From an environment's masks, which of the outputs `masked` must rule out."""
        if action_masks is None or not self.discrete:
            return None
        forbidden = self.discrete.forbidden(action_masks)
        return nn.functional.pad(forbidden, (0, self.outputs - self.discrete.outputs))

    def sample(self, outputs: Tensor, rng: np.random.Generator, temperature: float = 1) -> Tensor:
        drawn = [part.sample(own, rng, temperature) for part, own in self._split(outputs)]
        return drawn[0] if len(drawn) == 1 else torch.cat(drawn, dim=1)

    def evaluate(self, outputs: Tensor, actions: Tensor) -> tuple[Tensor, Tensor]:
        """The log-probability of each part of each action, [part, batch], and the mean entropy."""
        results = [part.evaluate(*own) for part, *own in self._split(outputs, actions)]
        if len(results) == 1:
            return results[0]
        log_probs, entropies = zip(*results, strict=True)
        return torch.cat(log_probs), entropies[0] + entropies[1]

    def cloning_loss(self, outputs: Tensor, actions: Tensor) -> Tensor:
        first, *rest = (part.cloning_loss(*own) for part, *own in self._split(outputs, actions))
        return sum(rest, first)

    def features(self, actions: Tensor) -> Tensor:
        """As wide as the outputs, for a network to read."""
        parts = zip(self._parts, self._columns(actions), strict=True)
        return torch.cat([part.features(own) for part, own in parts], dim=1)

    def to_env(self, actions: Tensor) -> Any:
        own = self._columns(actions)
        choices = own[0].numpy(force=True)
        numbers = self.continuous.legal(own[-1]).numpy(force=True) if self.continuous else choices
        values = []
        for leaf in self._leaves:
            width = math.prod(leaf.shape)
            if isinstance(leaf, Box):
                value, numbers = numbers[:, :width].reshape(-1, *leaf.shape), numbers[:, width:]
                value = value.clip(leaf.low, leaf.high)  # which float32 may have missed by a hair
            else:
                value, choices = choices[:, :width].reshape(-1, *leaf.shape), choices[:, width:]
                value = value + getattr(leaf, "start", 0)
            values.append(value.astype(leaf.dtype, copy=False))
        return from_leaves(self._space, values)

    def from_env(self, actions: Any) -> Tensor:
        choices, numbers = [], []
        for leaf, value in zip(self._leaves, leaf_values(self._space, actions), strict=True):
            if isinstance(leaf, Box):
                numbers.append(np.reshape(value, (len(value), -1)))
            else:
                choices.append(np.reshape(value - getattr(leaf, "start", 0), (len(value), -1)))
        rows = np.hstack(choices + numbers)
        return torch.from_numpy(rows.astype(np.float32 if numbers else np.int64))

    def check(self, actions: Tensor) -> None:
        """Refuse stored actions that are not of its space."""
        if self.discrete:
            choices = self._columns(actions)[0].numpy(force=True)
            if ((choices < 0) | (choices >= self.discrete.sizes)).any():
                raise InputError(f"its actions are not all in {self._space}")

    def _columns(self, actions: Tensor) -> list[Tensor]:
        """Those of each part."""
        if not (self.discrete and self.continuous):
            return [actions]
        branches = len(self.discrete.sizes)
        return [actions[:, :branches].long(), actions[:, branches:]]

    def _split(self, outputs: Tensor, *actions: Tensor) -> Any:
        """Each part, with its columns of the outputs and of any actions."""
        if len(self._parts) == 1:
            return [(self._parts[0], outputs, *actions)]
        own = outputs.split([part.outputs for part in self._parts], dim=1)
        return zip(self._parts, own, *map(self._columns, actions), strict=True)


def masked(outputs: Tensor, forbidden: Tensor | None) -> Tensor:
    return outputs if forbidden is None else outputs.masked_fill(forbidden, IMPOSSIBLE)
