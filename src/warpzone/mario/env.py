"""`warpzone/Mario-v0`. Its keywords are the fields of `MarioSettings`."""

from typing import Any

import numpy as np

from warpzone.envs.batched import GameEnv, GameVectorEnv
from warpzone.mario.settings import MarioSettings
from warpzone.mario.simulation import MarioSimulation
from warpzone.mario.snapshot import Snapshot


class MarioEnv(GameEnv):
    simulation: MarioSimulation

    def __init__(self, render_mode: str | None = None, **settings: Any) -> None:
        super().__init__(MarioSimulation(1, MarioSettings.parse(settings)), render_mode)

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        if (
            type(action) in (int, np.int64)
            and 0 <= action < self.simulation.action_space.n
            and self._batch.has_started
        ):
            return self.simulation.step_alone(action)
        return super().step(action)

    def snapshot(self) -> Snapshot:
        """This moment, for `reset(options={"snapshot": ...})`."""
        return self.simulation.snapshot(0)


class MarioVectorEnv(GameVectorEnv):
    simulation: MarioSimulation
    single_class = MarioEnv

    def __init__(self, num_envs: int = 1, render_mode: str | None = None, **settings: Any) -> None:
        super().__init__(MarioSimulation(num_envs, MarioSettings.parse(settings)), render_mode)

    def snapshot(self, index: int) -> Snapshot:
        """This moment of one copy, for `reset(options={"snapshot": ...})`."""
        return self.simulation.snapshot(index)
