"""A vector environment in play: its current observations, and the episodes that it finishes."""

import ast
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv

from warpzone.common import spaces
from warpzone.errors import InputError, call_parser
from warpzone.learners.state import Stateful, entry, restored

_SAMPLED_ENVS = slice(64)


class Step(NamedTuple):
    rewards: np.ndarray
    terminated: np.ndarray
    ended: np.ndarray
    """Terminated or truncated."""
    final_obs: dict[int, Any]
    """By environment, the real last observation of each episode that ended."""
    next_masks: np.ndarray | None = None
    """The action masks of the observations that the step led to, final ones included."""


class EnvRunner(Stateful):
    saved = ("steps", "returns", "lengths", "endings")

    def __init__(self, env: VectorEnv[Any, Any, Any], seed: int) -> None:
        if env.metadata.get("autoreset_mode") != AutoresetMode.SAME_STEP:
            raise InputError("the learners need a vector environment that resets in the same step")
        self.env = env
        self.size = env.num_envs
        self.spaces = spaces.checked_spaces(env.single_observation_space, env.single_action_space)
        self.obs_bytes = sum(
            math.prod(leaf.shape) * leaf.dtype.itemsize for leaf in spaces.leaves(self.spaces[0])
        )
        self.obs: Any
        self.masks: np.ndarray | None
        """Which choices `obs` allows, if the environment says."""
        self._reset(seed)
        self.steps = 0
        self.returns = np.zeros(self.size)
        self.lengths = np.zeros(self.size, np.int64)
        self.endings: dict[str, list[float]] = {}
        """The reward, length and last numeric `info` of each episode since `take_endings`."""

    def step(self, actions: Any) -> Step:
        self.obs, rewards, terminated, truncated, info = self.env.step(actions)
        self.masks = next_masks = info.get("action_mask")
        self.steps += self.size
        self.returns += rewards
        self.lengths += 1
        ended = terminated | truncated
        which = np.flatnonzero(ended)
        if len(which):
            final_info = info.get("final_info", {})
            self._note_endings(which, final_info)
            self.returns[which] = self.lengths[which] = 0
            if next_masks is not None:
                next_masks = np.where(
                    ended[:, None], final_info.get("action_mask", True), next_masks
                )
        final_obs = {int(env): info["final_obs"][env] for env in which}
        return Step(rewards, terminated, ended, final_obs, next_masks)

    def take_endings(self) -> dict[str, np.ndarray]:
        """A column for each name, with NaN where an episode's `info` lacked it."""
        endings, self.endings = self.endings, {}
        return {name: np.array(values) for name, values in endings.items()}

    def sample_observations(self, choose: Callable[[], Any], rng: np.random.Generator) -> Any:
        """Play what `choose` gives for a moment, to see some observations. Then start afresh."""
        seen = [spaces.take(self.obs, _SAMPLED_ENVS)]
        for _ in range(max(32, 1024 // self.size)):
            self.obs, *_, info = self.env.step(choose())
            self.masks = info.get("action_mask")
            seen.append(spaces.take(self.obs, _SAMPLED_ENVS))
        self._reset(int(rng.integers(2**62)))
        return spaces.mapped(lambda *parts: np.concatenate(parts), *seen)

    def _reset(self, seed: int) -> None:
        self.obs, info = self.env.reset(seed=seed)
        self.masks = info.get("action_mask")

    def _note_endings(self, which: np.ndarray, final_info: dict[str, Any]) -> None:
        before = len(self.endings.get("reward", ()))
        own = {"reward": self.returns, "length": self.lengths, "_reward": None, "_length": None}
        facts = final_info | own
        for name, values in facts.items():
            is_number = isinstance(values, np.ndarray) and values.dtype.kind in "biuf"
            if is_number and values.ndim == 1 and not name.startswith("_"):
                values, present = values[which], facts.get(f"_{name}")
                if present is not None and not present[which].all():
                    values = np.where(present[which], values, math.nan)
                if name not in self.endings:
                    self.endings[name] = [math.nan] * before
                self.endings[name].extend(values.tolist())
        for column in self.endings.values():
            column.extend([math.nan] * (before + len(which) - len(column)))

    def state(self) -> dict[str, Any]:
        games = getattr(self.env, "states", None)
        if games is None:
            return super().state()
        obs = {str(n): leaf for n, leaf in enumerate(spaces.leaf_values(self.spaces[0], self.obs))}
        layout, games = str(games.dtype), games.view(np.uint8)
        return super().state() | {"obs": obs, "masks": self.masks, "layout": layout, "games": games}

    def restore(self, state: dict[str, Any]) -> None:
        games = getattr(self.env, "states", None)
        if games is not None and "games" in state:
            super().restore(state)
            like = tuple(spaces.leaf_values(self.spaces[0], self.obs))
            self.obs = spaces.from_leaves(self.spaces[0], restored(like, entry(state, "obs")))
            self.masks = restored(self.masks, state.get("masks"))
            _restore_games(games, entry(state, "games"), entry(state, "layout"))
        else:  # these episodes cannot be brought back, so new ones begin
            self.steps = restored(0, entry(state, "steps"))
            self.endings = restored({}, entry(state, "endings"))
            self._reset(self.steps)
        for name, values in self.endings.items():
            if not all(isinstance(one, int | float) for one in restored([], values)):
                raise InputError(f"the episodes' {name} are not numbers")


def _restore_games(games: np.ndarray, stored: Any, layout: Any) -> None:
    """Field by field, because a game's record has grown since some runs were saved."""
    record = call_parser(np.dtype, call_parser(ast.literal_eval, layout))
    saved = call_parser(np.ndarray.view, stored, record)
    if not saved.dtype.names or not set(saved.dtype.names) <= set(games.dtype.names or ()):
        raise InputError("its games do not have the fields of this one")
    for name in saved.dtype.names:
        call_parser(games.__setitem__, name, saved[name])
