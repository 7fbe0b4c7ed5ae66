"""`warpzone/KartRace-v0`. Keywords are the fields of `RaceSettings`."""

from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import VectorEnv
from gymnasium.vector.utils import batch_space

from warpzone.envs.batched import GameEnv, GameVectorEnv, checked_env_count
from warpzone.errors import InputError
from warpzone.kart.racing.settings import RaceSettings
from warpzone.kart.racing.simulation import RaceSimulation

Options = dict[str, Any] | None


def on_the_grid(seeds: Sequence[int | None], karts: int, options: Options) -> Options:
    """Seeds in a row take the places in turn, and so do the races that follow each."""
    if None in seeds:
        return options
    return {"grid_place": [(seed or 0) % karts + 1 for seed in seeds]} | (options or {})


def spaces_of_one(simulation: RaceSimulation) -> tuple[gym.spaces.Box, gym.spaces.MultiDiscrete]:
    """Of one of the learners that are `together` in a race."""
    seen, nvec = simulation.observation_space, simulation.action_space.nvec  # type: ignore[union-attr]
    return gym.spaces.Box(seen.low[0], seen.high[0]), gym.spaces.MultiDiscrete(nvec[0])


class KartRaceEnv(GameEnv):
    simulation: RaceSimulation

    def __init__(self, render_mode: str | None = None, **settings: Any) -> None:
        super().__init__(RaceSimulation(RaceSettings.parse(settings)), render_mode)

    def reset(self, *, seed: int | None = None, options: Options = None) -> Any:
        return super().reset(seed=seed, options=on_the_grid([seed], self.simulation.karts, options))


class _Races(GameVectorEnv):
    """A row for each race."""

    simulation: RaceSimulation

    def reset(self, *, seed: int | list[int | None] | None = None, options: Options = None) -> Any:
        seeds: Any = [None] if seed is None else seed
        seeds = seeds if isinstance(seeds, list) else range(seeds, seeds + self.num_envs)
        return super().reset(seed=seed, options=on_the_grid(seeds, self.simulation.karts, options))


class KartRaceVectorEnv(_Races):
    single_class = KartRaceEnv

    def __new__(cls, num_envs: int = 1, render_mode: str | None = None, **settings: Any) -> Any:
        parsed = RaceSettings.parse(settings)
        if parsed.learners > 1:
            return SharedRaces(num_envs, render_mode, parsed)
        return super().__new__(cls)

    def __init__(self, num_envs: int = 1, render_mode: str | None = None, **settings: Any) -> None:
        super().__init__(RaceSimulation(RaceSettings.parse(settings), num_envs), render_mode)


class SharedRaces(VectorEnv[np.ndarray, np.ndarray, np.ndarray]):
    """A row for each learner. The episodes of a race's learners all end with that of its last."""

    def __init__(self, num_envs: int, render_mode: str | None, settings: RaceSettings) -> None:
        self.num_envs = checked_env_count(num_envs)
        self._learners = max(n for n in range(1, settings.learners + 1) if num_envs % n == 0)
        settings = settings.model_copy(update={"learners": self._learners})
        self.simulation = RaceSimulation(settings, num_envs // self._learners, together=True)
        self._races = _Races(self.simulation, render_mode)
        self.metadata, self.render_mode = self._races.metadata, render_mode
        self.single_observation_space, self.single_action_space = spaces_of_one(self.simulation)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)

    @property
    def states(self) -> np.ndarray:
        return self.simulation.states

    def reset(self, *, seed: Any = None, options: Options = None) -> Any:
        obs, info = self._races.reset(seed=seed, options=options)
        return obs.reshape(self.num_envs, -1), self._rows(info)

    def step(self, actions: np.ndarray) -> Any:
        if np.shape(actions) != self.action_space.shape:
            shapes = f"{self.action_space.shape}, not {np.shape(actions)}"
            raise InputError(f"actions must be integers of shape {shapes}")
        by_race = np.reshape(actions, (self._races.num_envs, self._learners, -1))
        obs, rewards, terminated, truncated, info = self._races.step(by_race)
        info, ended = self._rows(info), (terminated | truncated).repeat(self._learners)
        finished = ended & info.get("final_info", info)["finished"]
        for row in np.flatnonzero(ended):
            info["final_obs"][row] = info["final_obs"][row][row % self._learners]
        return obs.reshape(self.num_envs, -1), rewards.ravel(), finished, ended & ~finished, info

    def render(self) -> Any:
        return self._races.render()

    def singles(self) -> list[GameEnv]:
        """These step one by one, so each gets a race of its own, in a new `simulation`."""
        settings = self.simulation.settings.model_dump() | {"learners": 1}
        apart = KartRaceVectorEnv(self.num_envs, self.render_mode, **settings)
        self.simulation = apart.simulation
        return apart.singles()

    def _rows(self, values: Any) -> Any:
        if isinstance(values, dict):
            return {name: self._rows(value) for name, value in values.items()}
        return values.ravel() if values.ndim == 2 else values.repeat(self._learners)
