"""Many races, stepped together. In each, opponents drive the karts that learners do not."""

import functools
import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import gymnasium as gym
import numba
import numpy as np

from warpzone.envs.batched import checked_env_count
from warpzone.errors import InputError
from warpzone.jit.kernels import kernel, random_unit
from warpzone.kart.catalogue import load_tracks
from warpzone.kart.observation import LIMIT
from warpzone.kart.racing import observation
from warpzone.kart.racing.flaws import press
from warpzone.kart.racing.opponents import Opponents
from warpzone.kart.racing.rules import line_up, play_tick, take_reward
from warpzone.kart.racing.settings import RaceSettings
from warpzone.kart.racing.state import AIDS, RACE, RACE_RULES
from warpzone.kart.road import road_of
from warpzone.kart.simulation import rules_of
from warpzone.kart.state import ACTION_CHOICES, STEP_SECONDS, TICKS_A_STEP
from warpzone.kart.track import NODE_METRES

if TYPE_CHECKING:
    from warpzone.kart.racing.view import RaceView

_CHUNK = 16
_PARALLEL_FROM = 32
_THREADS = numba.config.NUMBA_NUM_THREADS
_COPIED = (
    *("finished", "seconds", "lap_seconds", "laps", "wall_hits", "items_used", "wrong_way"),
    *("track", "place", "grid_place", "contacts", "spins", "hits", "slipstreams"),
)


class RaceSimulation:
    """With `together`, observations, actions, rewards and `info` have an axis for the learners."""

    steps_per_second = 1 / STEP_SECONDS
    reset_options: tuple[str, ...] = ("grid_place",)

    def __init__(self, settings: RaceSettings, count: int = 1, together: bool = False) -> None:
        if settings.learners > 1 and not together:
            raise InputError("a single environment has one learner; use make_vec or parallel_env")
        self.settings, self._learners = settings, settings.learners
        self._each = (settings.learners,) if together else ()
        self.states = np.zeros(checked_env_count(count), RACE)
        self.tracks = load_tracks(settings)
        self.opponents = Opponents(settings.opponents if settings.karts > self._learners else [])
        self.observation_space: gym.spaces.Box = gym.spaces.Box(
            -LIMIT, LIMIT, (*self._each, observation.SIZE)
        )
        self.action_space: gym.spaces.Discrete | gym.spaces.MultiDiscrete = (
            gym.spaces.MultiDiscrete(np.tile(ACTION_CHOICES, (*self._each, 1)))
        )
        nodes = np.concatenate([track.nodes for track in self.tracks])
        starts = np.cumsum([0, *(len(track.nodes) for track in self.tracks)])
        self._race_metres = np.diff(starts) * NODE_METRES * settings.laps
        self._course = nodes, starts, _race_rules(settings)

    def __getstate__(self) -> dict[str, Any]:
        """A copy makes its own view, whose surfaces cannot be copied."""
        return {name: value for name, value in vars(self).items() if name != "_view"}

    def reset(self, which: np.ndarray, obs: np.ndarray, options: Mapping[str, Any]) -> None:
        races = np.zeros(len(which), RACE)
        races["rng"] = self.states["rng"][which]
        places = np.asarray(options.get("grid_place", self.states["next_grid_place"][which]))
        if "grid_place" in options and not (
            places.shape in ((), which.shape) and np.isin(places, range(1, self.karts + 1)).all()
        ):
            raise InputError(f"grid_place must be from 1 to {self.karts}, not {places!s:.60}")
        races["next_grid_place"] = places
        _line_up_all(races, *self._course, self.opponents.dealt)
        self.states[which] = races
        obs[which] = self._observe(races, 0, self._learners).reshape(-1, *obs.shape[1:])

    def step(self, actions: np.ndarray, obs: np.ndarray) -> tuple[np.ndarray, ...]:
        """Play to the end of the step. A race is over once its last learner has stopped."""
        races, shape = self.states, (len(self.states), self._learners)
        self._let_opponents_decide()
        rewards = np.empty(shape)
        step = _step_in_parallel if len(races) >= _PARALLEL_FROM and _THREADS > 1 else _step_all
        step(races, *self._course, actions.reshape(*shape, -1), rewards, obs.reshape(*shape, -1))
        learners: Any = races["karts"][:, : self._learners]
        finished = learners["finished"].all(axis=1)
        is_over = (learners["finished"] | learners["out_of_time"]).all(axis=1)
        return rewards.reshape(-1, *self._each), finished, is_over & ~finished

    def play_tick(self, action: np.ndarray) -> None:
        """Play one of the next step's first four ticks now, so that a person can steer in each."""
        self._let_opponents_decide()
        self.states["karts"]["buttons"][:, 0] = action
        _play_ticks(self.states, *self._course)

    def info(self) -> dict[str, np.ndarray]:
        karts = self.states["karts"][:, slice(self._learners) if self._each else 0]
        return {name: karts[name].copy() for name in _COPIED} | {
            "won": karts["finished"] & (karts["place"] == 1),
            "drift_boosts": karts["small_boosts"] + karts["big_boosts"],
            "progress": karts["distance"] / self._race_metres[karts["track"] % len(self.tracks)],
        }

    def render(self, index: int) -> np.ndarray:
        return self._view.picture(index)

    @property
    def karts(self) -> int:
        return self.settings.karts

    def _let_opponents_decide(self) -> None:
        races, first = self.states, self._learners
        if first < self.karts and races["ticks"][0] % TICKS_A_STEP == 0:
            obs = self._observe(races, first, self.karts)
            actions = self.opponents.act(races["karts"]["driver"][:, first : self.karts], obs)
            _press_all(races, first, actions)

    def _observe(self, races: np.ndarray, first: int, end: int) -> np.ndarray:
        obs = np.empty((len(races), end - first, observation.SIZE), np.float32)
        _observe_all(races, *self._course, first, obs)
        return obs

    @functools.cached_property
    def _view(self) -> "RaceView":
        # Training never draws, so it need not load pygame.
        from warpzone.kart.racing.view import RaceView

        return RaceView(self)


def _race_rules(settings: RaceSettings) -> np.ndarray:
    rules, of_time_trial = np.zeros(1, RACE_RULES), rules_of(settings)
    for name in of_time_trial.dtype.names or ():
        rules[name] = of_time_trial[name]
    own = settings.model_dump(include={"karts", "learners", "pass_reward", "contact_penalty"})
    for name, value in (own | settings.flaws._asdict()).items():
        rules[name] = value
    rules["switched_off"] = sum(1 << AIDS.index(aid) for aid in set(settings.switched_off))
    return rules


@kernel
def _line_up_all(
    races: np.ndarray, nodes: np.ndarray, starts: np.ndarray, rules: np.ndarray, drivers: np.ndarray
) -> None:
    for index in range(len(races)):
        race = races[index]
        race.track = int(random_unit(race) * (len(starts) - 1))
        line_up(race, road_of(nodes, starts, race.track), rules[0], drivers)


@kernel
def _press_all(races: np.ndarray, first: int, actions: np.ndarray) -> None:
    for index in range(len(races)):
        for kart in range(actions.shape[1]):
            press(races[index], races[index].karts[first + kart], actions[index, kart])


@kernel
def _play_ticks(
    races: np.ndarray, nodes: np.ndarray, starts: np.ndarray, rules: np.ndarray
) -> None:
    for index in range(len(races)):
        play_tick(races[index], road_of(nodes, starts, races[index].track), rules[0])


@kernel
def _observe_all(
    races: np.ndarray,
    nodes: np.ndarray,
    starts: np.ndarray,
    rules: np.ndarray,
    first: int,
    obs: np.ndarray,
) -> None:
    for index in range(len(races)):
        road = road_of(nodes, starts, races[index].track)
        for kart in range(obs.shape[1]):
            observation.observe(races[index], road, rules[0], first + kart, obs[index, kart])


@kernel
def _step_all(
    races: np.ndarray,
    nodes: np.ndarray,
    starts: np.ndarray,
    rules: np.ndarray,
    actions: np.ndarray,
    rewards: np.ndarray,
    obs: np.ndarray,
) -> None:
    for index in range(len(races)):
        race = races[index]
        road = road_of(nodes, starts, race.track)
        for kart in range(actions.shape[1]):
            for button in range(len(ACTION_CHOICES)):
                race.karts[kart].buttons[button] = actions[index, kart, button]
        for _ in range(TICKS_A_STEP - race.ticks % TICKS_A_STEP):
            play_tick(race, road, rules[0])
        for kart in range(actions.shape[1]):
            rewards[index, kart] = take_reward(race, rules[0], kart)
            observation.observe(race, road, rules[0], np.int64(kart), obs[index, kart])


@kernel(parallel=True)
def _step_in_parallel(
    races: np.ndarray,
    nodes: np.ndarray,
    starts: np.ndarray,
    rules: np.ndarray,
    actions: np.ndarray,
    rewards: np.ndarray,
    obs: np.ndarray,
) -> None:
    for chunk in numba.prange(math.ceil(len(races) / _CHUNK)):
        part = slice(chunk * _CHUNK, (chunk + 1) * _CHUNK)
        _step_all(races[part], nodes, starts, rules, actions[part], rewards[part], obs[part])
