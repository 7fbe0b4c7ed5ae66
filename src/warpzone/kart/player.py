"""The scripted driver, as a player."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium.vector import VectorEnv

from warpzone.envs.player import Player
from warpzone.kart.scripted import ScriptedDriver, ScriptedSettings


class ScriptedPlayer(Player):
    kind = "scripted"

    def __init__(self, env_id: str, name: str, flaws: Mapping[str, float]) -> None:
        super().__init__(env_id, {}, f"the scripted driver {name}")
        self._driver = ScriptedDriver(ScriptedSettings.parse(flaws))

    @property
    def is_deterministic(self) -> bool:
        return not self._driver.settings.mistake_rate

    def seed(self, seed: int) -> None:
        self._driver = ScriptedDriver(self._driver.settings, seed)

    def view(self, env: VectorEnv[Any, Any, Any], obs: Any) -> np.ndarray:
        """It reads the default observation, whichever one the environment gives."""
        return env.unwrapped.simulation.default_observation()  # type: ignore[attr-defined]

    def predict(
        self,
        obs: Any,
        state: Any = None,
        episode_start: np.ndarray | None = None,
        deterministic: bool = False,
        action_masks: np.ndarray | None = None,
    ) -> tuple[Any, Any]:
        return self._driver.predict(obs, state, episode_start, deterministic)
