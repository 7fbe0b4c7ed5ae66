"""Playing whole episodes with a frozen agent."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from warpzone.workflows.agents import Player

TRAINING, VALIDATION, EVALUATION = range(3)
_MOST_AT_ONCE = 128
_MOST_STEPS = 1_000_000


def stream_seed(purpose: int, *numbers: int) -> int:
    """A seed that no other purpose arrives at, so that no result is measured on a training seed."""
    drawn = np.random.SeedSequence(numbers).generate_state(1, np.uint64)[0]
    return (purpose << 60) + (int(drawn) >> 5)


def play_episodes(
    agent: Player, count: int, seed: int, overrides: Mapping[str, Any]
) -> dict[str, np.ndarray]:
    """The last `info`, the reward and the length of each of `count` episodes.

    Each environment gives only its first episode: taking whichever end first would favour deaths.
    """
    agent.seed(seed)
    endings: list[dict[str, Any]] = []
    for first in range(0, count, _MOST_AT_ONCE):
        env = agent.make_env(min(_MOST_AT_ONCE, count - first), **overrides)
        obs = env.reset(seed=seed + first)[0]
        playing = np.ones(env.num_envs, bool)
        totals = np.zeros(env.num_envs)
        actions = agent.predict(obs)[0]
        for length in range(1, _MOST_STEPS + 1):
            obs, rewards, terminated, truncated, info = env.step(actions)
            totals += rewards
            for index in np.flatnonzero(playing & (terminated | truncated)):
                last = {
                    k: v[index] for k, v in info["final_info"].items() if not isinstance(v, dict)
                }
                endings.append(last | {"reward": totals[index], "length": length})
                playing[index] = False
            if not playing.any():
                break
            actions[playing] = agent.predict(obs[playing])[0]
        else:
            raise RuntimeError(f"an episode of {agent.env_id} went on for {_MOST_STEPS:,} steps")
        env.close()
    names = set.intersection(*map(set, endings))
    return {name: np.array([ending[name] for ending in endings]) for name in names}
