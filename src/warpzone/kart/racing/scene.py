"""A race at 60 frames a second, from its countdown to its results."""

import copy
import functools
import itertools
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

from warpzone.envs.scene import Picture, Scene
from warpzone.kart.drawing.models import PAINTS
from warpzone.kart.drawing.view import DEFAULT_SIZE, pixels_of
from warpzone.kart.racing.dashboard import ordinal
from warpzone.kart.racing.simulation import RaceSimulation
from warpzone.kart.racing.view import RaceView
from warpzone.kart.state import ACTION_CHOICES, STEP_SECONDS, TICKS_A_STEP

_FPS = 60
_FRAMES_A_STEP = round(_FPS * STEP_SECONDS)
_COUNTDOWN = 3
_STEPS_AFTER_END = 20
_LONGEST_WAIT_STEPS = 1800
_LONGEST_NAME = 18


class RaceScene(Scene):
    size = DEFAULT_SIZE
    seconds_after_end = 2
    ends_on_results = True

    def __init__(self, env: gym.Env) -> None:
        super().__init__(env)
        self.fps = _FPS
        self._simulation: RaceSimulation = env.get_wrapper_attr("simulation")
        self._view = RaceView(self._simulation, self.size)
        self._frames_shown = 0
        self._results: np.ndarray | None = None

    def reset(self, **keywords: Any) -> Any:
        self._frames_shown, self._results = 0, None
        return self.env.reset(**keywords)

    def still(self) -> np.ndarray:
        return self._picture(self._simulation) if self._results is None else self._results

    def opening_pictures(self) -> Iterator[Picture]:
        for count in range(_COUNTDOWN, 0, -1):
            yield from _held(self._picture(self._simulation, countdown=count), 1)

    def live_pictures(self, action: Callable[[], Any]) -> Iterator[Picture]:
        for frame in range(1, TICKS_A_STEP):
            self._simulation.play_tick(action())
            self._frames_shown = frame
            yield functools.partial(self._picture, self._simulation, frame / _FRAMES_A_STEP)

    def step_pictures(self) -> Iterator[Picture]:
        shown, self._frames_shown = self._frames_shown, 0
        return self._frames(self._simulation, shown)

    def ending_pictures(self, info: Mapping[str, Any]) -> Iterator[Picture]:
        """The others race on in a copy, at first in view, so that the results have their times."""
        rest = copy.copy(self._simulation)
        rest.states = rest.states.copy()
        karts = rest.states["karts"][0, : rest.karts]
        idle = np.zeros((1, len(ACTION_CHOICES)), np.int64)
        obs = np.empty((1, *rest.observation_space.shape), np.float32)
        for _ in range(_STEPS_AFTER_END):
            rest.step(idle, obs)
            yield from self._frames(rest)
        ticks = rest.states["ticks"].copy()
        for _ in range(_LONGEST_WAIT_STEPS):
            if (karts["finished"] | karts["out_of_time"]).all():
                break
            rest.step(idle, obs)
        rest.states["ticks"] = ticks  # so that the camera stays where it was
        self._results = self._picture(rest, names=self._names())
        yield from _held(self._results, self.seconds_after_end)

    def describe_ending(self, info: Mapping[str, Any], truncated: bool) -> str:
        track = self._simulation.tracks[info["track"]].name
        if not info["finished"]:
            return f"ran out of time on {track}, {max(info['progress'], 0):.0%} of the way"
        return (
            f"finished {ordinal(info['place'])} of {self._simulation.karts} on {track} "
            f"in {info['seconds']:.2f} s, from {ordinal(info['grid_place'])} on the grid; "
            f"contacts: {info['contacts']}, spins: {info['spins']}, hits on others: {info['hits']}"
        )

    def _names(self) -> list[str]:
        drivers = self._simulation.states["karts"]["driver"][0, 1 : self._simulation.karts]
        agents = [Path(name).stem[:_LONGEST_NAME] for name in self._simulation.opponents.names]
        printable = ["".join(filter(str.isprintable, agent)) for agent in agents]
        others = zip(PAINTS[1:], drivers, strict=False)
        return [
            f"{PAINTS[0][0]} (player)",
            *(f"{paint} ({printable[driver]})" for (paint, _), driver in others),
        ]

    def _frames(self, simulation: RaceSimulation, shown: int = 0) -> Iterator[Picture]:
        for frame in range(shown + 1, _FRAMES_A_STEP + 1):
            yield functools.partial(self._picture, simulation, frame / _FRAMES_A_STEP)

    def _picture(self, simulation: RaceSimulation, moment: float = 1.0, **over: Any) -> np.ndarray:
        return pixels_of(self._view.draw_race(simulation.states[0], moment, **over))


def _held(pixels: np.ndarray, seconds: float) -> Iterator[Picture]:
    return itertools.repeat(lambda: pixels, round(seconds * _FPS))
