"""The settings `env.pixels` and `env.flatten`, which wrap another library's environment."""

from collections import deque
from collections.abc import Mapping
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.spaces import Box, Dict, Tuple
from gymnasium.wrappers import FlattenObservation
from PIL import Image
from pydantic import Field

from warpzone.common import spaces
from warpzone.errors import InputError
from warpzone.settings import Settings


class PixelSettings(Settings):
    """Pictures become a stack of small grey frames."""

    size: int = Field(default=84, ge=16, le=1024)
    stack: int = Field(default=4, ge=1, le=8)
    skip: int | None = Field(default=None, ge=1, le=100)
    """Frames that an action is held for. By default 4 for Atari, and otherwise 1."""


class Preparation(Settings):
    """The keys among another library's keywords that are ours, and say how to wrap it."""

    pixels: PixelSettings | None = None
    flatten: bool = False
    """Observations become one vector, with a one-hot code for each discrete part."""

    def wrap(self, env: gym.Env, usual_skip: int) -> gym.Env:
        if self.pixels:
            env = GreyFrames(env, self.pixels, self.pixels.skip or usual_skip)
        return FlattenObservation(env) if self.flatten else env


def preparation_in(settings: Mapping[str, Any]) -> dict[str, Any]:
    return {key: settings[key] for key in Preparation.model_fields if key in settings}


class GreyFrames(gym.Wrapper):
    """Each picture becomes its last few frames. The rest of an observation is the latest."""

    def __init__(self, env: gym.Env, settings: PixelSettings, skip: int) -> None:
        super().__init__(env)
        self._settings, self._skip, self._inner = settings, skip, env.observation_space
        self._stacks: dict[int, deque[np.ndarray]] = {
            place: deque(maxlen=settings.stack)
            for place, leaf in enumerate(spaces.leaves(self._inner))
            if _is_grey_or_rgb(leaf)
        }
        if not self._stacks:
            raise InputError(
                f"env.pixels needs grey or RGB bytes, not {self._inner}; "
                "use the preset vector-ppo or vector-dqn"
            )
        stacked = Box(0, 255, (settings.stack, settings.size, settings.size), np.uint8)
        self.observation_space = _with_pictures(self._inner, stacked)

    def reset(self, **keywords: Any) -> tuple[Any, dict[str, Any]]:
        obs, info = self.env.reset(**keywords)
        return self._see([obs], self._settings.stack), info

    def step(self, action: Any) -> Any:
        seen, total = [], 0.0
        for _ in range(self._skip):
            obs, reward, terminated, truncated, info = self.env.step(action)
            seen.append(obs)
            total += float(reward)
            if terminated or truncated:
                break
        return self._see(seen[-2:], 1), total, terminated, truncated, info

    def _see(self, last: list[Any], times: int) -> Any:
        """Sprites flicker, so each pixel is the brighter of the `last` frames."""
        older, values = (spaces.leaf_values(self._inner, last[place]) for place in (0, -1))
        for place, stack in self._stacks.items():
            stack.extend([self._shrunk(np.maximum(older[place], values[place]))] * times)
            values[place] = np.stack(stack)
        return spaces.from_leaves(self._inner, values)

    def _shrunk(self, picture: np.ndarray) -> np.ndarray:
        picture = picture.squeeze()
        picture = np.moveaxis(picture, 0, -1) if len(picture) == 3 else picture
        size = self._settings.size
        grey = Image.fromarray(picture).convert("L")
        return np.asarray(grey.resize((size, size), Image.Resampling.BOX))


def _is_grey_or_rgb(space: Any) -> bool:
    shape = space.shape
    return spaces.is_picture(space) and (len(shape) == 2 or bool({shape[0], shape[2]} & {1, 3}))


def _with_pictures(space: gym.Space, picture: Box) -> gym.Space:
    if isinstance(space, Dict):
        return Dict([(key, _with_pictures(part, picture)) for key, part in space.items()])
    if isinstance(space, Tuple):
        return Tuple([_with_pictures(part, picture) for part in space])
    return picture if _is_grey_or_rgb(space) else space
