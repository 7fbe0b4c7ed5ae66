"""`warpzone/Kart-v0`. Keywords are the fields of `KartSettings`."""

from typing import Any

from warpzone.envs.batched import GameEnv, GameVectorEnv
from warpzone.kart.settings import KartSettings
from warpzone.kart.simulation import KartSimulation


class KartEnv(GameEnv):
    simulation: KartSimulation

    def __init__(self, render_mode: str | None = None, **settings: Any) -> None:
        super().__init__(KartSimulation(KartSettings.parse(settings)), render_mode)


class KartVectorEnv(GameVectorEnv):
    simulation: KartSimulation
    single_class = KartEnv

    def __init__(self, num_envs: int = 1, render_mode: str | None = None, **settings: Any) -> None:
        super().__init__(KartSimulation(KartSettings.parse(settings), num_envs), render_mode)
