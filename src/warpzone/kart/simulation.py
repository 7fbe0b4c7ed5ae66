"""Many karts, each alone on its track, stepped together."""

import functools
import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import gymnasium as gym
import numba
import numpy as np

from warpzone.envs.batched import checked_env_count
from warpzone.jit.kernels import kernel
from warpzone.kart import observation, rays
from warpzone.kart.catalogue import load_tracks
from warpzone.kart.race import line_up, play_step
from warpzone.kart.rewards import score
from warpzone.kart.road import road_of
from warpzone.kart.settings import KartSettings
from warpzone.kart.state import ACTION_CHOICES, KART, RULES, STEP_SECONDS, TICK_SECONDS
from warpzone.kart.track import NODE_METRES, Track

if TYPE_CHECKING:
    from warpzone.kart.drawing.view import KartView

PARALLEL_FROM = 256
"""With fewer karts than this, waking other threads takes longer than it saves."""
_CHUNK = 64
_THREADS = numba.config.NUMBA_NUM_THREADS


class KartSimulation:
    steps_per_second = 1 / STEP_SECONDS
    reset_options: tuple[str, ...] = ()

    def __init__(
        self, settings: KartSettings, count: int = 1, tracks: Sequence[Track] = ()
    ) -> None:
        """`tracks` take the place of those that the settings name."""
        self.settings = settings
        self.states = np.zeros(checked_env_count(count), KART)
        self.tracks = list(tracks) or load_tracks(settings)
        sensor = rays if settings.observation == "paper" else observation
        self.observation_space: gym.spaces.Box = gym.spaces.Box(
            -sensor.LIMIT, sensor.LIMIT, (sensor.SIZE,)
        )
        self.action_space: gym.spaces.Discrete | gym.spaces.MultiDiscrete = (
            gym.spaces.MultiDiscrete(list(ACTION_CHOICES))
        )
        self._nodes = np.concatenate([track.nodes for track in self.tracks])
        self._starts = np.cumsum([0, *(len(track.nodes) for track in self.tracks)])
        self._race_metres = np.diff(self._starts) * NODE_METRES * settings.laps
        self._rules = rules_of(settings)

    def __getstate__(self) -> dict[str, Any]:
        """A copy makes its own view, whose surfaces cannot be copied."""
        return {name: value for name, value in vars(self).items() if name != "_view"}

    def reset(self, which: np.ndarray, obs: np.ndarray, options: Mapping[str, Any]) -> None:
        karts = np.zeros(len(which), KART)
        karts["rng"] = self.states["rng"][which]
        _line_up_all(karts, self._nodes, self._starts)
        self.states[which] = karts
        obs[which] = self._observe(karts, self._rules, obs.shape[1])

    def step(self, actions: np.ndarray, obs: np.ndarray) -> tuple[np.ndarray, ...]:
        karts = self.states
        rewards = np.empty(len(karts))
        shared = len(karts) >= PARALLEL_FROM and _THREADS > 1
        step = _step_in_parallel if shared else _step_all
        step(karts, self._nodes, self._starts, self._rules, actions, rewards, obs)
        return rewards, karts["finished"].copy(), karts["out_of_time"].copy()

    def info(self) -> dict[str, np.ndarray]:
        karts = self.states
        copied = (
            *("finished", "seconds", "lap_seconds"),
            *("wall_hits", "items_used", "wrong_way", "track"),
        )
        return {name: karts[name].copy() for name in copied} | {
            "drift_boosts": karts["small_boosts"] + karts["big_boosts"],
            "progress": karts["distance"] / self._race_metres[karts["track"] % len(self.tracks)],
        }

    def render(self, index: int) -> np.ndarray:
        return self._view.picture(index)

    def current_observation(self) -> np.ndarray:
        """What every kart sees now, such as after `states` has been restored."""
        return self._observe(self.states, self._rules, self.observation_space.shape[0])

    def default_observation(self) -> np.ndarray:
        """What every kart would see with `observation="default"`, whichever is set."""
        rules = rules_of(self.settings.model_copy(update={"observation": "default"}))
        return self._observe(self.states, rules, observation.SIZE)

    def advance(self, karts: np.ndarray, actions: np.ndarray) -> None:
        """Play one valid int64 action on each of any copies of `states`, as a search does."""
        _play_all(karts, self._nodes, self._starts, self._rules, actions, np.empty(len(karts)))

    def _observe(self, karts: np.ndarray, rules: np.ndarray, size: int) -> np.ndarray:
        obs = np.empty((len(karts), size), np.float32)
        _observe_all(karts, self._nodes, self._starts, rules, obs)
        return obs

    @functools.cached_property
    def _view(self) -> "KartView":
        # Training never draws, so it need not load pygame.
        from warpzone.kart.drawing.view import KartView

        return KartView(self)


def rules_of(settings: KartSettings) -> np.ndarray:
    """An array of one record: Numba takes far longer to be handed a bare record."""
    rules = np.zeros(1, RULES)
    for name in ("laps", "wall_penalty", "drift", "items"):
        rules[name] = getattr(settings, name)
    rules["checkpoint_ticks"] = _ticks(settings.checkpoint_seconds)
    rules["race_ticks"] = _ticks(settings.race_seconds) if settings.race_seconds else 2**62
    rules["paper_observation"] = settings.observation == "paper"
    rules["paper_reward"] = settings.reward == "paper"
    return rules


def _ticks(seconds: float) -> int:
    return max(1, round(seconds / TICK_SECONDS))


@kernel
def _line_up_all(karts: np.ndarray, nodes: np.ndarray, starts: np.ndarray) -> None:
    for index in range(len(karts)):
        line_up(karts[index], nodes, starts)


@kernel
def _play_all(
    karts: np.ndarray,
    nodes: np.ndarray,
    starts: np.ndarray,
    rules: np.ndarray,
    actions: np.ndarray,
    rewards: np.ndarray,
) -> None:
    for index in range(len(karts)):
        kart = karts[index]
        before = score(kart, rules[0])
        play_step(kart, road_of(nodes, starts, kart.track), rules[0], actions[index])
        rewards[index] = score(kart, rules[0]) - before


@kernel
def _observe_all(
    karts: np.ndarray, nodes: np.ndarray, starts: np.ndarray, rules: np.ndarray, obs: np.ndarray
) -> None:
    for index in range(len(karts)):
        kart = karts[index]
        road = road_of(nodes, starts, kart.track)
        if rules[0].paper_observation:
            rays.observe(kart, road, rules[0], obs[index])
        else:
            observation.observe(kart, road, rules[0], obs[index])


@kernel
def _step_all(
    karts: np.ndarray,
    nodes: np.ndarray,
    starts: np.ndarray,
    rules: np.ndarray,
    actions: np.ndarray,
    rewards: np.ndarray,
    obs: np.ndarray,
) -> None:
    _play_all(karts, nodes, starts, rules, actions, rewards)
    _observe_all(karts, nodes, starts, rules, obs)


@kernel(parallel=True)
def _step_in_parallel(
    karts: np.ndarray,
    nodes: np.ndarray,
    starts: np.ndarray,
    rules: np.ndarray,
    actions: np.ndarray,
    rewards: np.ndarray,
    obs: np.ndarray,
) -> None:
    for chunk in numba.prange(math.ceil(len(karts) / _CHUNK)):
        part = slice(chunk * _CHUNK, (chunk + 1) * _CHUNK)
        _step_all(karts[part], nodes, starts, rules, actions[part], rewards[part], obs[part])
