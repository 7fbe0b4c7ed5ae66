"""A game as a moving picture."""

import functools
import itertools
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

from warpzone.errors import InputError

Picture = Callable[[], np.ndarray]
"""Draws uint8 [height, width, 3]. Call it before asking for the next picture, or not at all."""
_USUAL_FPS = 30


class Rival(NamedTuple):
    """An agent in its own copy of a game."""

    env: gym.Env
    play: Callable[[int], Iterator[object]]
    """From a seed, resets `env`, and then takes a step for each item until the episode ends."""


class Scene(gym.Wrapper):
    """One environment, stepped as usual. Pictures never change how it plays.

    By default each step has one picture, which is what the environment renders.
    """

    seconds_after_end: float = 1
    ends_on_results = False
    """Whether its last picture waits for a person to read it."""

    def __init__(self, env: gym.Env) -> None:
        super().__init__(env)
        self.fps: float = env.metadata.get("render_fps") or _USUAL_FPS
        self._steps, self._reward = 0, 0.0

    def reset(self, **keywords: Any) -> Any:
        self._steps, self._reward = 0, 0.0
        return self.env.reset(**keywords)

    def step(self, action: Any) -> Any:
        outcome = self.env.step(action)
        self._steps, self._reward = self._steps + 1, self._reward + float(outcome[1])
        return outcome

    @functools.cached_property
    def size(self) -> tuple[int, int]:
        """Width and height. It must have been reset."""
        height, width, _ = self.still().shape
        return width, height

    def still(self) -> np.ndarray:
        """The game as it stands."""
        try:
            picture: Any = self.env.render()
        except NotImplementedError:
            picture = None
        except gym.error.Error as error:
            raise InputError(f"it cannot be drawn: {error}") from None
        if np.ndim(picture) != 3 or np.shape(picture)[2] not in (3, 4):
            raise InputError(
                f"{type(self.unwrapped).__name__} cannot be watched: with render_mode='rgb_array', "
                "its render() must return a picture of shape (height, width, 3)"
            )
        picture = np.asarray(picture)[..., :3]
        is_shares = picture.dtype.kind == "f" and picture.max() <= 1
        return np.array(picture * 255 if is_shares else picture, np.uint8, order="C")

    def opening_pictures(self) -> Iterator[Picture]:
        """What comes between a reset and the first step, such as a countdown."""
        return iter(())

    def live_pictures(self, action: Callable[[], Any]) -> Iterator[Picture]:
        """The first frames of the next step, for each of which it asks for an `action` anew.

        Only these change how it plays, so a step that has them cannot be replayed.
        """
        return iter(())

    def step_pictures(self) -> Iterator[Picture]:
        """Every frame of the last step."""
        yield self.still

    def ending_pictures(self, info: Mapping[str, Any]) -> Iterator[Picture]:
        """A moment of what follows an episode's last step."""
        last = self.still()
        return itertools.repeat(lambda: last, round(self.seconds_after_end * self.fps))

    def describe_ending(self, info: Mapping[str, Any], truncated: bool) -> str:
        """What the player did, in the past tense."""
        return f"earned {self._reward:,.2f} in {self._steps:,} steps"

    def is_worth_keeping(self, info: Mapping[str, Any]) -> bool:
        """Whether a recording that is left unfinished here should be saved."""
        return False
