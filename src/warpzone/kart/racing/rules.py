"""A race from tick to tick: the grid, the order in which things happen, places and rewards."""

import numpy as np

from warpzone.jit.kernels import Record, kernel, random_unit
from warpzone.kart.physics import KART_RADIUS, move
from warpzone.kart.race import is_racing, judge_direction, judge_tick, leave_trail, steering
from warpzone.kart.racing import items
from warpzone.kart.racing.contact import collide, pin, take_tow
from warpzone.kart.racing.flaws import give_flaws
from warpzone.kart.rewards import score
from warpzone.kart.road import inlined, shape_at, sine_cosine
from warpzone.kart.state import ACCELERATE, DRIFT, TICK_SECONDS, TICKS_A_STEP, USE_ITEM

GRID_METRES = 4.0
"""From each place on the grid to the next, which is on the other side of the road."""
_GRID_OFFSET = 2.0
_SPIN_BRAKING = 40.0
_LAP_AHEAD = 1e9
_PASSING_METRES = 6.0
ITEM_REWARD = 0.42
HIT_REWARD = 0.8


@kernel
def line_up(race: Record, road: np.ndarray, rules: Record, drivers: np.ndarray) -> None:
    """Fill a blank race's grid. `drivers` are the opponents' numbers, which are dealt in turn."""
    count = rules.karts
    first = race.next_grid_place or 1 + int(random_unit(race) * count)
    race.next_grid_place = first % count + 1
    for index in range(count):
        race.karts[index].grid_place = (first - 1 + index) % count + 1
    for index in range(count - 1, 1, -1):  # shuffle all but the first
        one, other = race.karts[index], race.karts[1 + int(random_unit(race) * index)]
        one.grid_place, other.grid_place = other.grid_place, one.grid_place
    side, dealt = 1 - 2 * int(random_unit(race) * 2), int(random_unit(race) * len(drivers))
    for index in range(count):
        kart = race.karts[index]
        kart.track, kart.place = race.track, kart.grid_place
        kart.distance = GRID_METRES * (1 - kart.place)
        heading, _, half_width = shape_at(road, kart.distance)
        offset = min(_GRID_OFFSET, (half_width - KART_RADIUS) / 2) * (1 - random_unit(race) / 3)
        kart.offset = offset * side * (1 - 2 * (kart.place % 2))
        kart.course = kart.camera = heading
        kart.speed_limit = _LAP_AHEAD
        if index < rules.learners:
            kart.driver, kart.switched_off = -1, rules.switched_off
        else:
            kart.driver = drivers[(dealt + index) % len(drivers)]
            give_flaws(race, kart, rules)
        pin(kart, road)
        for tick in range(TICKS_A_STEP + 1):
            leave_trail(kart, tick)
    for index in range(rules.learners):
        race.karts[index].score = _score(race, rules, index)


@kernel
def play_tick(race: Record, road: np.ndarray, rules: Record) -> None:
    """Every kart holds its `buttons`."""
    count, tick = rules.karts, race.ticks % TICKS_A_STEP
    for index in range(count):
        kart = race.karts[index]
        if tick == 0:
            leave_trail(kart, 0)
        if is_racing(kart):
            _drive(race, road, rules, index)
    collide(race, road, count)
    items.play_hazards(race, road, count)
    race.ticks += 1
    for index in range(count):
        kart = race.karts[index]
        if is_racing(kart):
            had_item = kart.has_item
            judge_tick(kart, road, rules, kart.came_from)
            if kart.has_item and not had_item:
                kart.item, kart.item_tick = items.draw_item(race, kart.place, count), kart.ticks
        leave_trail(kart, tick + 1)
    if tick == TICKS_A_STEP - 1:
        _end_step(race, road, count)


@inlined
def _drive(race: Record, road: np.ndarray, rules: Record, index: int) -> None:
    kart = race.karts[index]
    buttons = kart.buttons
    if buttons[USE_ITEM] == 1 and kart.has_item:
        items.use_item(race, index)
    buttons[USE_ITEM] = 0  # a press is not held over for the next item
    accelerate = buttons[ACCELERATE] == 1 and kart.speed < kart.speed_limit
    drift = buttons[DRIFT] == 1 and rules.drift
    if items.is_spinning(kart):
        drift, accelerate = False, accelerate and kart.speed < items.SPIN_SPEED
        braked = max(kart.speed - _SPIN_BRAKING * TICK_SECONDS, items.SPIN_SPEED)
        kart.speed = min(kart.speed, braked)
    kart.came_from, kart.came_across = kart.distance, kart.offset
    move(kart, road, accelerate, steering(buttons), drift)
    pin(kart, road)
    kart.spin_ticks -= kart.spin_ticks > 0
    kart.shield_ticks -= kart.shield_ticks > 0
    kart.contact_ticks -= kart.contact_ticks > 0


@kernel
def _end_step(race: Record, road: np.ndarray, count: int) -> None:
    for index in range(count):
        kart = race.karts[index]
        judge_direction(kart, road)
        sine, cosine = sine_cosine(kart.course - shape_at(road, kart.distance)[0])
        kart.along, kart.across = kart.speed * cosine, kart.speed * sine
        kart.place = 1
        for other in range(index):
            rival = race.karts[other]
            is_ahead = _standing(kart) > _standing(rival)
            rival.place += is_ahead
            kart.place += not is_ahead
    for index in range(count):
        if is_racing(race.karts[index]):
            take_tow(race, road, count, index, TICKS_A_STEP)


@inlined
def _standing(kart: Record) -> float:
    """Finishers by their times, then the others by distance, and last those out of time."""
    if kart.finished:
        return _LAP_AHEAD - kart.seconds
    return kart.distance - _LAP_AHEAD * kart.out_of_time


@inlined
def take_reward(race: Record, rules: Record, index: int) -> float:
    """What a kart has earned since it was last asked. After its last step, that is nothing."""
    kart = race.karts[index]
    if kart.ticks <= race.ticks - TICKS_A_STEP:
        return 0.0
    before, kart.score = kart.score, _score(race, rules, index)
    return kart.score - before


@kernel
def _score(race: Record, rules: Record, index: int) -> float:
    """The time trial's, in seconds, and then what only a race has."""
    kart = race.karts[index]
    passed = float(rules.karts - kart.place)
    if is_racing(kart):
        # A pass is paid for bit by bit, and being passed takes as much back.
        passed = -0.5
        for other in range(rules.karts):
            lead = _standing(kart) - _standing(race.karts[other])
            passed += 0.5 + 0.5 * lead / (abs(lead) + _PASSING_METRES)
    # The time trial takes an item's advance back as the boost runs. Other items keep it.
    armed = ITEM_REWARD * (kart.items_used - kart.boosts_used) + HIT_REWARD * kart.hits
    rough = rules.contact_penalty * kart.contacts
    return score(kart, rules) + rules.pass_reward * passed + armed - rough
