"""Noting where each copy of Mario ends its first episode."""

from typing import Any

import numpy as np
from gymnasium.vector import VectorWrapper

from warpzone.mario import ram
from warpzone.mario.levels import LEVELS
from warpzone.mario.report.level_pictures import STATUS_BAR
from warpzone.runs.result import Ending

_MIDDLE_X, _MIDDLE_Y = 8, 24  # of small Mario, from the corner that RAM holds


class NotingEndings(VectorWrapper):
    def __init__(self, env: Any, endings: list[Ending]) -> None:
        super().__init__(env)
        self._memories = env.simulation.states["console"]["ram"]
        self._endings = endings
        self._playing = np.ones(env.num_envs, bool)

    def step(self, actions: Any) -> Any:
        # A step that ends an episode also resets it, so its start stands for the place.
        before = self._memories.copy()
        _, _, terminated, truncated, info = outcome = self.env.step(actions)
        for index in np.flatnonzero(self._playing & (terminated | truncated)):
            last = {name: values[index] for name, values in info["final_info"].items()}
            self._endings.append(_ending(before[index], last))
            self._playing[index] = False
        return outcome


def _ending(memory: np.ndarray, info: dict[str, Any]) -> Ending:
    failure = "warped" if info["warped"] else "died" if info["time"] else "ran out of time"
    return Ending.parse(
        {
            "level": LEVELS[ram.level(memory) % len(LEVELS)],
            "area": int(ram.area(memory)),
            "x": int(ram.x_position(memory)) + _MIDDLE_X,
            "y": int(ram.y_from_top(memory)) + _MIDDLE_Y - STATUS_BAR,
            "kind": "cleared" if info["flag_get"] else failure,
        }
    )
