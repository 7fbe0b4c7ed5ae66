"""Noting where each copy of Mario ends its first episode."""

from typing import Any, Literal

import numpy as np
from gymnasium.vector import VectorWrapper
from pydantic import Field

from warpzone.envs.report_part import Trace
from warpzone.jit.kernels import Record
from warpzone.mario import ram
from warpzone.mario.course import DATA_BYTES, level_name
from warpzone.mario.courses.patch import is_drawn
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
    course: int = 0
    """The key of its course, or 0 in the ROM's own levels."""
    drawing: str = Field(default="", pattern="^([0-9a-f]{2})*$", max_length=2 * DATA_BYTES)
    """In the first ending of a drawn or generated level, its data, so a map needs no file."""


class NotingEndings(VectorWrapper):
    def __init__(self, env: Any, count: int, traces: list[Trace]) -> None:
        super().__init__(env)
        self._games = env.unwrapped.simulation.states
        self._courses: Any = None
        self._described: set[int] = set()
        self._traces = traces
        self._playing = np.arange(env.num_envs) < count

    def step(self, actions: Any) -> Any:
        # A step that ends an episode also resets it, so its start stands for the place.
        before = self._games["console"]["ram"].copy()
        if self._courses is None:
            self._courses = self._games["course"].copy()
        _, _, terminated, truncated, info = outcome = self.env.step(actions)
        for index in np.flatnonzero(self._playing & (terminated | truncated)):
            last = {name: values[index] for name, values in info["final_info"].items()}
            course = self._courses[index]
            self._traces.append(_ending(course, before[index], last) | self._about(course))
            self._playing[index] = False
        return outcome

    def _about(self, course: Record) -> Trace:
        key = int(course["key"])
        about: Trace = {"course": key} if key else {}
        if is_drawn(course) and key not in self._described:
            self._described.add(key)
            about["drawing"] = course["data"].tobytes().rstrip(b"\0").hex()
        return about


def _ending(course: Record, memory: np.ndarray, info: dict[str, Any]) -> Trace:
    failure = "warped" if info["warped"] else "died" if info["time"] else "ran out of time"
    return {
        "level": level_name(course, memory),
        "area": int(ram.area(memory)),
        "x": int(ram.x_position(memory)) + _MIDDLE_X,
        "y": int(ram.y_from_top(memory)) + _MIDDLE_Y - STATUS_BAR,
        "kind": "cleared" if info["flag_get"] else failure,
    }
