"""Playing whole episodes with a frozen agent."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from warpzone.errors import InputError
from warpzone.learners.loading import Player

TRAINING, VALIDATION, EVALUATION = range(3)
MAX_EPISODES = 100_000
_MOST_AT_ONCE = 128
_MOST_STEPS = 1_000_000


def stream_seed(purpose: int, *numbers: int) -> int:
    """A seed that no other purpose arrives at, so that no result is measured on a training seed."""
    drawn = np.random.SeedSequence(numbers).generate_state(1, np.uint64)[0]
    return (purpose << 60) + (int(drawn) >> 5)


def check_episodes(count: int, seed: int) -> None:
    if not 1 <= count <= MAX_EPISODES:
        raise InputError(f"episodes must be from 1 to {MAX_EPISODES:,}, not {count}")
    if seed < 0:
        raise InputError(f"the seed must not be negative, as {seed} is")


def episode_steps(env_id: str) -> Iterator[int]:
    """Counts from 1, and refuses an episode that does not end."""
    yield from range(1, _MOST_STEPS + 1)
    raise InputError(f"an episode of {env_id} went past the limit of {_MOST_STEPS:,} steps")


def play_episodes(
    agent: Player,
    count: int,
    seed: int,
    overrides: Mapping[str, Any],
    on_step: Callable[[], None] = lambda: None,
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
        for length in episode_steps(agent.env_id):
            on_step()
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
        env.close()
    names = set.intersection(*map(set, endings))
    return {name: np.array([ending[name] for ending in endings]) for name in names}
