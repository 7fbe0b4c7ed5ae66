"""The Gymnasium spaces that warpzone handles, and how its files describe them."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import Space
from gymnasium.spaces import Box, Discrete, MultiDiscrete

from warpzone.errors import InputError

ActionSpace = Discrete | MultiDiscrete | Box
MAX_NUMBERS = 2**26
"""In one observation or action."""
MAX_CHOICES = 2**20


def checked_spaces(observations: Space, actions: Space) -> tuple[Box, ActionSpace]:
    if not isinstance(observations, Box):
        raise InputError(f"observations must be a Box, not {observations}")
    if not isinstance(actions, ActionSpace):
        raise InputError(f"actions must be Discrete, MultiDiscrete or a Box, not {actions}")
    for space in (observations, actions):
        _check_size(space.shape or ())
    if not isinstance(actions, Box):
        sizes = np.ravel(actions.n if isinstance(actions, Discrete) else actions.nvec)
        if len(sizes) * int(sizes.max()) > MAX_CHOICES:
            raise InputError(f"actions can have at most {MAX_CHOICES:,} choices in all")
    return observations, actions


def _check_size(shape: Sequence[int]) -> None:
    if not 1 <= math.prod(map(int, shape)) <= MAX_NUMBERS:
        raise InputError(f"a space must hold 1 to {MAX_NUMBERS:,} numbers, not the shape {shape}")


def is_picture(space: Box) -> bool:
    return (
        space.dtype == np.uint8
        and len(space.shape) in (2, 3)
        and min(sorted(space.shape)[-2:]) >= 16
    )


def space_to_tree(space: Space) -> dict[str, Any]:
    if isinstance(space, Discrete):
        return {"kind": "discrete", "n": int(space.n), "start": int(space.start)}
    if isinstance(space, MultiDiscrete):
        return {"kind": "multi-discrete", "nvec": space.nvec, "start": space.start}
    assert isinstance(space, Box)
    low, high = _shortest(space.low), _shortest(space.high)
    return {"kind": "box", "shape": list(space.shape), "low": low, "high": high}


def space_from_tree(tree: dict[str, Any]) -> Space:
    if tree["kind"] == "discrete":
        return Discrete(tree["n"], start=tree["start"])
    if tree["kind"] == "multi-discrete":
        return MultiDiscrete(tree["nvec"], start=tree["start"], dtype=tree["nvec"].dtype)
    _check_size(tree["shape"])
    low, high = (np.broadcast_to(tree[bound], tree["shape"]) for bound in ("low", "high"))
    return Box(low, high, dtype=low.dtype)


def _shortest(bound: np.ndarray) -> np.ndarray:
    """One number for a bound that is the same everywhere, as a picture's is."""
    return np.array(bound.flat[0]) if (bound == bound.flat[0]).all() else bound
