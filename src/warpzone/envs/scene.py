"""A game as a moving picture. An environment's steps are too far apart to be one."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, Protocol

import gymnasium as gym
import numpy as np

Picture = Callable[[], np.ndarray]
"""Draws uint8 [height, width, 3]. Call it before asking for the next picture, or not at all."""


class Scene(Protocol):
    """One environment, stepped as usual. Pictures never change how it plays."""

    env: gym.Env
    fps: float
    size: tuple[int, int]

    def reset(self, seed: int) -> np.ndarray: ...

    def step(self, action: Any) -> Any:
        """Returns what `env.step` does."""

    def still(self) -> np.ndarray:
        """The game as it stands."""

    def step_pictures(self) -> Iterator[Picture]:
        """Every frame of the last step."""

    def ending_pictures(self, info: Mapping[str, Any]) -> Iterator[Picture]:
        """A few seconds of what follows an episode's last step."""

    def describe_ending(self, info: Mapping[str, Any], truncated: bool) -> str: ...
