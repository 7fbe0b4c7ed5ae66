"""A vector environment in play: its current observations, and the episodes that it finishes."""

import ast
from typing import Any, NamedTuple

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv

from warpzone.common.spaces import checked_spaces
from warpzone.errors import InputError
from warpzone.learners.state import Stateful, restored


class Step(NamedTuple):
    rewards: np.ndarray
    terminated: np.ndarray
    ended: np.ndarray
    """Terminated or truncated."""
    final_obs: dict[int, np.ndarray]
    """By environment, the real last observation of each episode that ended."""


class EnvRunner(Stateful):
    saved = ("obs", "steps", "returns", "lengths", "endings")

    def __init__(self, env: VectorEnv[Any, Any, Any], seed: int) -> None:
        if env.metadata.get("autoreset_mode") != AutoresetMode.SAME_STEP:
            raise InputError("the learners need a vector environment that resets in the same step")
        self.env = env
        self.size = env.num_envs
        self.spaces = checked_spaces(env.single_observation_space, env.single_action_space)
        self.obs: np.ndarray = env.reset(seed=seed)[0]
        self.steps = 0
        self.returns = np.zeros(self.size)
        self.lengths = np.zeros(self.size, np.int64)
        self.endings: dict[str, list[float]] = {}
        """The reward, length and last numeric `info` of each episode since `take_endings`."""

    def step(self, actions: np.ndarray) -> Step:
        self.obs, rewards, terminated, truncated, info = self.env.step(actions)
        self.steps += self.size
        self.returns += rewards
        self.lengths += 1
        ended = terminated | truncated
        which = np.flatnonzero(ended)
        if len(which):
            facts = info["final_info"] | {"reward": self.returns, "length": self.lengths}
            for name, values in facts.items():
                if (
                    name[0] != "_"
                    and isinstance(values, np.ndarray)
                    and values.dtype.kind in "biuf"
                ):
                    self.endings.setdefault(name, []).extend(values[which].tolist())
            self.returns[which] = self.lengths[which] = 0
        return Step(rewards, terminated, ended, {int(i): info["final_obs"][i] for i in which})

    def take_endings(self) -> dict[str, np.ndarray]:
        endings, self.endings = self.endings, {}
        return {name: np.array(values) for name, values in endings.items()}

    def sample_observations(self, rng: np.random.Generator) -> np.ndarray:
        """Play at random for a moment, to see what observations are like, and then start afresh."""
        self.env.action_space.seed(int(rng.integers(2**31)))
        seen = [self.obs[:64]]
        for _ in range(max(32, 1024 // self.size)):
            seen.append(self.env.step(self.env.action_space.sample())[0][:64])
        self.obs = self.env.reset(seed=int(rng.integers(2**62)))[0]
        return np.concatenate(seen)

    def state(self) -> dict[str, Any]:
        games = self._games()
        if games is None:
            return super().state()
        return super().state() | {"layout": str(games.dtype), "games": games.view(np.uint8)}

    def restore(self, state: dict[str, Any]) -> None:
        games = self._games()
        if games is not None and "games" in state:
            super().restore(state)
            # Field by field, because a game's record has grown since some runs were saved.
            saved = state["games"].view(np.dtype(ast.literal_eval(state["layout"])))
            for name in saved.dtype.names:
                games[name] = saved[name]
        else:  # these episodes cannot be brought back, so new ones begin
            self.steps, self.endings = restored(0, state["steps"]), state["endings"]
            self.obs = self.env.reset(seed=self.steps)[0]
        for name, values in self.endings.items():
            if not (
                isinstance(values, list) and all(isinstance(one, int | float) for one in values)
            ):
                raise ValueError(f"the episodes' {name} are not numbers")

    def _games(self) -> np.ndarray | None:
        return getattr(self.env, "states", None)
