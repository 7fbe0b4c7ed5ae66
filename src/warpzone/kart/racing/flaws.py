"""What makes an opponent drive like a slower person. Its kart is the same as any other.

A plain delay between eye and hand would make it weave, which people do not, since they foresee
their own kart. So only what it cannot foresee is late: the start, items, karts and hazards.
"""

import numpy as np

from warpzone.jit.kernels import Record, random_unit
from warpzone.kart.road import inlined
from warpzone.kart.state import ACCELERATE, DRIFT, STEER, TICK_SECONDS, USE_ITEM

LAPSE_STEPS = 4
_SPEED_SPREAD = 0.04


@inlined
def give_flaws(race: Record, kart: Record, rules: Record) -> None:
    """Drivers of one difficulty differ a little, so that the field spreads out."""
    kart.speed_limit = rules.speed_limit * (1 + _SPEED_SPREAD * (2 * random_unit(race) - 1))
    kart.reaction_seconds = rules.reaction_seconds * (0.5 + random_unit(race))
    kart.lapse_chance = rules.lapse_chance


@inlined
def press(race: Record, kart: Record, action: np.ndarray) -> None:
    """In a lapse, the driver keeps the buttons as they were, and so turns late or too far."""
    if kart.lapse_chance > 0 and kart.lapse_steps <= 0 and random_unit(race) < kart.lapse_chance:
        kart.lapse_steps = LAPSE_STEPS
    if kart.lapse_steps > 0:
        kart.lapse_steps -= 1
        return
    has_noticed = (kart.ticks - kart.item_tick) * TICK_SECONDS >= kart.reaction_seconds
    kart.buttons[ACCELERATE] = action[ACCELERATE] and kart.seconds >= kart.reaction_seconds
    kart.buttons[STEER], kart.buttons[DRIFT] = action[STEER], action[DRIFT]
    kart.buttons[USE_ITEM] = action[USE_ITEM] and has_noticed
