"""The Gymnasium spaces that warpzone handles, and how its files describe them."""

from typing import Any

import numpy as np
from gymnasium import Space
from gymnasium.spaces import Box, Discrete, MultiDiscrete

from warpzone.errors import InputError

ActionSpace = Discrete | MultiDiscrete | Box


def checked_spaces(observations: Space, actions: Space) -> tuple[Box, ActionSpace]:
    if not isinstance(observations, Box):
        raise InputError(f"observations must be a Box, not {observations}")
    if not isinstance(actions, ActionSpace):
        raise InputError(f"actions must be Discrete, MultiDiscrete or a Box, not {actions}")
    return observations, actions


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
    low, high = (np.broadcast_to(tree[bound], tree["shape"]) for bound in ("low", "high"))
    return Box(low, high, dtype=low.dtype)


def _shortest(bound: np.ndarray) -> np.ndarray:
    """One number for a bound that is the same everywhere, as a picture's is."""
    return np.array(bound.flat[0]) if (bound == bound.flat[0]).all() else bound
