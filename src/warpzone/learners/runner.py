"""A vector environment in play: its current observations, and the episodes that it finishes."""

import ast
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv

from warpzone.common import spaces
from warpzone.envs.uneven import NEEDS_ACTION, Adaptive
from warpzone.errors import InputError, call_parser
from warpzone.learners.state import Stateful, entry, restored

_SAMPLED_ENVS = 64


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

    def __init__(self, env: VectorEnv[Any, Any, Any], seed: int, size: int | None = None) -> None:
        """`size` is how wide a rollout is where agents do not step together."""
        if env.metadata.get("autoreset_mode") != AutoresetMode.SAME_STEP:
            raise InputError("the learners need a vector environment that resets in the same step")
        self.env = env
        self._adaptive = env.unwrapped if isinstance(env.unwrapped, Adaptive) else None
        self.spaces = spaces.checked_spaces(env.single_observation_space, env.single_action_space)
        self.obs_bytes = sum(
            math.prod(leaf.shape) * leaf.dtype.itemsize for leaf in spaces.leaves(self.spaces[0])
        )
        self.obs: Any
        self.masks: np.ndarray | None
        """Which choices `obs` allows, if the environment says."""
        self.needs_action: np.ndarray
        self.returns: np.ndarray
        self.lengths: np.ndarray
        self._reset(seed)
        self.size = size if size and self.is_uneven else env.num_envs
        self.steps = 0
        self.endings: dict[str, list[float]] = {}
        """The reward, length and last numeric `info` of each episode since `take_endings`."""

    def step(self, actions: Any) -> Step:
        self.steps += int(np.count_nonzero(self.needs_action))
        self.lengths += self.needs_action
        self.obs, rewards, terminated, truncated, info = self.env.step(actions)
        self._heed(info)
        next_masks = self.masks
        if new_slots := len(rewards) - len(self.returns):
            self.returns = np.pad(self.returns, (0, new_slots))
            self.lengths = np.pad(self.lengths, (0, new_slots))
        self.returns += rewards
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

    def review(self, progress: float) -> bool:
        """Tell an `Adaptive` environment how far training is. Whether it had to be reset."""
        if must_reset := bool(self._adaptive and self._adaptive.review(progress)):
            self._reset(None)
        return must_reset

    def take_statistics(self) -> dict[str, float]:
        return self._adaptive.take_statistics() if self._adaptive else {}

    def require_even(self, learner: str) -> None:
        if self.is_uneven:
            raise InputError(
                f"{learner} needs agents that step together, and these do not; use PPO"
            )

    def sample_observations(self, choose: Callable[[], Any], rng: np.random.Generator) -> Any:
        """Play what `choose` gives for a moment, to see some observations. Then start afresh."""
        before = self._adaptive and self._adaptive.state()
        seen = [self._some_obs()]
        for _ in range(max(32, 1024 // self.env.num_envs)):
            self.obs, *_, info = self.env.step(choose())
            self._heed(info)
            seen.append(self._some_obs())
        if self._adaptive and before:
            self._adaptive.restore(before)
            self._adaptive.take_statistics()
        self._reset(None if self.is_uneven else int(rng.integers(2**62)))
        return spaces.mapped(lambda *parts: np.concatenate(parts), *seen)

    def _some_obs(self) -> Any:
        return spaces.take(self.obs, np.flatnonzero(self.needs_action)[:_SAMPLED_ENVS])

    def _reset(self, seed: int | None) -> None:
        self.obs, info = self.env.reset(seed=seed)
        size, self.is_uneven = self.env.num_envs, NEEDS_ACTION in info
        self.needs_action = np.ones(size, bool)
        self.returns, self.lengths = np.zeros(size), np.zeros(size, np.int64)
        self._heed(info)

    def _heed(self, info: dict[str, Any]) -> None:
        self.masks = info.get("action_mask")
        if self.is_uneven:
            self.needs_action = info[NEEDS_ACTION]

    def _note_endings(self, which: np.ndarray, final_info: dict[str, Any]) -> None:
        before = len(self.endings.get("reward", ()))
        own = {"reward": self.returns, "length": self.lengths, "_reward": None, "_length": None}
        facts: dict[str, Any] = final_info | own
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
            return super().state() | ({"env": self._adaptive.state()} if self._adaptive else {})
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
            if self._adaptive:
                restored(self._adaptive, entry(state, "env"))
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
