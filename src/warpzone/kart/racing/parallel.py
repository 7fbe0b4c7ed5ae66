"""A race in which every kart is an agent, in PettingZoo's parallel API."""

import copy
from collections.abc import Mapping
from typing import Any

import gymnasium as gym
import numpy as np

from warpzone.common.extras import needs_extra
from warpzone.envs.batched import Batch
from warpzone.errors import InputError
from warpzone.kart.racing.env import Options, on_the_grid, spaces_of_one
from warpzone.kart.racing.settings import RaceSettings
from warpzone.kart.racing.simulation import RaceSimulation
from warpzone.kart.state import ACTION_CHOICES

with needs_extra("pettingzoo"):
    from pettingzoo import ParallelEnv


class ParallelRace(ParallelEnv):
    """A kart leaves `agents` when it finishes or runs out of time."""

    metadata = {  # noqa: RUF012
        "name": "warpzone_kart_race_v0",
        "render_modes": ["rgb_array"],
        "render_fps": RaceSimulation.steps_per_second,
    }

    def __init__(self, render_mode: str | None = None, **settings: Any) -> None:
        karts = RaceSettings.parse(settings).karts
        parsed = RaceSettings.parse({"learners": karts} | settings)
        if parsed.learners == karts and (parsed.against or parsed.difficulty):
            raise InputError("every kart is an agent here; give fewer learners to have opponents")
        self.simulation = RaceSimulation(parsed, together=True)
        self._batch, self.render_mode = Batch(self.simulation, render_mode), render_mode
        self.possible_agents = [f"kart_{number}" for number in range(parsed.learners)]
        self.agents: list[str] = []
        seen, done = spaces_of_one(self.simulation)
        self.observation_spaces = {agent: copy.deepcopy(seen) for agent in self.possible_agents}
        self.action_spaces = {agent: copy.deepcopy(done) for agent in self.possible_agents}

    def observation_space(self, agent: str) -> gym.Space:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> gym.Space:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: Options = None) -> Any:
        if seed is not None:
            self._batch.seed([seed])
        # PettingZoo's contract is that options which mean nothing here are ignored.
        known = {k: v for k, v in (options or {}).items() if k in self.simulation.reset_options}
        obs = self._batch.reset(on_the_grid([seed], self.simulation.karts, known))
        self.agents = self.possible_agents.copy()
        return self._by_agent(obs[0]), self._infos()

    def step(self, actions: Mapping[str, Any]) -> Any:
        if not self.agents:
            raise gym.error.ResetNeeded("call reset() before step()")
        idle = np.zeros(len(ACTION_CHOICES), np.int64)
        for agent in self.agents:
            if np.shape(actions.get(agent, ())) != idle.shape:
                raise InputError(f"{agent} needs an action in {self.action_space(agent)}")
        rows = [actions[agent] if agent in self.agents else idle for agent in self.possible_agents]
        obs, rewards, *_ = self._batch.step([rows])
        karts = self.simulation.states["karts"][0]
        finished = self._by_agent(karts["finished"].tolist())
        late = self._by_agent(karts["out_of_time"].tolist())
        seen, earned = self._by_agent(obs[0]), self._by_agent(rewards[0].tolist())
        infos = self._infos()
        self.agents = [agent for agent in self.agents if not (finished[agent] or late[agent])]
        return seen, earned, finished, late, infos

    def render(self) -> np.ndarray | None:
        return self.simulation.render(0) if self.render_mode else None

    def _by_agent(self, rows: Any) -> dict[str, Any]:
        pairs = zip(self.possible_agents, rows, strict=False)
        return {agent: row for agent, row in pairs if agent in self.agents}

    def _infos(self) -> dict[str, dict[str, Any]]:
        columns = {name: values[0].tolist() for name, values in self.simulation.info().items()}
        rows = zip(*columns.values(), strict=True)
        return self._by_agent(dict(zip(columns, row, strict=True)) for row in rows)
