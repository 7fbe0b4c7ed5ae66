"""The four items: who gets which, and what each does."""

import numpy as np

from warpzone.jit.kernels import Record, kernel, random_unit
from warpzone.kart.physics import ITEM_BOOST_TICKS, KART_RADIUS, add_boost
from warpzone.kart.race import is_racing
from warpzone.kart.racing.contact import gap
from warpzone.kart.racing.state import BOOST, MAX_HAZARDS, OIL, ROCKET, SHIELD
from warpzone.kart.road import inlined, shape_at
from warpzone.kart.state import TICK_SECONDS

# Of a boost, oil, a rocket and a shield. Places between have odds between.
LEADERS_ODDS = (0.15, 0.40, 0.15, 0.30)
LAST_ODDS = (0.65, 0.0, 0.25, 0.10)

HAZARD_REACH = 1.5
"""A hazard hits a kart within this many metres, both along the road and across it."""
OIL_BEHIND_METRES = 2.5
OIL_TICKS = 4500
ROCKET_SPEED = 45.0
ROCKET_TICKS = 100
ROCKET_SIDEWAYS_SPEED = 1.5
ROCKET_SIGHT_METRES = 40.0
SHIELD_TICKS = 300

SPIN_TICKS = 70
SPIN_SPEED = 8.0
SAFE_TICKS = 50
"""After a spin, so that one hit does not lead to the next."""


@kernel
def draw_item(race: Record, place: int, count: int) -> int:
    if count == 1:  # there is nobody to use the others on
        return BOOST
    back, draw = (place - 1) / (count - 1), random_unit(race)
    for item in (BOOST, OIL, ROCKET):
        draw -= LEADERS_ODDS[item] + back * (LAST_ODDS[item] - LEADERS_ODDS[item])
        if draw < 0:
            return item
    return SHIELD


@kernel
def use_item(race: Record, index: int) -> None:
    kart = race.karts[index]
    kart.has_item = False
    kart.items_used += 1
    kart.boosts_used += kart.item == BOOST
    if kart.switched_off >> kart.item & 1:
        return
    if kart.item == BOOST:
        add_boost(kart, ITEM_BOOST_TICKS)
    elif kart.item == SHIELD:
        kart.shield_ticks = SHIELD_TICKS
    else:
        hazard = race.hazards[_slot_for_hazard(race)]
        hazard.kind, hazard.owner, hazard.offset = kart.item, index, kart.offset
        hazard.distance = kart.distance - OIL_BEHIND_METRES * (kart.item == OIL)
        hazard.ticks = OIL_TICKS if kart.item == OIL else ROCKET_TICKS


@inlined
def _slot_for_hazard(race: Record) -> int:
    """A free one, or else that of the oldest oil. There are more slots than rockets can fill."""
    best, least = 0, OIL_TICKS + 1
    for slot in range(MAX_HAZARDS):
        hazard = race.hazards[slot]
        if hazard.ticks < least and (hazard.kind == OIL or hazard.ticks == 0):
            best, least = slot, hazard.ticks
    return best


@inlined
def is_spinning(kart: Record) -> bool:
    return kart.spin_ticks > SAFE_TICKS


@kernel
def play_hazards(race: Record, road: np.ndarray, count: int) -> None:
    """One tick. A hazard is spent on the first kart that it meets."""
    for slot in range(MAX_HAZARDS):
        hazard = race.hazards[slot]
        if hazard.ticks <= 0:
            continue
        hazard.ticks -= 1
        if hazard.kind == ROCKET:
            _fly(race, road, count, hazard)
        for index in range(count):
            kart = race.karts[index]
            is_own_rocket = hazard.kind == ROCKET and hazard.owner == index
            if _meet(road, hazard, kart) and is_racing(kart) and not is_own_rocket:
                hazard.ticks = 0
                _strike(race, count, index, hazard.owner)
                break


@inlined
def _meet(road: np.ndarray, one: Record, other: Record) -> bool:
    is_level = abs(gap(road, one.distance, other.distance)) < HAZARD_REACH
    return is_level and abs(one.offset - other.offset) < HAZARD_REACH


@inlined
def _fly(race: Record, road: np.ndarray, count: int, rocket: Record) -> None:
    """It follows the road, and edges towards the next kart. Oil stops it."""
    nearest, aim = ROCKET_SIGHT_METRES, rocket.offset
    for index in range(count):
        kart = race.karts[index]
        metres = gap(road, rocket.distance, kart.distance)
        if 0 < metres < nearest and index != rocket.owner and is_racing(kart):
            nearest, aim = metres, kart.offset
    most = ROCKET_SIDEWAYS_SPEED * TICK_SECONDS
    rocket.distance += ROCKET_SPEED * TICK_SECONDS
    room = shape_at(road, rocket.distance)[2] - KART_RADIUS
    offset = rocket.offset + min(max(aim - rocket.offset, -most), most)
    rocket.offset = min(max(offset, -room), room)
    for slot in range(MAX_HAZARDS):
        oil = race.hazards[slot]
        if oil.ticks > 0 and oil.kind == OIL and _meet(road, rocket, oil):
            oil.ticks = rocket.ticks = 0


@kernel
def _strike(race: Record, count: int, index: int, owner: int) -> None:
    kart = race.karts[index]
    if kart.shield_ticks > 0 or kart.spin_ticks > 0:
        return
    kart.spin_ticks = SPIN_TICKS + SAFE_TICKS
    kart.spins += 1
    kart.boost_ticks, kart.drift, kart.charge = 0, 0, 0.0
    # The index may come from a saved state, which nothing has checked.
    race.karts[owner % count].hits += owner != index
