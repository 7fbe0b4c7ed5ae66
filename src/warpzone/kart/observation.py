"""The default observation: the kart's own state, and the road ahead as seen along its course."""

import numpy as np

from warpzone.jit.kernels import Record
from warpzone.kart.physics import (
    BIG_BOOST_CHARGE,
    ITEM_BOOST_TICKS,
    KART_RADIUS,
    TOP_SPEED,
    boost_level,
)
from warpzone.kart.road import centre_at, inlined, next_boxes, shape_at, sine_cosine, world_position
from warpzone.kart.track import CORNER_CURVATURE

(
    SPEED,
    TURN_RATE,
    DRIFT_SIDE,
    CHARGE,
    SMALL_BOOST_READY,
    BIG_BOOST_READY,
    BOOST,
    HAS_ITEM,
    ON_WALL,
    COURSE_SINE,
    COURSE_COSINE,
    LEFT_ROOM,
    RIGHT_ROOM,
    BEND,
    BOX_NEARNESS,
    BOX_SIDE,
    ROAD,
) = range(17)

# From ROAD on come these four numbers for each point ahead on the centre line.
POINT_AHEAD, POINT_LEFT, POINT_BEND, POINT_WIDTH = range(4)
POINT_SIZE = 4
LOOK_AHEAD_METRES = (4.0, 8.0, 13.0, 19.0, 26.0, 35.0, 46.0, 60.0, 80.0)
SIZE = ROAD + POINT_SIZE * len(LOOK_AHEAD_METRES)

LIMIT = 5.0
SIDEWAYS_METRES = 5.0
SPEED_UNIT = 8.0
ANGLE_GAIN = 3.0
BOX_SIGHT_METRES = 80.0


@inlined
def observe(kart: Record, road: np.ndarray, rules: Record, obs: np.ndarray) -> None:
    heading, curvature, half_width = shape_at(road, kart.distance)
    sine, cosine = sine_cosine(kart.course - heading)
    level = boost_level(kart.charge)
    obs[SPEED] = (kart.speed - TOP_SPEED) / SPEED_UNIT
    obs[TURN_RATE] = kart.turn_rate
    obs[DRIFT_SIDE] = kart.drift
    obs[CHARGE] = kart.charge / BIG_BOOST_CHARGE
    obs[SMALL_BOOST_READY] = level >= 1
    obs[BIG_BOOST_READY] = level == 2
    obs[BOOST] = kart.boost_ticks / ITEM_BOOST_TICKS
    obs[HAS_ITEM] = kart.has_item
    obs[ON_WALL] = kart.on_wall
    obs[COURSE_SINE] = ANGLE_GAIN * sine
    obs[COURSE_COSINE] = cosine
    obs[LEFT_ROOM] = (half_width - KART_RADIUS - kart.offset) / SIDEWAYS_METRES
    obs[RIGHT_ROOM] = (half_width - KART_RADIUS + kart.offset) / SIDEWAYS_METRES
    obs[BEND] = _bend(curvature)
    _observe_boxes(kart, road, rules, obs)
    _observe_road(kart, road, obs)
    for index in range(SIZE):
        obs[index] = min(max(obs[index], -LIMIT), LIMIT)


@inlined
def _observe_boxes(kart: Record, road: np.ndarray, rules: Record, obs: np.ndarray) -> None:
    distance, offset = next_boxes(road, kart.distance)
    nearness = 1 - (distance - kart.distance) / BOX_SIGHT_METRES
    in_sight = rules.items and nearness > 0 and distance > kart.last_boxes
    obs[BOX_NEARNESS] = nearness if in_sight else 0.0
    obs[BOX_SIDE] = (offset - kart.offset) / SIDEWAYS_METRES if in_sight else 0.0


@inlined
def _observe_road(kart: Record, road: np.ndarray, obs: np.ndarray) -> None:
    x, y = world_position(road, kart.distance, kart.offset)
    sine, cosine = sine_cosine(kart.course)
    for point, metres in enumerate(LOOK_AHEAD_METRES):
        centre_x, centre_y = centre_at(road, kart.distance + metres)
        _, curvature, half_width = shape_at(road, kart.distance + metres)
        east, north = centre_x - x, centre_y - y
        at = ROAD + POINT_SIZE * point
        # Both are 0 on the middle of a straight, and about as large for near points as for far.
        obs[at + POINT_AHEAD] = (east * cosine + north * sine - metres) / point_unit(metres)
        obs[at + POINT_LEFT] = (north * cosine - east * sine) / point_unit(metres)
        obs[at + POINT_BEND] = _bend(curvature)
        obs[at + POINT_WIDTH] = half_width / SIDEWAYS_METRES - 1


@inlined
def point_unit(metres: float) -> float:
    """The length that counts as 1 in the position of a point so many `metres` ahead."""
    return 3.0 + metres / ANGLE_GAIN


@inlined
def _bend(curvature: float) -> float:
    """Curvature, squashed so that a sweeper (100 m, 0.5) shows beside a hairpin (10 m, 1.5)."""
    relative = curvature / CORNER_CURVATURE
    return 2 * relative / (3 + abs(relative))


def curvature_of(bend: np.ndarray) -> np.ndarray:
    """Undo the squashing of observed bends."""
    return CORNER_CURVATURE * 3 * bend / (2 - np.abs(bend))
