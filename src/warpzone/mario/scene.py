"""Mario at the console's frame rate, with the cut-scenes that the environment skips."""

import functools
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import gymnasium as gym
import numpy as np

from warpzone.envs.scene import Picture, Scene
from warpzone.jit.kernels import Record
from warpzone.nes.state import HEIGHT, WIDTH

_SECONDS_AFTER_CLEAR, _SECONDS_AFTER_FAILURE = 7, 3


class MarioScene(Scene):
    size = WIDTH, HEIGHT

    def __init__(self, env: gym.Env) -> None:
        super().__init__(env)
        self._simulation = simulation = env.get_wrapper_attr("simulation")
        self._game = simulation.states[0]
        self.fps = simulation.machine.timing.frames_per_second

    def step(self, action: Any) -> Any:
        self._before_step = self._game["console"].copy()
        return self.env.step(action)

    def still(self) -> np.ndarray:
        return self._simulation.render(0)

    def step_pictures(self) -> Iterator[Picture]:
        frames = range(self._before_step["frame"], self._game["console"]["frame"])
        return self._play(self._before_step, self._game["button_log"].take(frames, mode="wrap"))

    def ending_pictures(self, info: Mapping[str, Any]) -> Iterator[Picture]:
        seconds = _SECONDS_AFTER_CLEAR if info["flag_get"] else _SECONDS_AFTER_FAILURE
        return self._play(self._game["console"], [0] * round(seconds * self.fps))

    def describe_ending(self, info: Mapping[str, Any], truncated: bool) -> str:
        slot = f"{info['world']}-{info['stage']}"
        level = self._simulation.level(0) if self._game["course"]["key"] else slot
        if info["flag_get"]:
            ending = f"cleared {level} with {info['time']} on the clock"
        elif info["warped"]:
            ending = f"warped to {slot}"
        else:
            ending = f"{'got stuck' if truncated else 'died'} in {level} at x={info['x_pos']}"
        if self._simulation.settings.full_game:
            ending += f"; levels cleared: {info['levels_cleared']}"
        return ending

    def is_worth_keeping(self, info: Mapping[str, Any]) -> bool:
        """A full game can take an hour."""
        return bool(info["levels_cleared"])

    def _play(self, start: Record, buttons_by_frame: Iterable[int]) -> Iterator[Picture]:
        console, machine = start.copy(), self._simulation.machine_of(0)
        for buttons in buttons_by_frame:
            machine.run_frame(console, buttons)
            yield functools.partial(machine.picture, console)
