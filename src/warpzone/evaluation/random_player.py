"""A player that takes any allowed action."""

import copy
from typing import Any

import numpy as np
from gymnasium.spaces import Box
from gymnasium.vector import VectorEnv

from warpzone.common import spaces
from warpzone.envs.player import Player


class RandomPlayer(Player):
    kind = "random"
    takes_any_rows = False

    def __init__(self) -> None:
        super().__init__("", {}, "random actions")
        self.seed(0)

    def seed(self, seed: int) -> None:
        self._rng = np.random.default_rng(seed)

    def view(self, env: VectorEnv[Any, Any, Any], obs: Any) -> Any:
        """It needs to know only what it can do, and in how many slots."""
        return env.single_action_space, env.num_envs

    def predict(
        self,
        obs: Any,
        state: Any = None,
        episode_start: np.ndarray | None = None,
        deterministic: bool = False,
        action_masks: np.ndarray | None = None,
    ) -> tuple[Any, Any]:
        space, count = obs
        sizes = spaces.choice_sizes(space)
        draws = 1 + self._rng.random((count, sum(sizes)))
        draws = draws if action_masks is None else draws * action_masks
        branches = iter(np.split(draws, np.cumsum(sizes), axis=1))
        values = []
        for leaf in spaces.leaves(space):
            if isinstance(leaf, Box):
                box = copy.copy(leaf)
                box.seed(int(self._rng.integers(2**31)))
                values.append(np.stack([box.sample() for _ in range(count)]))
            else:
                choices = np.stack([next(branches).argmax(1) for _ in spaces.choice_sizes(leaf)], 1)
                choices = choices.reshape(count, *leaf.shape) + getattr(leaf, "start", 0)
                values.append(choices.astype(leaf.dtype))
        return spaces.from_leaves(space, values), state
