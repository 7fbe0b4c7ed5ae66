"""Builds an episode step by step, while it is played."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import Space
from gymnasium.spaces import Dict, Tuple

from warpzone.common.spaces import Leaf, choice_sizes, from_leaves, leaf_values, leaves, take
from warpzone.demos.environment import Environment
from warpzone.demos.episode import Episode, Source
from warpzone.demos.frames import FrameCollector, as_member
from warpzone.errors import InputError


class Recorder:
    def __init__(
        self, environment: Environment, source: Source, seed: int | None, first_obs: Any
    ) -> None:
        self._environment, self._source = environment, source
        self._seed = None if seed is None else int(seed)
        self._collectors = [FrameCollector(leaf) for leaf in leaves(environment.observation_space)]
        self._choices = sum(choice_sizes(environment.action_space))
        self._actions: list[list[np.ndarray]] = []
        self._masks: dict[int, np.ndarray] = {}
        self._rewards: list[float] = []
        self._see(first_obs)

    def add(self, action: Any, reward: Any, next_obs: Any, action_mask: Any = None) -> None:
        """`action` was taken on the previous observation, among those `action_mask` allowed."""
        space = self._environment.action_space
        if action_mask is not None and self._choices:
            mask = np.array(action_mask, bool).ravel()
            if len(mask) != self._choices:
                raise InputError(f"an action mask has {len(mask):,} choices, not {self._choices:,}")
            self._masks[len(self._actions)] = mask
        parts = zip(leaf_values(space, action), leaves(space), strict=True)
        self._actions.append([as_member(value, leaf, "an action") for value, leaf in parts])
        self._rewards.append(np.asarray(reward, float).item())
        self._see(next_obs)

    def finish(self, terminated: bool, truncated: bool, info: Mapping[Any, Any]) -> Episode:
        masks = np.ones((len(self._actions), self._choices), bool) if self._masks else None
        if masks is not None:
            masks[list(self._masks)] = list(self._masks.values())
        space = self._environment.action_space
        columns = [np.array([row[n] for row in self._actions]) for n in range(len(leaves(space)))]
        return Episode(
            self._environment,
            self._source,
            self._seed,
            [collector.finish() for collector in self._collectors],
            from_leaves(space, columns),
            masks,
            np.array(self._rewards),
            bool(terminated),
            bool(truncated),
            _single_values(info),
        )

    def _see(self, obs: Any) -> None:
        values = leaf_values(self._environment.observation_space, obs)
        for collector, value in zip(self._collectors, values, strict=True):
            collector.add(value)


def _single_values(info: Mapping[Any, Any]) -> dict[str, Any]:
    values = {
        str(name): value.item()
        if isinstance(value, np.generic | np.ndarray) and not value.ndim
        else value
        for name, value in info.items()
    }
    return {name: value for name, value in values.items() if isinstance(value, int | float | str)}


def imported_episode(
    environment: Environment,
    observations: Any,
    actions: Any,
    rewards: np.ndarray,
    terminated: bool,
    truncated: bool,
    info: Mapping[Any, Any],
    action_masks: np.ndarray | None = None,
) -> Episode:
    """An episode from another program's arrays, nested like their spaces.

    Raises InputError, with the reason alone, if they do not make one.
    """
    if rewards.ndim != 1 or not len(rewards) or rewards.dtype.kind not in "biuf":
        raise InputError("it does not have a reward for each action")
    steps = len(rewards)
    observations = _checked_arrays(
        "an observation", observations, environment.observation_space, steps + 1
    )
    actions = _checked_arrays("an action", actions, environment.action_space, steps)
    if action_masks is not None and action_masks.shape[:1] != (steps,):
        raise InputError("it does not have an action mask for each action")
    recorder = Recorder(environment, "imported", None, take(observations, 0))
    for step, reward in enumerate(rewards):
        mask = None if action_masks is None else action_masks[step]
        recorder.add(take(actions, step), reward, take(observations, step + 1), mask)
    episode = recorder.finish(terminated, truncated, info)
    episode.check()
    return episode


def _checked_arrays(what: str, nested: Any, space: Space, rows: int) -> Any:
    if isinstance(space, Dict) and isinstance(nested, dict) and set(nested) == set(space.keys()):
        return {key: _checked_arrays(what, nested[key], part, rows) for key, part in space.items()}
    if isinstance(space, Tuple) and isinstance(nested, tuple) and len(nested) == len(space):
        return tuple(_checked_arrays(what, *pair, rows) for pair in zip(nested, space, strict=True))
    is_array = isinstance(nested, np.ndarray) and nested.dtype.kind in "biuf"
    if not (is_array and isinstance(space, Leaf) and nested.shape == (rows, *(space.shape or ()))):
        raise InputError(f"it does not have {what} in its space for each step: {space}")
    with np.errstate(all="ignore"):
        converted = nested.astype(space.dtype, copy=False)
    if not np.isfinite(nested).all():
        raise InputError(f"it has {what} that is not finite")
    if converted.dtype.kind != "f" and not np.array_equal(converted, nested):
        raise InputError(f"it has {what} that is not a whole number of {space}")
    return converted
