"""Builds an episode step by step, while it is played."""

from collections.abc import Mapping
from typing import Any, SupportsFloat

import numpy as np
from gymnasium.spaces import Box

from warpzone.demos.environment import Environment
from warpzone.demos.episode import Episode, Source


class Recorder:
    def __init__(
        self, environment: Environment, source: Source, seed: int | None, first_obs: np.ndarray
    ) -> None:
        self._environment, self._source, self._seed = environment, source, seed
        self._dtype = environment.observation_space.dtype
        self._frames: dict[bytes, int] = {}
        self._frame_indices: list[list[int]] = []
        self._actions: list[np.ndarray] = []
        self._rewards: list[float] = []
        self._see(first_obs)

    def add(self, action: Any, reward: SupportsFloat, next_obs: np.ndarray) -> None:
        """`action` was taken on the previous observation, and led to the other two."""
        self._actions.append(np.array(action, self._environment.action_space.dtype))
        self._rewards.append(float(reward))
        self._see(next_obs)

    def finish(self, terminated: bool, truncated: bool, info: Mapping[str, Any]) -> Episode:
        scalars = {name: value for name, value in info.items() if np.isscalar(value)}
        return Episode(
            self._environment,
            self._source,
            self._seed,
            np.frombuffer(b"".join(self._frames), self._dtype).reshape(len(self._frames), -1),
            np.array(self._frame_indices, np.uint32),
            np.array(self._actions),
            np.array(self._rewards),
            bool(terminated),
            bool(truncated),
            {name: np.asarray(value).item() for name, value in scalars.items()},
        )

    def _see(self, obs: np.ndarray) -> None:
        obs = np.asarray(obs, self._dtype)
        # Stacks run along the first axis, and share all but one frame with the one before.
        parts = obs if obs.ndim > 1 else [obs]
        frames = self._frames
        self._frame_indices.append([frames.setdefault(p.tobytes(), len(frames)) for p in parts])


def imported_episode(
    environment: Environment,
    observations: np.ndarray,
    actions: np.ndarray,
    rewards: np.ndarray,
    terminated: bool,
    truncated: bool,
    info: Mapping[str, Any],
) -> Episode:
    """An episode from another program's arrays. Raises ValueError if they do not make one."""
    if observations.shape != (len(actions) + 1, *(environment.observation_space.shape or ())):
        raise ValueError("it does not have an observation in its space for each action and the end")
    if not isinstance(environment.action_space, Box) and (actions % 1).any():
        raise ValueError("it has a discrete action that is not a whole number")
    recorder = Recorder(environment, "imported", None, observations[0])
    for step in zip(actions, rewards, observations[1:], strict=True):
        recorder.add(*step)
    episode = recorder.finish(terminated, truncated, info)
    episode.check()
    return episode
