"""The rules of a race: the start, item boxes, checkpoints, laps and time limits."""

import math

import numpy as np

from warpzone.jit.kernels import Record, random_unit
from warpzone.kart.physics import ITEM_BOOST_TICKS, KART_RADIUS, add_boost, move
from warpzone.kart.road import (
    checkpoints_a_lap,
    checkpoints_along,
    inlined,
    lap_metres,
    next_boxes,
    road_of,
    shape_at,
    sine_cosine,
)
from warpzone.kart.state import (
    ACCELERATE,
    DRIFT,
    LEFT,
    RIGHT,
    STEER,
    TICK_SECONDS,
    TICKS_A_STEP,
    USE_ITEM,
)
from warpzone.kart.track import BOX_REACH

START_SPREAD = 0.3
"""The share of the room to either side that a start may be off centre."""
_WRONG_WAY_COSINE = -0.2


@inlined
def line_up(kart: Record, nodes: np.ndarray, starts: np.ndarray) -> None:
    """Put a blank kart on the start line of a random track."""
    kart.track = int(random_unit(kart) * (len(starts) - 1))
    heading, _, half_width = shape_at(road_of(nodes, starts, kart.track), 0.0)
    kart.offset = (2 * random_unit(kart) - 1) * START_SPREAD * (half_width - KART_RADIUS)
    kart.course = kart.camera = heading
    for tick in range(TICKS_A_STEP + 1):
        leave_trail(kart, tick)


@inlined
def play_step(kart: Record, road: np.ndarray, rules: Record, action: np.ndarray) -> None:
    """Hold the buttons of one decision for its ticks."""
    accelerate, drift = action[ACCELERATE] == 1, action[DRIFT] == 1 and rules.drift
    steer = steering(action)
    if action[USE_ITEM] == 1 and kart.has_item:
        kart.has_item = False
        kart.items_used += 1
        add_boost(kart, ITEM_BOOST_TICKS)
    for tick in range(TICKS_A_STEP):
        leave_trail(kart, tick)
        if is_racing(kart):
            came_from = kart.distance
            move(kart, road, accelerate, steer, drift)
            judge_tick(kart, road, rules, came_from)
    leave_trail(kart, TICKS_A_STEP)
    judge_direction(kart, road)


@inlined
def steering(action: np.ndarray) -> int:
    return int(action[STEER] == LEFT) - int(action[STEER] == RIGHT)


@inlined
def is_racing(kart: Record) -> bool:
    return not (kart.finished or kart.out_of_time)


@inlined
def judge_tick(kart: Record, road: np.ndarray, rules: Record, came_from: float) -> None:
    """Run the clock, and give a kart whatever its move from the distance `came_from` has earned."""
    kart.ticks += 1
    kart.seconds = kart.ticks * TICK_SECONDS
    if rules.items:
        _collect_item(kart, road, came_from)
    _pass_checkpoints(kart, road, rules, came_from)
    _check_time(kart, rules)


@inlined
def judge_direction(kart: Record, road: np.ndarray) -> None:
    _, cosine = sine_cosine(kart.course - shape_at(road, kart.distance)[0])
    kart.wrong_way = cosine < _WRONG_WAY_COSINE


@inlined
def boxes_between(
    kart: Record, road: np.ndarray, start: float, end: float, offset: float
) -> float | None:
    """The distance of the row that a move at `offset` runs into, if it is still there."""
    distance, row_offset = next_boxes(road, min(start, end))
    if kart.last_boxes < distance <= max(start, end) and abs(offset - row_offset) <= BOX_REACH:
        return distance
    return None


@inlined
def _collect_item(kart: Record, road: np.ndarray, came_from: float) -> None:
    distance = boxes_between(kart, road, came_from, kart.distance, kart.offset)
    if distance is not None and not kart.has_item:
        kart.has_item = True
        kart.items_collected += 1
        kart.last_boxes = distance


@inlined
def _pass_checkpoints(kart: Record, road: np.ndarray, rules: Record, came_from: float) -> None:
    before = math.floor(checkpoints_along(road, came_from))
    after = math.floor(checkpoints_along(road, kart.distance))
    if after == before:
        return
    if after <= kart.checkpoints:
        kart.wrong_checkpoints += 1
        return
    kart.checkpoints = after
    kart.checkpoint_tick = kart.ticks
    if after // checkpoints_a_lap(road) > kart.laps:
        kart.laps += 1
        line = kart.laps * lap_metres(road)
        crossed = kart.seconds - TICK_SECONDS * (kart.distance - line) / (kart.distance - came_from)
        kart.lap_seconds, kart.lap_started = crossed - kart.lap_started, crossed
        if kart.laps == rules.laps:
            kart.finished, kart.distance, kart.seconds = True, line, crossed


@inlined
def _check_time(kart: Record, rules: Record) -> None:
    kart.checkpoint_overdue = kart.ticks - kart.checkpoint_tick >= rules.checkpoint_ticks
    late = kart.checkpoint_overdue or kart.ticks >= rules.race_ticks
    kart.out_of_time = late and not kart.finished


@inlined
def leave_trail(kart: Record, tick: int) -> None:
    kart.trail[tick, 0] = kart.distance
    kart.trail[tick, 1] = kart.offset
    kart.trail[tick, 2] = kart.course + kart.slip
    kart.trail[tick, 3] = kart.camera
    kart.trail[tick, 4] = kart.speed
