"""The yardstick: a beam search of the real simulator for the fastest race on one track."""

import itertools
from dataclasses import dataclass

import numpy as np

from warpzone.errors import InputError
from warpzone.kart import physics
from warpzone.kart.env import KartEnv
from warpzone.kart.settings import KartSettings
from warpzone.kart.simulation import KartSimulation
from warpzone.kart.state import (
    ACTION_CHOICES,
    DRIFT,
    STEER,
    STRAIGHT,
    TICK_SECONDS,
    USE_ITEM,
    copy_karts,
)
from warpzone.kart.track import NODE_METRES

DEFAULT_WIDTH = 2000
MAX_WIDTH = 50_000
_ACTIONS = np.array(list(itertools.product(*map(range, ACTION_CHOICES))))
_METRES_A_BOOST_TICK = (physics.BOOST_SPEED - physics.TOP_SPEED) * TICK_SECONDS
_HOPELESS_METRES = 20.0


@dataclass(frozen=True)
class Plan:
    actions: np.ndarray
    """[steps, 4], to play after `reset(seed=seed)`."""
    lap_seconds: float
    info: dict[str, float]
    """The environment's last `info` when the actions were played through it."""


def plan_lap(settings: KartSettings, seed: int = 0, width: int = DEFAULT_WIDTH) -> Plan:
    """Search from the start that `reset(seed=seed)` gives, keeping `width` karts at each step."""
    if not 1 <= width <= MAX_WIDTH:
        raise InputError(f"the planner's width must be from 1 to {MAX_WIDTH:,}, not {width}")
    env = KartEnv(**settings.model_dump())
    env.reset(seed=seed)
    actions = _search(env.simulation, width)
    for action in actions:
        *_, info = env.step(action)
    if not info["finished"]:
        raise RuntimeError("the planned actions did not finish when they were replayed")
    return Plan(actions, info["lap_seconds"], info)


def _search(simulation: KartSimulation, width: int) -> np.ndarray:
    beam = simulation.states.copy()
    track = simulation.tracks[beam["track"][0]]
    history = []
    while not beam["finished"].any():
        parents, choices = np.nonzero(_worth_trying(beam, simulation.settings))
        karts = copy_karts(beam, parents)
        simulation.advance(karts, _ACTIONS[choices])
        if karts["out_of_time"].all():
            raise InputError(f"{track.name}: the planner found no way round within the time limits")
        if karts["finished"].any():
            kept = np.where(karts["finished"], karts["seconds"], np.inf).argmin(0, keepdims=True)
        else:
            metres_left = simulation.settings.laps * track.length - karts["distance"].max()
            kept = _select(karts, track.nodes, metres_left, width)
        history.append((parents[kept].astype(np.int32), choices[kept].astype(np.uint8)))
        beam = copy_karts(karts, kept)

    path, kart = [], 0
    for parents, choices in reversed(history):
        path.append(choices[kart])
        kart = parents[kart]
    return _ACTIONS[path[::-1]]


def _worth_trying(beam: np.ndarray, settings: KartSettings) -> np.ndarray:
    """[karts, actions], leaving out buttons that would do nothing."""
    can_drift = (beam["drift"] != 0)[:, None] | (_ACTIONS[:, STEER] != STRAIGHT)
    drift_counts = (_ACTIONS[:, DRIFT] == 0) | (can_drift & settings.drift)
    return drift_counts & ((_ACTIONS[:, USE_ITEM] == 0) | beam["has_item"][:, None])


def _select(karts: np.ndarray, nodes: np.ndarray, metres_left: float, width: int) -> np.ndarray:
    """The indices of the most promising karts that differ from each other.

    The leaders alone would all be too fast for the next hairpin, or on the wrong side for it. So
    the best of each broad kind of state comes first, and finer kinds fill the rest of the beam.
    """
    promise = _promise(karts, metres_left)
    ranked = np.flatnonzero((promise > promise.max() - _HOPELESS_METRES) & ~karts["out_of_time"])
    ranked = ranked[np.argsort(-promise[ranked])]
    node = nodes[(karts["distance"] // NODE_METRES).astype(int) % len(nodes)]
    angle = (karts["course"] - node["heading"] + np.pi) % (2 * np.pi)
    across, speed, drift = karts["offset"] / node["half_width"], karts["speed"], karts["drift"]
    broad = _kinds(across / 0.34, angle / 0.2, speed / 4, drift)
    fine = _kinds(
        across / 0.08,
        (angle + 0.05 * karts["turn_rate"]) / 0.04,
        speed / 1.5,
        drift,
        karts["charge"] / 0.2,
        karts["has_item"],
    )
    champions = _first_of_each(broad[ranked])[: width // 2]
    others = np.setdiff1d(_first_of_each(fine[ranked]), champions, assume_unique=True)
    return ranked[np.concatenate([champions, others])[:width]]


def _promise(karts: np.ndarray, metres_left: float) -> np.ndarray:
    """Distance, plus the metres that speed and saved-up boosts should add before the finish."""
    charge_ticks = karts["charge"] / physics.BIG_BOOST_CHARGE * physics.BIG_BOOST_TICKS
    saved = karts["boost_ticks"] + 0.8 * charge_ticks
    saved += 0.98 * physics.ITEM_BOOST_TICKS * karts["has_item"]
    saved = np.minimum(saved, metres_left / (physics.BOOST_SPEED * TICK_SECONDS))
    unused_item = karts["has_item"] * (metres_left < 4 * physics.BOOST_SPEED)
    promise = karts["distance"] + 0.3 * karts["speed"] + _METRES_A_BOOST_TICK * saved - unused_item
    return np.where(karts["out_of_time"], -np.inf, promise)


def _kinds(*features: np.ndarray) -> np.ndarray:
    """One number for each combination of the features' whole parts."""
    kinds = np.zeros(len(features[0]), np.int64)
    for feature in features:
        kinds = kinds * 512 + np.floor(feature).astype(np.int64)
    return kinds


def _first_of_each(kinds: np.ndarray) -> np.ndarray:
    return np.sort(np.unique(kinds, return_index=True)[1])
