"""The kart at 60 frames a second, alone or against an agent's ghost."""

import functools
from collections import deque
from collections.abc import Iterator, Mapping
from typing import Any

import gymnasium as gym
import numpy as np

from warpzone.envs.scene import Picture, Rival, Scene
from warpzone.kart.drawing.view import DEFAULT_SIZE, KartView
from warpzone.kart.state import STEP_SECONDS


class _Ghost:
    """One seed gives it the player's track and start."""

    def __init__(self, rival: Rival) -> None:
        self._play, self.kart = rival.play, rival.env.get_wrapper_attr("simulation").states[0]

    def reset(self, seed: int) -> None:
        self._steps = self._play(seed)

    def step(self) -> None:
        next(self._steps, None)

    def finish(self) -> str:
        """Drive the rest of the race unseen, and say how it went."""
        shown = self.kart.copy()
        deque(self._steps, maxlen=0)
        ending = f"took {self.kart['seconds']:.2f} s" if self.kart["finished"] else "did not finish"
        for name in shown.dtype.names:
            self.kart[name] = shown[name]
        return ending


class KartScene(Scene):
    size = DEFAULT_SIZE
    seconds_after_end = 2

    def __init__(self, env: gym.Env, rival: Rival | None = None) -> None:
        super().__init__(env)
        self.fps = 60.0
        self._simulation = env.get_wrapper_attr("simulation")
        self._view = KartView(self._simulation, self.size)
        self._ghost = _Ghost(rival) if rival else None

    def reset(self, **keywords: Any) -> Any:
        if self._ghost:
            self._ghost.reset(keywords["seed"])
        return self.env.reset(**keywords)

    def step(self, action: Any) -> Any:
        if self._ghost:
            self._ghost.step()
        return self.env.step(action)

    def still(self) -> np.ndarray:
        return self._picture(1.0)

    def step_pictures(self) -> Iterator[Picture]:
        count = round(self.fps * STEP_SECONDS)
        return (functools.partial(self._picture, (frame + 1) / count) for frame in range(count))

    def describe_ending(self, info: Mapping[str, Any], truncated: bool) -> str:
        track = self._simulation.tracks[info["track"]].name
        if info["finished"]:
            ending = (
                f"finished {track} in {self._simulation.states[0]['seconds']:.2f} s; "
                f"wall hits: {info['wall_hits']}, drift boosts: {info['drift_boosts']}, "
                f"items used: {info['items_used']}"
            )
        else:
            ending = f"ran out of time on {track}, {max(info['progress'], 0):.0%} of the way"
        return f"{ending}; the ghost {self._ghost.finish()}" if self._ghost else ending

    def _picture(self, moment: float) -> np.ndarray:
        return self._view.picture(0, moment, self._ghost.kart if self._ghost else None)
