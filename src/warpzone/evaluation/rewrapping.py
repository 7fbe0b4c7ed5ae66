"""Demonstrations of a bare game, as they would have looked through a user's wrappers."""

import dataclasses
from contextlib import closing
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

from warpzone.common.spaces import leaf_values, take
from warpzone.demos.episode import Episode
from warpzone.demos.recorder import Recorder
from warpzone.demos.store import EpisodeWriter, load_demonstrations
from warpzone.envs.conforming import MASK
from warpzone.envs.making import make_env
from warpzone.envs.user_code import UserCode
from warpzone.errors import InputError


def through_wrappers(demos: Path, code: UserCode, out: Path) -> Path:
    """Each episode is played again from its seed, if the wrappers turn out to change anything."""
    episodes = load_demonstrations(demos).episodes
    wrapped = []
    for episode in episodes:
        recorded = episode.environment
        with closing(make_env(recorded.id, recorded.settings, code)) as env:
            wrapped.append(_played_again(episode, env))
        if not code.changed:
            return demos
        if wrapped[-1] is None:
            raise InputError(
                f"the wrappers change the {' and '.join(sorted(code.changed))}, and the "
                "demonstrations cannot be played again through them; record some with them on"
            )
    for episode in filter(None, wrapped):
        EpisodeWriter(out, episode.environment).add(episode)
    return out


def _played_again(episode: Episode, env: gym.Env) -> Episode | None:
    """None unless the game beneath, or else what the wrappers show, is just as recorded."""
    recorded, tap = episode.environment, env.get_wrapper_attr("tap")
    if env.action_space != recorded.action_space:
        return None
    observations = episode.observations

    def follows(obs: Any, step: int) -> bool:
        shown = [(obs, env.observation_space), (tap.obs, tap.observation_space)]
        then = leaf_values(recorded.observation_space, take(observations, step))
        return any(
            space == recorded.observation_space
            and all(map(np.array_equal, leaf_values(space, now), then))
            for now, space in shown
        )

    obs, info = env.reset(seed=episode.seed)
    environment = dataclasses.replace(recorded, observation_space=env.observation_space)
    recorder, is_true = Recorder(environment, episode.source, episode.seed, obs), follows(obs, 0)
    for step in range(len(episode)):
        action, mask = take(episode.actions, step), info.get(MASK)
        obs, _, terminated, truncated, info = env.step(action)
        recorder.add(action, episode.rewards[step], obs, mask)
        is_true = is_true and follows(obs, step + 1)
        if terminated or truncated:
            break
    ends = (terminated, truncated) if terminated or truncated else (False, True)
    return recorder.finish(*ends, episode.last_info) if is_true else None
