"""How a kart moves in one tick: engine, steering, drifts, boosts and walls."""

import math

import numpy as np

from warpzone.jit.kernels import Record
from warpzone.kart.road import inlined, shape_at, travel
from warpzone.kart.state import TICK_SECONDS
from warpzone.kart.track import CORNER_CURVATURE

KART_RADIUS = 0.7

# Metres a second.
TOP_SPEED = 25.0
BOOST_SPEED = 31.0
WALL_SPEED = 10.0
MIN_DRIFT_SPEED = 8.0
_FULL_STEERING_SPEED = 3.0

# Metres a second, each second. There is no brake, so the engine slows the kart hard.
ACCELERATION = 12.0
BOOST_ACCELERATION = 30.0
DECELERATION = 16.0

# Radians a second at top speed. Steering in or out of a drift adds or takes away its range.
GRIP_TURN = 0.85
DRIFT_TURN = 0.85
DRIFT_TURN_RANGE = 0.7
SLOW_TURN_BONUS = 1.0
DRIFT_SLIP = 0.45

# Charge a second. It builds only where the road bends the way of the drift.
# Otherwise the best lap would snake down every straight.
CHARGE_RATE = 0.8
CHARGE_RATE_RANGE = 0.2
SMALL_BOOST_CHARGE = 0.4
BIG_BOOST_CHARGE = 1.0

# Boosts add up, so none has to be timed to the tick.
SMALL_BOOST_TICKS = 30
BIG_BOOST_TICKS = 75
ITEM_BOOST_TICKS = 90
MAX_BOOST_TICKS = 200

WALL_HIT_KEEPS = 0.6
_WALL_RELEASE_METRES = 0.1

# The share of the gap to its target that each closes in a tick.
_TURN_RESPONSE = 0.3
_SLIP_RESPONSE = 0.15
_CAMERA_RESPONSE = 0.12


@inlined
def move(kart: Record, road: np.ndarray, accelerate: bool, steer: int, drift: bool) -> None:
    """Play one tick. `steer` is 1 for left, -1 for right, or 0."""
    _drift(kart, road, steer, drift)
    _run_engine(kart, accelerate)
    _turn(kart, steer)
    metres = kart.speed * TICK_SECONDS
    kart.distance, kart.offset = travel(road, kart.distance, kart.offset, kart.course, metres)
    _meet_walls(kart, road)


@inlined
def boost_level(charge: float) -> int:
    """What letting go of a drift would give: 0 for nothing, 1 or 2."""
    return int(charge >= SMALL_BOOST_CHARGE) + int(charge >= BIG_BOOST_CHARGE)


@inlined
def add_boost(kart: Record, ticks: int) -> None:
    kart.boost_ticks = min(kart.boost_ticks + ticks, MAX_BOOST_TICKS)


@inlined
def _drift(kart: Record, road: np.ndarray, steer: int, held: bool) -> None:
    if kart.speed < MIN_DRIFT_SPEED or kart.on_wall:
        kart.drift, kart.charge = 0, 0.0
    elif held:
        if kart.drift == 0:
            kart.drift = steer
        bend = kart.drift * shape_at(road, kart.distance)[1] / CORNER_CURVATURE
        rate = (CHARGE_RATE + CHARGE_RATE_RANGE * steer * kart.drift) * min(max(bend, 0.0), 1.0)
        kart.charge = min(kart.charge + rate * TICK_SECONDS, BIG_BOOST_CHARGE)
    else:
        level = boost_level(kart.charge)
        if level == 1:
            kart.small_boosts += 1
            add_boost(kart, SMALL_BOOST_TICKS)
        elif level == 2:
            kart.big_boosts += 1
            add_boost(kart, BIG_BOOST_TICKS)
        kart.drift, kart.charge = 0, 0.0


@inlined
def _run_engine(kart: Record, accelerate: bool) -> None:
    target, acceleration = TOP_SPEED, ACCELERATION
    if kart.boost_ticks > 0:
        kart.boost_ticks -= 1
        target, acceleration = BOOST_SPEED, BOOST_ACCELERATION
    if not accelerate:
        target = 0.0
    elif kart.on_wall:
        target = WALL_SPEED
    slowest = kart.speed - DECELERATION * TICK_SECONDS
    kart.speed = min(max(target, slowest), kart.speed + acceleration * TICK_SECONDS)
    kart.top_speed_ticks += kart.speed >= TOP_SPEED


@inlined
def _turn(kart: Record, steer: int) -> None:
    if kart.drift == 0:
        rate, slip = GRIP_TURN * steer, 0.0
    else:
        rate = DRIFT_TURN * kart.drift + DRIFT_TURN_RANGE * steer
        slip = DRIFT_SLIP * (kart.drift + 0.3 * steer)
    rate *= 1 + SLOW_TURN_BONUS * max(1 - kart.speed / TOP_SPEED, 0.0)
    rate *= min(kart.speed / _FULL_STEERING_SPEED, 1.0)
    kart.turn_rate += _TURN_RESPONSE * (rate - kart.turn_rate)
    kart.course += kart.turn_rate * TICK_SECONDS
    kart.slip += _SLIP_RESPONSE * (slip - kart.slip)
    kart.camera += _CAMERA_RESPONSE * (kart.course - kart.camera)


@inlined
def _meet_walls(kart: Record, road: np.ndarray) -> None:
    heading, _, half_width = shape_at(road, kart.distance)
    clearance = half_width - KART_RADIUS - abs(kart.offset)
    if clearance > _WALL_RELEASE_METRES:
        kart.on_wall = False
    kart.wall_ticks += kart.on_wall
    if clearance >= 0:
        return
    kart.offset = math.copysign(half_width - KART_RADIUS, kart.offset)
    if math.sin(kart.course - heading) * kart.offset > 0:
        # The wall turns the kart along itself, so that it never needs a reverse gear.
        impact = math.atan(math.tan(kart.course - heading))
        kart.course -= impact
        kart.slip += impact
        kart.speed *= math.cos(impact)
    if not kart.on_wall:
        kart.on_wall = True
        kart.wall_hits += 1
        kart.speed *= WALL_HIT_KEEPS
        kart.boost_ticks = 0
