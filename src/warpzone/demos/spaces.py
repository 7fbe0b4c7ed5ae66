"""Gymnasium spaces as plain data."""

from typing import Any

import numpy as np
from gymnasium import Space
from gymnasium.spaces import Box, Discrete, MultiDiscrete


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
