"""The one episode runner: for results, validation, demonstrations, watching and clips."""

import functools
from collections.abc import Iterator
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
from gymnasium.vector import VectorEnv

from warpzone.common.spaces import mapped, take
from warpzone.envs.conforming import MASK, Together
from warpzone.envs.player import Player
from warpzone.envs.uneven import NEEDS_ACTION
from warpzone.errors import InputError

TRAINING, VALIDATION, EVALUATION = range(3)
MAX_EPISODES = 100_000
MAX_STEPS = 1_000_000
"""In one episode."""


def stream_seed(purpose: int, *numbers: int) -> int:
    """A seed that no other purpose arrives at, so that no result is measured on a training seed."""
    drawn = np.random.SeedSequence(numbers).generate_state(1, np.uint64)[0]
    return (purpose << 60) + (int(drawn) >> 5)


def check_episodes(count: int, seed: int) -> None:
    if not 1 <= count <= MAX_EPISODES:
        raise InputError(f"episodes must be from 1 to {MAX_EPISODES:,}, not {count}")
    if seed < 0:
        raise InputError(f"the seed must not be negative, as {seed} is")


class Step(NamedTuple):
    """Of a vector environment, with a row for each of its slots."""

    acted: np.ndarray
    """Which slots took an action in an episode that counts."""
    obs: Any
    masks: np.ndarray | None
    actions: Any
    rewards: np.ndarray
    truncated: np.ndarray
    terminated: np.ndarray
    ended: np.ndarray
    """Which episodes that count have just ended."""
    next_obs: Any
    info: dict[str, Any]

    def last_obs(self, slot: int) -> Any:
        """Of an episode that has just ended."""
        finals = self.info.get("final_obs")
        return take(self.next_obs, slot) if finals is None else finals[slot]

    def last_info(self, slot: int) -> dict[str, Any]:
        info = self.info.get("final_info", self.info)
        return {
            key: values[slot].item() if isinstance(values[slot], np.generic) else values[slot]
            for key, values in info.items()
            if isinstance(values, np.ndarray) and key[0] != "_" and _has(info, key, slot)
        }


def _has(info: dict[str, Any], key: str, slot: int) -> bool:
    return f"_{key}" not in info or info[f"_{key}"][slot]


class Episodes:
    """The first `count` episodes that begin in `env`, which is reset at once. Iterate to play them.

    Taking whichever end first would favour deaths. Slots need not step together.
    """

    def __init__(
        self,
        player: Player,
        env: VectorEnv[Any, Any, Any],
        seed: int,
        count: int,
        greedy: bool = False,
        max_steps: int = MAX_STEPS,
    ) -> None:
        self._player, self._env, self._greedy, self._max_steps = player, env, greedy, max_steps
        self._to_begin = count
        self.endings: list[dict[str, Any]] = []
        """Each finished episode's last `info`, with its `reward` and `length`."""
        self._obs, self._info = env.reset(seed=seed)
        self._state: Any = None
        self._last_actions, self._last_size = None, 0
        player.check_fits(env)

    def __iter__(self) -> Iterator[Step]:
        playing, is_new = np.zeros(0, bool), np.zeros(0, bool)
        returns, lengths = np.zeros(0), np.zeros(0, np.int64)
        while True:
            size = self._env.num_envs
            playing, is_new = _grown(playing, size, False), _grown(is_new, size, True)
            asking = self._info.get(NEEDS_ACTION, np.ones(size, bool))
            begun = np.flatnonzero(asking & is_new)[: self._to_begin]
            playing[begun], self._to_begin = True, self._to_begin - len(begun)

            obs, masks, acted = self._obs, self._info.get(MASK), playing & asking
            # An agent of a live game is never given a made-up action, even if it does not count.
            actions = self._actions(asking if NEEDS_ACTION in self._info else acted, is_new)
            is_new = is_new & ~asking
            self._obs, rewards, terminated, truncated, self._info = self._env.step(actions)

            size, is_over = len(rewards), terminated | truncated
            playing, is_new = _grown(playing, size, False), _grown(is_new, size, True) | is_over
            returns = (_grown(returns, size, 0) + rewards) * playing
            lengths = _grown(lengths, size, 0) * playing + _grown(acted, size, False)
            ended = playing & is_over
            outcome = rewards, truncated, terminated, ended, self._obs, self._info
            step = Step(acted, obs, masks, actions, *outcome)
            for slot in np.flatnonzero(ended).tolist():
                totals = {"reward": returns[slot], "length": lengths[slot]}
                self.endings.append(step.last_info(slot) | totals)
                playing[slot], returns[slot], lengths[slot] = False, 0, 0
            yield step
            if not (self._to_begin or playing.any()):
                return
            if lengths.max(initial=0) >= self._max_steps:
                raise InputError(
                    f"an episode of {self._player.env_id} has not ended after {self._max_steps:,} "
                    "steps; if it never does, give it a length with --set max_episode_steps=N"
                )

    def _actions(self, wanted: np.ndarray, is_new: np.ndarray) -> Any:
        """To spare a large network, rows that are not `wanted` repeat their last action."""
        player, masks, last = self._player, self._info.get(MASK), self._last_actions
        seen = player.view(self._env, self._obs)
        can_repeat = self._state is None and masks is None and len(wanted) == self._last_size
        if wanted.all() or not (can_repeat and player.takes_any_rows):
            actions, self._state = player.predict(seen, self._state, is_new, self._greedy, masks)
        elif wanted.any():
            chosen, _ = player.predict(take(seen, wanted), None, is_new[wanted], self._greedy)
            actions = mapped(functools.partial(_replaced, wanted), last, chosen)
        else:
            actions = last
        self._last_actions, self._last_size = actions, len(wanted)
        return actions


def _replaced(rows: np.ndarray, values: np.ndarray, new: np.ndarray) -> np.ndarray:
    values = values.copy()
    values[rows] = new
    return values


def _grown(values: np.ndarray, size: int, fill: object) -> np.ndarray:
    missing = size - len(values)
    return np.append(values, np.full(missing, fill, values.dtype)) if missing else values


def alone(player: Player, env: gym.Env, seed: int, greedy: bool = False) -> Episodes:
    """One episode that depends on `seed` alone, and leaves `env` as it ended."""
    player.seed(seed)
    return Episodes(player, Together([env], resets=False), seed, 1, greedy)


def as_columns(endings: list[dict[str, Any]]) -> dict[str, np.ndarray]:
    """Their numbers, by name, with NaN where an episode has none."""
    numbers = [
        {k: v for k, v in one.items() if isinstance(v, int | float | np.number)} for one in endings
    ]
    names = dict.fromkeys(name for one in numbers for name in one)
    return {name: np.array([one.get(name, np.nan) for one in numbers], float) for name in names}
