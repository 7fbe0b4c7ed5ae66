"""Gymnasium's two faces, single and vector, over one batched simulation of a game."""

import copy
from collections.abc import Mapping
from typing import Any, Protocol

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from warpzone.common.memory import check_memory
from warpzone.errors import InputError

MAX_ENVS = 65_536


class Simulation(Protocol):
    """Many copies of one game. Every array that it returns is new.

    A shallow copy that is given some rows of `states` must play just those.
    """

    observation_space: gym.spaces.Box
    action_space: gym.spaces.Discrete | gym.spaces.MultiDiscrete
    steps_per_second: float
    reset_options: tuple[str, ...]
    states: np.ndarray
    """One record for each copy: all that ever changes, with a uint64 random stream in `rng`."""

    def reset(self, which: np.ndarray, obs: np.ndarray, options: Mapping[str, Any]) -> None:
        """Start new episodes in the copies at indices `which`, and fill their rows of `obs`."""

    def step(self, actions: np.ndarray, obs: np.ndarray) -> tuple[np.ndarray, ...]:
        """Play valid int64 actions and fill `obs`. Returns reward, terminated and truncated."""

    def info(self) -> dict[str, np.ndarray]:
        """One value under each name for each copy."""

    def render(self, index: int) -> np.ndarray:
        """One copy's picture, as uint8 [height, width, 3]."""


class Batch:
    """What both faces share: seeding, checked actions and fresh observation arrays."""

    def __init__(self, simulation: Simulation, render_mode: str | None) -> None:
        if render_mode not in (None, "rgb_array"):
            raise InputError(f"unknown render_mode {render_mode!r}; use 'rgb_array'")
        self.simulation = simulation
        self.size = len(simulation.states)
        bytes_each = simulation.states.itemsize + 2 * simulation.observation_space.low.nbytes
        check_memory("playing {} games at once", self.size, bytes_each, "num_envs")
        space = simulation.action_space
        self._choices = np.asarray(
            space.n if isinstance(space, gym.spaces.Discrete) else space.nvec
        )
        self.has_started = False
        self.seed([None] * self.size)

    def seed(self, seeds: list[int | None]) -> None:
        streams = [np.random.SeedSequence(seed).generate_state(1, np.uint64)[0] for seed in seeds]
        states = self.simulation.states
        if self.has_started:
            states.view(np.uint8)[:] = 0  # what follows a seed owes nothing to earlier episodes
        states["rng"] = streams

    def reset(self, options: Mapping[str, Any] | None) -> np.ndarray:
        known = self.simulation.reset_options
        if unknown := set(options or ()) - set(known):
            raise InputError(
                f"unknown reset option {unknown.pop()!r}; known: {', '.join(known) or 'none'}"
            )
        obs = self._empty_obs()
        self.simulation.reset(np.arange(self.size), obs, options or {})
        self.has_started = True
        return obs

    def step(self, actions: Any) -> tuple[np.ndarray, ...]:
        if not self.has_started:
            raise gym.error.ResetNeeded("call reset() before step()")
        actions = np.asarray(actions)
        shape = (self.size, *self._choices.shape)
        if actions.shape != shape or actions.dtype.kind not in "iu":
            raise InputError(
                f"actions must be integers of shape {shape}, not {actions.dtype} {actions.shape}"
            )
        actions = np.ascontiguousarray(actions, np.int64)
        # Kernels index with actions. Seen as unsigned, a negative one is too large as well.
        outside = actions.view(np.uint64) >= self._choices
        if outside.any():
            space = self.simulation.action_space
            raise InputError(f"action {actions[outside][0]} is outside {space}")
        obs = self._empty_obs()
        return obs, *self.simulation.step(actions, obs)

    def row(self, index: int) -> "Batch":
        """One copy. It shares its state, and all that never changes, with this batch."""
        row = copy.copy(self)
        row.simulation, row.size = copy.copy(self.simulation), 1
        row.simulation.states = self.simulation.states[index : index + 1]
        return row

    def _empty_obs(self) -> np.ndarray:
        space = self.simulation.observation_space
        return np.empty((self.size, *space.shape), space.dtype)


def checked_env_count(num_envs: int) -> int:
    if not (isinstance(num_envs, int | np.integer) and 1 <= num_envs <= MAX_ENVS):
        raise InputError(f"num_envs must be from 1 to {MAX_ENVS:,}, not {num_envs!r}")
    return num_envs


class GameEnv(gym.Env[np.ndarray, Any]):
    metadata = {"render_modes": ["rgb_array"]}  # noqa: RUF012

    def __init__(self, simulation: Simulation, render_mode: str | None) -> None:
        self._attach(Batch(simulation, render_mode), render_mode)

    def _attach(self, batch: Batch, render_mode: str | None) -> None:
        self._batch = batch
        self.simulation = simulation = batch.simulation
        self.observation_space = simulation.observation_space
        self.action_space = simulation.action_space
        self.render_mode = render_mode
        self.metadata = {**self.metadata, "render_fps": simulation.steps_per_second}

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        if seed is not None:
            self._batch.seed([seed])
        return self._batch.reset(options)[0], self._info()

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        obs, reward, terminated, truncated = self._batch.step([action])
        return obs[0], reward.item(), terminated.item(), truncated.item(), self._info()

    def render(self) -> Any:
        return self.simulation.render(0) if self.render_mode else None

    def _info(self) -> dict[str, Any]:
        return {name: values.item() for name, values in self.simulation.info().items()}


class GameVectorEnv(VectorEnv[np.ndarray, np.ndarray, np.ndarray]):
    """Copy `i`, reset with `seed`, plays exactly as a single environment reset with `seed + i`."""

    metadata = {**GameEnv.metadata, "autoreset_mode": AutoresetMode.SAME_STEP}  # noqa: RUF012
    single_class: type[GameEnv] = GameEnv

    def __init__(self, simulation: Simulation, render_mode: str | None) -> None:
        self._batch = Batch(simulation, render_mode)
        self.simulation = simulation
        self.num_envs = self._batch.size
        self.single_observation_space = simulation.observation_space
        self.single_action_space = simulation.action_space
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self.render_mode = render_mode
        self.metadata = {**self.metadata, "render_fps": simulation.steps_per_second}

    @property
    def states(self) -> np.ndarray:
        """All that changes in play. Writing an earlier copy into it brings those episodes back."""
        return self.simulation.states

    def reset(
        self, *, seed: int | list[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        if isinstance(seed, list):
            if len(seed) != self.num_envs:
                raise InputError(f"{len(seed)} seeds were given for {self.num_envs} environments")
            self._batch.seed(seed)
        elif seed is not None:
            super().reset(seed=seed)
            self._batch.seed([seed + index for index in range(self.num_envs)])
        return self._batch.reset(options), self._info(np.ones(self.num_envs, bool))

    def step(
        self, actions: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        obs, reward, terminated, truncated = self._batch.step(actions)
        ended = terminated | truncated
        endings: dict[str, Any] = {}
        if ended.any():
            which = np.flatnonzero(ended)
            final_obs = np.full(self.num_envs, None)
            for index in which:
                final_obs[index] = obs[index].copy()
            endings = {
                "final_obs": final_obs,
                "_final_obs": ended,
                "final_info": self._info(ended),
                "_final_info": ended.copy(),
            }
            self.simulation.reset(which, obs, {})
        info = self._info(np.ones(self.num_envs, bool)) | endings
        return obs, reward, terminated, truncated, info

    def render(self) -> Any:
        if not self.render_mode:
            return None
        return tuple(self.simulation.render(index) for index in range(self.num_envs))

    def singles(self) -> list[GameEnv]:
        """Each copy as a single environment, which plays in its own row of `simulation.states`.

        They share all that is slow to make, such as tracks, so they cost next to nothing.
        """
        singles = [self.single_class.__new__(self.single_class) for _ in range(self.num_envs)]
        for index, single in enumerate(singles):
            single._attach(self._batch.row(index), self.render_mode)
        return singles

    def _info(self, present: np.ndarray) -> dict[str, Any]:
        info = self.simulation.info()
        return info | {f"_{name}": present.copy() for name in info}
