"""The kart at 60 frames a second, alone or against an agent's ghost."""

import functools
import itertools
from collections.abc import Iterator, Mapping
from typing import Any

import gymnasium as gym
import numpy as np

from warpzone.envs.scene import Picture
from warpzone.kart.drawing.view import DEFAULT_SIZE, KartView
from warpzone.kart.env import KartEnv
from warpzone.kart.settings import KartSettings
from warpzone.kart.state import STEP_SECONDS
from warpzone.learners.loading import Player

_SECONDS_AFTER_END = 2
_COURSE_SETTINGS = {"track", "track_scale", "generated_tracks", "track_seed", "laps"}


class Ghost:
    """An agent in its own copy of the race. One seed gives both karts one track and start."""

    def __init__(self, player: Player, race: KartSettings) -> None:
        self._player = player
        self._env = KartEnv(**player.env_settings | race.model_dump(include=_COURSE_SETTINGS))
        self._kart = self._env.simulation.states[0]

    def reset(self, seed: int) -> None:
        self._player.seed(seed)
        self._obs, self._state = self._env.reset(seed=seed)[0], None
        self.shown = self._kart.copy()

    def step(self) -> None:
        if self._is_racing():
            self._drive()
            self.shown = self._kart.copy()

    def finish(self) -> str:
        """Drive the rest of the race unseen, and say how it went."""
        while self._is_racing():
            self._drive()
        return f"took {self._kart['seconds']:.2f} s" if self._kart["finished"] else "did not finish"

    def _is_racing(self) -> bool:
        return not (self._kart["finished"] or self._kart["out_of_time"])

    def _drive(self) -> None:
        action, self._state = self._player.predict(self._obs, self._state)
        self._obs = self._env.step(action)[0]


class KartScene:
    fps = 60.0
    size = DEFAULT_SIZE

    def __init__(self, settings: Mapping[str, Any], against: Player | None = None) -> None:
        env = KartEnv(**KartSettings.parse(settings).model_dump())
        self.env: gym.Env = env
        self._simulation = env.simulation
        self._view = KartView(env.simulation, self.size)
        self._ghost = Ghost(against, env.simulation.settings) if against else None

    def reset(self, seed: int) -> np.ndarray:
        if self._ghost:
            self._ghost.reset(seed)
        return self.env.reset(seed=seed)[0]

    def step(self, action: Any) -> Any:
        if self._ghost:
            self._ghost.step()
        return self.env.step(action)

    def still(self) -> np.ndarray:
        return self._picture(1.0)

    def step_pictures(self) -> Iterator[Picture]:
        count = round(self.fps * STEP_SECONDS)
        return (functools.partial(self._picture, (frame + 1) / count) for frame in range(count))

    def ending_pictures(self, info: Mapping[str, Any]) -> Iterator[Picture]:
        last = self.still()
        return itertools.repeat(lambda: last, round(_SECONDS_AFTER_END * self.fps))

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
        return self._view.picture(0, moment, self._ghost.shown if self._ghost else None)
