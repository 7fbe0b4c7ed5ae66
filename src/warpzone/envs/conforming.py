"""Holding an ordinary environment to its own spaces, and its `info` to what batches can carry."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.spaces import Box, Discrete, MultiBinary
from gymnasium.vector import AutoresetMode, SyncVectorEnv, VectorWrapper

from warpzone.common import spaces
from warpzone.errors import InputError

MASK = "action_mask"
_NUMBERS = (int, float, np.integer, np.floating, np.bool_)
_DEEPEST_INFO = 4


class Conforming(gym.Wrapper):
    """Observations become new arrays of their space, rewards floats, and masks flat and boolean."""

    def __init__(self, env: gym.Env, name: str) -> None:
        super().__init__(env)
        self._name = name
        self._leaves = spaces.leaves(env.observation_space)
        self._sizes = spaces.choice_sizes(env.action_space)

    def reset(self, **keywords: Any) -> tuple[Any, dict[str, Any]]:
        obs, info = self._unpacked(self.env.reset(**keywords), "reset", "obs, info")
        return self._obs(obs), self._info(info, has_ended=False)

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        obs, reward, terminated, truncated, info = self._unpacked(
            self.env.step(action), "step", "obs, reward, terminated, truncated, info"
        )
        ends = bool(terminated), bool(truncated)
        return self._obs(obs), self._reward(reward), *ends, self._info(info, any(ends))

    def _unpacked(self, result: Any, method: str, wanted: str) -> Any:
        if not (isinstance(result, tuple) and len(result) == wanted.count(",") + 1):
            raise InputError(f"{self._name}'s {method}() must return ({wanted}), as Gymnasium's do")
        return result

    def _obs(self, obs: Any) -> Any:
        space = self.observation_space
        try:
            values = map(_converted, spaces.leaf_values(space, obs), self._leaves)
            return spaces.from_leaves(space, values)
        except (LookupError, TypeError, ValueError) as error:
            raise InputError(
                f"{self._name} gave an observation that does not fit {space!s:.200}: {error!s:.200}"
            ) from None

    def _reward(self, reward: Any) -> float:
        try:
            number = float(reward if isinstance(reward, _NUMBERS) else np.asarray(reward).item())
        except (TypeError, ValueError):
            number = math.nan
        if not math.isfinite(number):
            raise InputError(f"{self._name} gave the reward {reward!r:.60}, not a finite number")
        return number

    def _info(self, info: Any, has_ended: bool) -> dict[str, Any]:
        info = dict(info) if isinstance(info, Mapping) else {}
        if (given := info.pop(MASK, None)) is not None and self._sizes:
            info[MASK] = self._mask(given, has_ended)
        return info

    def _mask(self, given: Any, has_ended: bool) -> np.ndarray:
        """Gymnasium's own masks come as one array for each branch."""
        mask, starts = _flat(given) != 0, np.cumsum([0, *self._sizes[:-1]])
        if len(mask) != sum(self._sizes):
            raise InputError(
                f"{self._name} gave an {MASK} of {len(mask):,} numbers, "
                f"but {self.action_space} has {sum(self._sizes):,} choices"
            )
        is_open = np.logical_or.reduceat(mask, starts)
        if not (is_open.all() or has_ended):
            raise InputError(f"{self._name} gave an {MASK} that allows no action; 1 allows")
        return mask | np.repeat(~is_open, self._sizes)


def _flat(mask: Any) -> np.ndarray:
    if isinstance(mask, Mapping):
        mask = tuple(mask.values())
    if isinstance(mask, tuple | list) and mask:
        return np.concatenate([_flat(part) for part in mask if part is not None])
    return np.ravel(mask)


def _converted(value: Any, space: Any) -> np.ndarray:
    """A copy, because an environment may fill the same array again."""
    array = np.array(value)
    if array.shape != space.shape:
        if array.squeeze().shape != tuple(side for side in space.shape if side != 1):
            raise ValueError(f"its shape is {array.shape}")
        array = array.reshape(space.shape)
    if array.dtype.kind not in "biuf":
        raise ValueError(f"it holds {array.dtype}")
    if array.dtype.kind == "f" and not np.isfinite(array).all():
        raise ValueError("it has a number that is not finite")
    if array.dtype != space.dtype:
        array = array.astype(space.dtype) if space.dtype.kind == "f" else _whole(array, space.dtype)
    if not isinstance(space, Box):
        first = 0 if isinstance(space, MultiBinary) else space.start
        count = 2 if isinstance(space, MultiBinary) else getattr(space, "nvec", None)
        count = space.n if isinstance(space, Discrete) else count
        if ((array < first) | (array - first >= count)).any():
            raise ValueError(f"it is {array}")
    return array


def _whole(array: np.ndarray, dtype: np.dtype) -> np.ndarray:
    rounded = np.rint(array) if array.dtype.kind == "f" else array
    if np.abs(array, dtype=float).max() <= 1 and (rounded != array).any():
        raise ValueError("it holds fractions, which would be lost; give the space a float dtype")
    whole = rounded.astype(dtype)
    if (whole != rounded).any():
        raise ValueError(f"it has a number that {dtype} cannot hold")
    return whole


class _Sealed(gym.Wrapper):
    """Gymnasium batches `info` by the type that it first meets, and fails if that changes."""

    def reset(self, **keywords: Any) -> tuple[Any, dict[str, Any]]:
        obs, info = self.env.reset(**keywords)
        return obs, {"sealed": (info,)}

    def step(self, action: Any) -> Any:
        *outcome, info = self.env.step(action)
        return *outcome, {"sealed": (info,)}


class Together(VectorWrapper):
    """Single environments as one vector, whose `info` may hold anything.

    It resets in the same step, or without `resets`, never.
    """

    def __init__(self, envs: Sequence[gym.Env], resets: bool = True) -> None:
        makers: list[Any] = [lambda env=env: _Sealed(env) for env in envs]
        mode = AutoresetMode.SAME_STEP if resets else AutoresetMode.DISABLED
        super().__init__(vector := SyncVectorEnv(makers, autoreset_mode=mode))
        vector.simulation = getattr(envs[0].unwrapped, "simulation", None)  # type: ignore[attr-defined]

    def reset(self, **keywords: Any) -> tuple[Any, dict[str, Any]]:
        obs, info = self.env.reset(**keywords)
        return obs, _unsealed(info)

    def step(self, actions: Any) -> Any:
        *outcome, info = self.env.step(actions)
        endings = {key: value for key, value in info.items() if "final_" in key}
        if endings:
            endings["final_info"] = _unsealed(info["final_info"])
        return *outcome, _unsealed(info) | endings


def _unsealed(info: dict[str, Any]) -> dict[str, Any]:
    return batched_info([sealed[0] if sealed else {} for sealed in info["sealed"]])


def batched_info(infos: Sequence[Mapping[Any, Any]], depth: int = _DEEPEST_INFO) -> dict[str, Any]:
    """In Gymnasium's form: an array under each key, and under `_key`, which rows have a value."""
    batch: dict[str, Any] = {}
    for key in dict.fromkeys(key for info in infos for key in info):
        values = [info.get(key) for info in infos]
        present = np.array([value is not None for value in values])
        if present.any() and not str(key).startswith(("_", "final_obs", "final_info")):
            batch[str(key)], batch[f"_{key}"] = _column(values, present, depth), present
            if key == MASK:
                batch[MASK][~present] = True
    return batch


def _column(values: list[Any], present: np.ndarray, depth: int) -> Any:
    given = [value for value in values if value is not None]
    if depth and all(isinstance(value, Mapping) for value in given):
        return batched_info([value or {} for value in values], depth - 1)
    are_alike = all(isinstance(value, _NUMBERS) for value in given) or all(
        isinstance(value, np.ndarray) and value.shape == given[0].shape for value in given
    )
    if not are_alike:
        return np.fromiter(values, object, len(values))
    stacked = np.array(given)
    column = np.zeros((len(values), *stacked.shape[1:]), stacked.dtype)
    column[present] = stacked
    return column
