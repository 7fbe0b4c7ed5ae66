"""The paper's observation (Table 1), with rays laid out as Unity ML-Agents' sensors lay them out.

Three sensors share the same rays, so that a checkpoint does not hide the wall behind it. For each
ray, a sensor gives a one-hot of what it hit, then 1 if it hit nothing, then the share of its length
that it travelled.
"""

import math

import numpy as np

from warpzone.jit.kernels import Record, kernel
from warpzone.kart.physics import BIG_BOOST_CHARGE, BOOST_SPEED
from warpzone.kart.race import boxes_between
from warpzone.kart.road import checkpoints_along, shape_at, travel
from warpzone.kart.track import CORNER_CURVATURE

RAY_METRES = 50
RAY_ANGLES = tuple(math.radians(left) for left in (0, -20, 20, -40, 40, -60, 60, -80, 80))

SPEED, ROTATION_SINE, ROTATION_COSINE, DRIFT_SIDE, CHARGE, HAS_ITEM, WALL_RAYS = range(7)
CHECKPOINT_RAYS = WALL_RAYS + 4 * len(RAY_ANGLES)
BOX_RAYS = CHECKPOINT_RAYS + 3 * len(RAY_ANGLES)
SIZE = BOX_RAYS + 3 * len(RAY_ANGLES)
LIMIT = 1.0


@kernel
def observe(kart: Record, road: np.ndarray, rules: Record, obs: np.ndarray) -> None:
    nose = kart.course + kart.slip
    obs[SPEED] = kart.speed / BOOST_SPEED
    obs[ROTATION_SINE] = math.sin(nose)
    obs[ROTATION_COSINE] = math.cos(nose)
    obs[DRIFT_SIDE] = kart.drift
    obs[CHARGE] = kart.charge / BIG_BOOST_CHARGE
    obs[HAS_ITEM] = kart.has_item
    for ray, angle in enumerate(RAY_ANGLES):
        wall, is_corner, checkpoint, box = _cast(kart, road, nose + angle)
        at = WALL_RAYS + 4 * ray
        # This sensor tells two kinds apart: the hit goes under "wall" or "corner wall".
        _report(obs, at + 1, wall)
        obs[at] = obs[at + 1] * (not is_corner)
        obs[at + 1] *= is_corner
        _report(obs, CHECKPOINT_RAYS + 3 * ray, checkpoint)
        _report(obs, BOX_RAYS + 3 * ray, box if rules.items else math.inf)


@kernel
def _report(obs: np.ndarray, at: int, metres: float) -> None:
    obs[at] = metres <= RAY_METRES
    obs[at + 1] = metres > RAY_METRES
    obs[at + 2] = min(metres / RAY_METRES, 1.0)


@kernel
def _cast(kart: Record, road: np.ndarray, direction: float) -> tuple[float, bool, float, float]:
    """Metres to a wall, whether it is a corner's, and metres to a checkpoint and to item boxes.

    The ray walks a metre at a time by the kart's own geometry, so it sees the walls that the kart
    would meet, and not those of a road that crosses this one.
    """
    checkpoint = box = math.inf
    distance, offset = kart.distance, kart.offset
    room = shape_at(road, distance)[2] - abs(offset)
    for metres in range(RAY_METRES):
        next_distance, next_offset = travel(road, distance, offset, direction, 1.0)
        _, curvature, half_width = shape_at(road, next_distance)
        next_room = half_width - abs(next_offset)
        if next_room <= 0:
            wall = metres + room / (room - next_room)
            return wall, abs(curvature) > CORNER_CURVATURE, checkpoint, box
        before, after = checkpoints_along(road, distance), checkpoints_along(road, next_distance)
        if math.floor(before) != math.floor(after):
            gate = math.floor(max(before, after))
            checkpoint = min(checkpoint, metres + (gate - before) / (after - before))
        row = boxes_between(kart, road, distance, next_distance, next_offset)
        if row is not None:
            box = min(box, metres + (row - distance) / (next_distance - distance))
        distance, offset, room = next_distance, next_offset, next_room
    return math.inf, False, checkpoint, box
