"""A racer's observation: the time trial's, and then its own items, nearby karts and hazards.

Others are placed along and across the road. Where there is nothing to see, the numbers are 0.
"""

import numpy as np

from warpzone.jit.kernels import Record, kernel
from warpzone.kart import observation as time_trial
from warpzone.kart.race import is_racing
from warpzone.kart.racing import items
from warpzone.kart.racing.contact import TOW_TICKS, gap
from warpzone.kart.racing.state import ITEMS, MAX_HAZARDS, OIL, ROCKET
from warpzone.kart.road import inlined, lap_metres

ITEM = time_trial.SIZE
SHIELD, SPIN, TOW, PLACE, FINISH_NEARNESS, HAS_STOPPED, KARTS = range(
    ITEM + len(ITEMS), ITEM + len(ITEMS) + 7
)

# For each thing in sight. A hazard has only the first four.
NEARNESS, SIDE, THREAT_LEFT, THREAT_RIGHT, CLOSENESS, SPEED, SIDEWAYS_SPEED, SHIELDED = range(8)
HAZARD_SIZE, KART_SIZE = 4, 8
KARTS_AHEAD, KARTS_BEHIND, OILS_AHEAD = 3, 2, 2
BEHIND = KARTS + KART_SIZE * KARTS_AHEAD
OILS = BEHIND + KART_SIZE * KARTS_BEHIND
ROCKET_BEHIND = OILS + HAZARD_SIZE * OILS_AHEAD
SIZE = ROCKET_BEHIND + HAZARD_SIZE

SIGHT_METRES = 50.0
_CLOSE_METRES = 10.0
_FINISH_SIGHT_METRES = 250.0
_SIDEWAYS_UNIT = 3.0
_SPEED_UNIT = 6.0
_FORESIGHT_SECONDS = 0.4
_THREAT_METRES = 3.0
_GAIN = 2.0


@kernel
def observe(race: Record, road: np.ndarray, rules: Record, index: int, obs: np.ndarray) -> None:
    kart = race.karts[index]
    time_trial.observe(kart, road, rules, obs)
    for at in range(ITEM, SIZE):
        obs[at] = 0.0
    for item in range(len(ITEMS)):
        obs[ITEM + item] = _GAIN * (kart.has_item and kart.item == item)
    obs[SHIELD] = _GAIN * kart.shield_ticks / items.SHIELD_TICKS
    obs[SPIN] = kart.spin_ticks / items.SPIN_TICKS
    obs[TOW] = _GAIN * kart.tow_ticks / TOW_TICKS
    obs[PLACE] = (kart.place - 1) / 4
    to_go = rules.laps * lap_metres(road) - kart.distance
    obs[FINISH_NEARNESS] = max(1 - to_go / _FINISH_SIGHT_METRES, 0.0)
    obs[HAS_STOPPED] = _GAIN * (not is_racing(kart))
    _observe_karts(race, road, rules.karts, index, obs)
    _observe_hazards(race, road, index, obs)


@inlined
def _observe_karts(race: Record, road: np.ndarray, count: int, index: int, obs: np.ndarray) -> None:
    kart = race.karts[index]
    for other in range(count):
        rival = race.karts[other]
        metres = gap(road, kart.distance, rival.distance)
        if other == index or abs(metres) >= SIGHT_METRES or not is_racing(rival):
            continue
        metres = _as_noticed(kart, metres, rival.along)
        first, rows = (KARTS, KARTS_AHEAD) if metres > 0 else (BEHIND, KARTS_BEHIND)
        at = _make_room(obs, first, rows, KART_SIZE, metres)
        if at >= 0:
            _place(kart, metres, rival.offset, rival.along, rival.across, obs, at)
            obs[at + CLOSENESS] = _GAIN * max(1 - abs(metres) / _CLOSE_METRES, 0.0)
            obs[at + SPEED] = _clipped((rival.along - kart.along) / _SPEED_UNIT)
            obs[at + SIDEWAYS_SPEED] = _clipped((rival.across - kart.across) / _SPEED_UNIT)
            obs[at + SHIELDED] = rival.shield_ticks > 0 or rival.spin_ticks > 0


@inlined
def _observe_hazards(race: Record, road: np.ndarray, index: int, obs: np.ndarray) -> None:
    kart = race.karts[index]
    for slot in range(MAX_HAZARDS):
        hazard = race.hazards[slot]
        if hazard.ticks <= 0:
            continue
        metres = gap(road, kart.distance, hazard.distance)
        if hazard.kind == OIL and metres > -items.HAZARD_REACH:
            first, rows, speed = OILS, OILS_AHEAD, 0.0
        elif hazard.kind == ROCKET and metres < items.HAZARD_REACH and hazard.owner != index:
            first, rows, speed = ROCKET_BEHIND, 1, items.ROCKET_SPEED
        else:
            continue
        metres = _as_noticed(kart, metres, speed)
        at = _make_room(obs, first, rows, HAZARD_SIZE, metres)
        if at >= 0:
            _place(kart, metres, hazard.offset, speed, 0.0, obs, at)


@inlined
def _as_noticed(kart: Record, metres: float, speed: float) -> float:
    """A driver who reacts late sees a gap as it was a moment ago."""
    return metres + (kart.along - speed) * kart.reaction_seconds


@inlined
def _nearness(metres: float) -> float:
    return _GAIN * (1 - abs(metres) / SIGHT_METRES)


@inlined
def _make_room(obs: np.ndarray, first: int, rows: int, size: int, metres: float) -> int:
    """Where a thing goes among `rows` that are kept nearest first, or -1 if it is too far."""
    end = first + rows * size
    for at in range(first, end, size):
        if _nearness(metres) > obs[at + NEARNESS]:
            for moved in range(end - 1, at + size - 1, -1):
                obs[moved] = obs[moved - size]
            return at
    return -1


@inlined
def _place(
    kart: Record,
    metres: float,
    offset: float,
    along: float,
    across: float,
    obs: np.ndarray,
    at: int,
) -> None:
    """A threat is high for a near thing that is about to be in line, on the side where it is."""
    side, nearness = offset - kart.offset, _nearness(metres)
    seconds = min(abs(metres) / (abs(along - kart.along) + 1e-3), _FORESIGHT_SECONDS)
    miss = side + (across - kart.across) * seconds
    threat = nearness**2 / _GAIN * max(1 - (miss / _THREAT_METRES) ** 2, 0.0)
    obs[at + NEARNESS] = nearness
    obs[at + SIDE] = _clipped(side / _SIDEWAYS_UNIT)
    obs[at + THREAT_LEFT] = threat * (miss >= 0)
    obs[at + THREAT_RIGHT] = threat * (miss < 0)


@inlined
def _clipped(value: float) -> float:
    return min(max(value, -_GAIN), _GAIN)
