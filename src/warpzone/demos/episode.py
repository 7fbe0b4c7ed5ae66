"""One recorded episode, and its file."""

import json
import math
import os
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, get_args

import gymnasium as gym
import numpy as np

from warpzone.common.spaces import space_from_tree, space_to_tree
from warpzone.common.storage import Archive
from warpzone.demos.environment import Environment
from warpzone.errors import UNREADABLE, InputError

Source = Literal["person", "scripted", "agent", "random", "search", "imported"]

_ARCHIVE = Archive("demonstration", version=1)
MAX_FRAME_BYTES = 8 * 2**30


@dataclass(frozen=True, eq=False)
class Episode:
    environment: Environment
    source: Source
    seed: int | None
    """For `reset`. None where no seed leads to the first observation, as in most imports."""
    frames: np.ndarray
    """The distinct parts of all observations, flat. A frame of a stack is kept once."""
    frame_indices: np.ndarray
    """[steps + 1, parts]: the rows of `frames` that make up each observation."""
    actions: np.ndarray
    """Row `t` was chosen on seeing observation `t`, and earned `rewards[t]`."""
    rewards: np.ndarray
    terminated: bool
    truncated: bool
    last_info: dict[str, Any]

    def __len__(self) -> int:
        return len(self.actions)

    @property
    def observations(self) -> np.ndarray:
        """One for each action, and then the one that the episode ended on."""
        shape = self.environment.observation_space.shape or ()
        return self.frames[self.frame_indices].reshape(len(self) + 1, *shape)

    def replays_in(self, env: gym.Env) -> bool:
        """Whether the seed and the actions lead to exactly what was recorded."""
        observations = self.observations
        if self.seed is None:
            return False
        if not np.array_equal(env.reset(seed=self.seed)[0], observations[0]):
            return False
        for step, action in enumerate(self.actions, start=1):
            obs, reward, *ends, _ = env.step(action)
            recorded_ends = [step == len(self) and end for end in (self.terminated, self.truncated)]
            ends[1] |= recorded_ends[1]  # a player can stop where the environment would not
            same_result = reward == self.rewards[step - 1] and ends == recorded_ends
            if not (same_result and np.array_equal(obs, observations[step])):
                return False
        return True

    def save(self, path: Path) -> None:
        environment = self.environment
        tree = vars(self) | {
            "environment": {
                "id": environment.id,
                "settings": json.loads(json.dumps(dict(environment.settings), default=os.fspath)),
                "observation_space": space_to_tree(environment.observation_space),
                "action_space": space_to_tree(environment.action_space),
            },
            "frames": np.frombuffer(zlib.compress(self.frames.tobytes(), level=1), np.uint8),
        }
        _ARCHIVE.save(path, tree)

    @classmethod
    def load(cls, path: Path) -> "Episode":
        tree = _ARCHIVE.load(path)
        try:
            stored = tree["environment"]
            spaces = [
                space_from_tree(stored[f"{role}_space"]) for role in ("observation", "action")
            ]
            environment = Environment(str(stored["id"]), dict(stored["settings"]), *spaces)
            frames = _unpack(tree["frames"], tree["frame_indices"], environment.observation_space)
            tree.update(environment=environment, frames=frames)
            episode = cls(**tree)
            episode.check()
        except UNREADABLE as error:
            raise InputError(f"{path} is damaged: {error!s:.200}") from None
        return episode

    def check(self) -> None:
        """Raises ValueError, with the reason, if it could not be learned from."""
        steps, space = len(self), self.environment.action_space
        if not steps or self.rewards.shape != (steps,) or len(self.frame_indices) != steps + 1:
            raise ValueError("it does not have one observation and reward for each action")
        if self.actions.shape[1:] != space.shape or self.actions.dtype != space.dtype:
            raise ValueError(f"its actions do not have the shape and type of {space}")
        # Environments clip continuous actions themselves, so those may be out of bounds.
        is_continuous = isinstance(space, gym.spaces.Box)
        if not is_continuous and not all(map(space.contains, np.unique(self.actions, axis=0))):
            raise ValueError(f"it has an action outside {space}")
        if not all(np.isfinite(array).all() for array in (self.frames, self.actions, self.rewards)):
            raise ValueError("it has a number that is not finite")
        if not (self.seed is None or (isinstance(self.seed, int | np.integer) and self.seed >= 0)):
            raise ValueError("its seed is not a whole number")
        if not all(isinstance(end, bool) for end in (self.terminated, self.truncated)):
            raise ValueError("it does not say how it ended")
        if self.source not in get_args(Source) or not isinstance(self.last_info, dict):
            raise ValueError("its source or its last info is unreadable")


def _unpack(packed: np.ndarray, indices: np.ndarray, space: gym.Space) -> np.ndarray:
    dtype = np.dtype(space.dtype)
    _, parts = indices.shape
    if indices.dtype.kind != "u" or not parts or (size := math.prod(space.shape or ())) % parts:
        raise ValueError("its observations do not have their space's shape")
    shape = int(indices.max()) + 1, size // parts
    byte_count = math.prod(shape) * dtype.itemsize
    if byte_count > MAX_FRAME_BYTES:
        raise ValueError(f"its frames take more than {MAX_FRAME_BYTES // 2**30} GiB")
    try:
        data = zlib.decompressobj().decompress(packed.tobytes(), byte_count + 1)
    except zlib.error as error:
        raise ValueError(f"its frames cannot be unpacked: {error}") from None
    return np.frombuffer(data, dtype).reshape(shape)
