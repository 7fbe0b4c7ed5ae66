"""The Gymnasium spaces that the learners accept, and how agent files describe them."""

from typing import Any

import numpy as np
from gymnasium.spaces import Box, Discrete, MultiDiscrete, Space

from warpzone.errors import InputError

ActionSpace = Discrete | MultiDiscrete | Box


def checked_spaces(observations: Space[Any], actions: Space[Any]) -> tuple[Box, ActionSpace]:
    if not isinstance(observations, Box):
        raise InputError(f"observations must be a Box, not {observations}")
    if not isinstance(actions, ActionSpace):
        raise InputError(f"actions must be Discrete, MultiDiscrete or a Box, not {actions}")
    return observations, actions


def is_picture(space: Box) -> bool:
    return space.dtype == np.uint8 and len(space.shape) in (2, 3) and max(space.shape) >= 16


def describe(space: ActionSpace) -> dict[str, Any]:
    if isinstance(space, Box):
        return {"low": space.low, "high": space.high}
    choices = space.n if isinstance(space, Discrete) else space.nvec
    return {"choices": choices.tolist(), "start": space.start.tolist()}


def rebuild(description: dict[str, Any]) -> ActionSpace:
    if "low" in description:
        return Box(description["low"], description["high"], dtype=description["low"].dtype)
    choices, start = description["choices"], description["start"]
    return (MultiDiscrete if isinstance(choices, list) else Discrete)(choices, start=start)
