"""One recorded episode, and its file."""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import gymnasium as gym
import numpy as np
from gymnasium.spaces import Box, MultiBinary, MultiDiscrete
from pydantic import NonNegativeInt

from warpzone.common.spaces import (
    Leaf,
    choice_sizes,
    from_leaves,
    leaf_values,
    leaves,
    space_from_tree,
    space_to_tree,
    take,
)
from warpzone.common.storage import Archive, Stored, reading
from warpzone.demos.environment import Environment
from warpzone.demos.frames import MAX_FRAME_BYTES, Frames
from warpzone.errors import InputError

Source = Literal["person", "scripted", "agent", "random", "search", "imported"]

_ARCHIVE = Archive("demonstration", version=2)


@dataclass(frozen=True, eq=False)
class Episode:
    environment: Environment
    source: Source
    seed: int | None
    """For `reset`. None where no seed leads to the first observation, as in most imports."""
    frames: Sequence[Frames]
    """For each leaf of the observation space."""
    actions: Any
    """Nested like their space. Row `t` was chosen on seeing observation `t`."""
    action_masks: np.ndarray | None
    """bool [steps, choices]. Row `t` is True for what action `t` was allowed to be."""
    rewards: np.ndarray
    terminated: bool
    truncated: bool
    last_info: dict[str, Any]

    def __len__(self) -> int:
        return len(self.rewards)

    @property
    def observations(self) -> Any:
        """Nested like their space: a row for each action, and then the one that it ended on."""
        space = self.environment.observation_space
        return from_leaves(space, map(Frames.observations, self.frames, leaves(space)))

    def replays_in(self, env: gym.Env) -> bool:
        """Whether the seed and the actions lead to exactly what was recorded."""
        space = self.environment.observation_space
        recorded = leaf_values(space, self.observations)

        def is_recorded(obs: Any, step: int) -> bool:
            pairs = zip(leaf_values(space, obs), recorded, strict=True)
            return all(np.array_equal(np.asarray(a, b.dtype), b[step]) for a, b in pairs)

        if self.seed is None or not is_recorded(env.reset(seed=self.seed)[0], 0):
            return False
        for step in range(1, len(self) + 1):
            obs, reward, *ends, _ = env.step(take(self.actions, step - 1))
            recorded_ends = [step == len(self) and end for end in (self.terminated, self.truncated)]
            ends[1] |= recorded_ends[1]  # a player can stop where the environment would not
            same_result = reward == self.rewards[step - 1] and ends == recorded_ends
            if not (same_result and is_recorded(obs, step)):
                return False
        return True

    def save(self, path: Path) -> None:
        environment = self.environment
        tree = {name: value for name, value in vars(self).items() if name != "frames"} | {
            "environment": {
                "id": environment.id,
                "settings": json.loads(json.dumps(dict(environment.settings), default=os.fspath)),
                "observation_space": space_to_tree(environment.observation_space),
                "action_space": space_to_tree(environment.action_space),
            },
            "observations": _numbered([frames.packed() for frames in self.frames]),
            "actions": _numbered(leaf_values(environment.action_space, self.actions)),
        }
        _ARCHIVE.save(path, tree)

    @classmethod
    def load(cls, path: Path) -> "Episode":
        tree = _ARCHIVE.load(path)
        with reading(path):
            episode = _StoredEpisode.parse(_migrated(tree)).episode()
            episode.check()
        return episode

    def check(self) -> None:
        """Raises InputError, with the reason, if it could not be learned from."""
        steps, space = self.rewards.size, self.environment.action_space
        if not steps or self.rewards.ndim != 1 or self.rewards.dtype.kind != "f":
            raise InputError("it does not have a reward for each action")
        if not np.isfinite(self.rewards).all():
            raise InputError("it has a reward that is not finite")
        for leaf, actions in zip(leaves(space), leaf_values(space, self.actions), strict=True):
            if actions.shape != (steps, *leaf.shape) or actions.dtype != leaf.dtype:
                raise InputError(f"it does not have an action of {leaf} for each reward")
            _check_values("an action", actions, leaf)
        for leaf, frames in zip(
            leaves(self.environment.observation_space), self.frames, strict=True
        ):
            if len(frames.indices) != steps + 1:
                raise InputError("it does not have an observation for each action and the end")
            is_by_place = isinstance(leaf, MultiDiscrete)  # only its bounds need whole observations
            values = frames.observations(leaf) if is_by_place else frames.distinct
            _check_values("an observation", values, leaf)
        masks, shape = self.action_masks, (steps, sum(choice_sizes(space)))
        if masks is not None and (masks.shape != shape or masks.dtype != bool):
            raise InputError(f"it does not have a mask of {shape[1]:,} choices for each action")


def choices_of(values: np.ndarray, space: Leaf) -> np.ndarray:
    """[rows, branches]: which choice of each branch a discrete space's values are, from 0."""
    start = 0 if isinstance(space, MultiBinary | Box) else space.start
    return (values.astype(np.int64) - start).reshape(len(values), -1)


def _check_values(what: str, values: np.ndarray, space: Leaf) -> None:
    if isinstance(space, Box):
        # Environments clip continuous values themselves, so those may be out of bounds.
        if not np.isfinite(values).all():
            raise InputError(f"it has {what} that is not finite")
        return
    if isinstance(space, MultiBinary):
        is_inside = (values == 0) | (values == 1)
    else:
        choices = choices_of(values, space)
        is_inside = (choices >= 0) & (choices < choice_sizes(space))
    if not is_inside.all():
        raise InputError(f"it has {what} outside {space}")


class _StoredEnvironment(Stored):
    id: str
    settings: dict[str, Any]
    observation_space: dict[str, Any]
    action_space: dict[str, Any]


class _StoredFrames(Stored):
    frames: np.ndarray
    frame_indices: np.ndarray


class _StoredEpisode(Stored):
    environment: _StoredEnvironment
    source: Source
    seed: NonNegativeInt | None
    observations: dict[str, _StoredFrames]
    actions: dict[str, np.ndarray]
    action_masks: np.ndarray | None
    rewards: np.ndarray
    terminated: bool
    truncated: bool
    last_info: dict[str, Any]

    def episode(self) -> Episode:
        stored = self.environment
        spaces = space_from_tree(stored.observation_space), space_from_tree(stored.action_space)
        environment = Environment(stored.id, stored.settings, *spaces)
        frames, room = [], MAX_FRAME_BYTES
        for leaf, packed in _by_leaf(spaces[0], self.observations):
            frames.append(Frames.unpacked(packed.frames, packed.frame_indices, leaf, room))
            room -= frames[-1].distinct.nbytes
        actions = from_leaves(spaces[1], [one for _, one in _by_leaf(spaces[1], self.actions)])
        ending = self.rewards, self.terminated, self.truncated, self.last_info
        return Episode(
            environment, self.source, self.seed, frames, actions, self.action_masks, *ending
        )


def _numbered(values: Sequence[Any]) -> dict[str, Any]:
    return {str(number): value for number, value in enumerate(values)}


def _by_leaf(space: gym.Space, numbered: dict[str, Any]) -> list[tuple[Leaf, Any]]:
    own = _numbered(leaves(space))
    if own.keys() != numbered.keys():
        raise InputError("it does not have an array for each part of its spaces")
    return [(leaf, numbered[number]) for number, leaf in own.items()]


def _migrated(tree: dict[str, Any]) -> dict[str, Any]:
    """Version 1 had one array of observations, one of actions, and no masks."""
    if "frames" not in tree:
        return tree
    packed = {name: tree.pop(name, None) for name in ("frames", "frame_indices")}
    actions = _numbered([tree.get("actions")])
    return tree | {"observations": _numbered([packed]), "actions": actions, "action_masks": None}
