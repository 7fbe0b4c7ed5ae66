"""Karts against each other: bumps, and the slipstream."""

import math

import numpy as np

from warpzone.jit.kernels import Record, kernel
from warpzone.kart.physics import BOOST_SPEED, KART_RADIUS, add_boost
from warpzone.kart.race import is_racing
from warpzone.kart.racing.state import SLIPSTREAM
from warpzone.kart.road import inlined, lap_metres, shape_at, sine_cosine, travel, world_position

TOUCHING_METRES = 2.0
"""Between the middles of two karts. They are never closer."""
SAME_ROAD_METRES = 16.0
"""Karts further apart along the road cannot touch, so two roads that cross do not meet."""
CONTACT_TICKS = 25
RAMMING_IMPULSE = 1.5
"""A kart that a bump slows by more metres a second than this loses its boost."""
_BOUNCE = 0.3
_SLACK_METRES = 0.02
_MAX_PUSHES = 6
_STEADY_SPEED = 12.0

TOW_METRES = 20.0
TOW_HALF_WIDTH = 1.5
TOW_SPEED = 15.0
TOW_TICKS = 50
TOW_BOOST_TICKS = 50


@inlined
def gap(road: np.ndarray, start: float, end: float) -> float:
    """Metres along the road by the shorter way round, whichever laps the two are on."""
    lap = lap_metres(road)
    metres = end - start
    return metres if abs(metres) < lap / 2 else metres - lap * np.rint(metres / lap)


@inlined
def pin(kart: Record, road: np.ndarray) -> None:
    kart.x, kart.y = world_position(road, kart.distance, kart.offset)


@kernel
def collide(race: Record, road: np.ndarray, count: int) -> None:
    """Bounce the karts that have moved into each other, and part them."""
    for attempt in range(_MAX_PUSHES + count + 1):
        is_clear = True
        for first in range(count):
            for second in range(first):
                one, other = race.karts[first], race.karts[second]
                if not _overlap(one, other, road):
                    continue
                is_clear = False
                if attempt < _MAX_PUSHES:
                    _bump(one, other, road)
                else:  # In a jam against a wall, the places before this tick are known to be free.
                    _go_back(one, road)
                    _go_back(other, road)
        if is_clear:
            return


@inlined
def _overlap(one: Record, other: Record, road: np.ndarray) -> bool:
    if (other.x - one.x) ** 2 + (other.y - one.y) ** 2 >= TOUCHING_METRES**2:
        return False
    on_one_road = abs(gap(road, one.distance, other.distance)) < SAME_ROAD_METRES
    return on_one_road and is_racing(one) and is_racing(other)


@kernel
def _bump(one: Record, other: Record, road: np.ndarray) -> None:
    east, north = other.x - one.x, other.y - one.y
    towards = math.atan2(north, east)
    closing = one.speed * sine_cosine(towards - one.course)[1]
    closing -= other.speed * sine_cosine(towards - other.course)[1]
    impulse = max(closing, 0.0) * (1 + _BOUNCE) / 2
    metres = (TOUCHING_METRES - math.hypot(east, north)) / 2 + _SLACK_METRES
    _push(one, road, towards + math.pi, impulse, metres)
    _push(other, road, towards, impulse, metres)


@kernel
def _push(kart: Record, road: np.ndarray, direction: float, impulse: float, metres: float) -> None:
    sine, cosine = sine_cosine(direction - kart.course)
    # There is no reverse gear, so a slow kart is not turned round.
    swerve = math.atan(impulse * sine / max(kart.speed, _STEADY_SPEED))
    kart.course += swerve
    kart.slip -= swerve
    kart.speed = min(max(kart.speed + impulse * cosine, 0.0), BOOST_SPEED)
    kart.distance, offset = travel(road, kart.distance, kart.offset, direction, metres)
    room = shape_at(road, kart.distance)[2] - KART_RADIUS - _SLACK_METRES
    kart.offset = min(max(offset, -room), room)
    pin(kart, road)
    if impulse * cosine < -RAMMING_IMPULSE:
        kart.boost_ticks = 0
    kart.contacts += kart.contact_ticks == 0
    kart.contact_ticks = CONTACT_TICKS


@kernel
def _go_back(kart: Record, road: np.ndarray) -> None:
    kart.distance, kart.offset = kart.came_from, kart.came_across
    pin(kart, road)


@inlined
def take_tow(race: Record, road: np.ndarray, count: int, index: int, ticks: int) -> None:
    """Time close behind another kart adds up to a boost, and drains as quickly in clear air."""
    kart, is_towed = race.karts[index], False
    if kart.boost_ticks > 0:  # or a train of karts would never stop boosting
        return
    for other in range(count):
        ahead = race.karts[other]
        is_towed |= (
            abs(ahead.offset - kart.offset) < TOW_HALF_WIDTH
            and 0 < gap(road, kart.distance, ahead.distance) < TOW_METRES
            and min(kart.along, ahead.along) > TOW_SPEED
            and is_racing(ahead)
        )
    if is_towed and not kart.switched_off >> SLIPSTREAM & 1:
        kart.tow_ticks += ticks
    else:
        kart.tow_ticks = max(kart.tow_ticks - ticks, 0)
    if kart.tow_ticks >= TOW_TICKS:
        kart.tow_ticks = 0
        kart.slipstreams += 1
        add_boost(kart, TOW_BOOST_TICKS)
