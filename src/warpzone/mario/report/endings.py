"""Noting where each copy of Mario ends its first episode."""

from typing import Any, Literal

import numpy as np
from gymnasium.vector import VectorWrapper
from pydantic import Field

from warpzone.envs.report_part import Trace
from warpzone.mario import ram
from warpzone.mario.levels import LEVELS
from warpzone.mario.report.level_pictures import STATUS_BAR
from warpzone.settings import Settings

_MIDDLE_X, _MIDDLE_Y = 8, 24  # of small Mario, from the corner that RAM holds


class Ending(Settings):
    """Where an episode ended, in pixels of that area's map."""

    level: str
    area: int = Field(ge=0, lt=2**16)
    x: int = Field(ge=0, lt=2**17)
    y: int = Field(gt=-(2**17), lt=2**17)
    kind: Literal["cleared", "died", "ran out of time", "warped"]


class NotingEndings(VectorWrapper):
    def __init__(self, env: Any, count: int, traces: list[Trace]) -> None:
        super().__init__(env)
        self._memories = env.unwrapped.simulation.states["console"]["ram"]
        self._traces = traces
        self._playing = np.arange(env.num_envs) < count

    def step(self, actions: Any) -> Any:
        # A step that ends an episode also resets it, so its start stands for the place.
        before = self._memories.copy()
        _, _, terminated, truncated, info = outcome = self.env.step(actions)
        for index in np.flatnonzero(self._playing & (terminated | truncated)):
            last = {name: values[index] for name, values in info["final_info"].items()}
            self._traces.append(_ending(before[index], last))
            self._playing[index] = False
        return outcome


def _ending(memory: np.ndarray, info: dict[str, Any]) -> Trace:
    failure = "warped" if info["warped"] else "died" if info["time"] else "ran out of time"
    return {
        "level": LEVELS[ram.level(memory) % len(LEVELS)],
        "area": int(ram.area(memory)),
        "x": int(ram.x_position(memory)) + _MIDDLE_X,
        "y": int(ram.y_from_top(memory)) + _MIDDLE_Y - STATUS_BAR,
        "kind": "cleared" if info["flag_get"] else failure,
    }
