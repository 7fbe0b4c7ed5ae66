"""What is stored about a race: its karts, and the hazards on its road."""

import numpy as np

from warpzone.kart.state import ACTION_CHOICES, KART, RULES

MAX_KARTS = 8
MAX_HAZARDS = 12

ITEMS = ("boost", "oil", "rocket", "shield")
BOOST, OIL, ROCKET, SHIELD = range(len(ITEMS))
AIDS = (*ITEMS, "slipstream")
"""What can be switched off for a kart."""
SLIPSTREAM = len(ITEMS)


def _extended(record: np.dtype, fields: list[tuple]) -> np.dtype:
    """Kernels read fields by name, so those of the time trial take the longer record too."""
    return np.dtype([(name, record[name]) for name in record.names or ()] + fields, align=True)


RACER = _extended(
    KART,
    [
        ("x", "f8"),
        ("y", "f8"),
        ("came_from", "f8"),  # The distance and offset before this tick.
        ("came_across", "f8"),
        ("along", "f8"),  # Velocity along the road and to its left, at the end of the step.
        ("across", "f8"),
        ("score", "f8"),  # The rewards so far, plus a constant.
        ("speed_limit", "f8"),  # The driver lifts off above this.
        ("reaction_seconds", "f8"),
        ("lapse_chance", "f8"),
        ("buttons", "i4", (len(ACTION_CHOICES),)),
        ("driver", "i4"),  # Which of the opponents, or -1 for a learner.
        ("grid_place", "i4"),  # Places count from 1.
        ("place", "i4"),
        ("item", "i4"),  # Which, if it has one.
        ("item_tick", "i4"),  # When it got that.
        ("shield_ticks", "i4"),
        ("spin_ticks", "i4"),  # It spins, and then cannot be hit for a moment.
        ("tow_ticks", "i4"),  # Spent in a slipstream.
        ("contact_ticks", "i4"),  # Until another touch counts as a new contact.
        ("lapse_steps", "i4"),
        ("switched_off", "i4"),  # A bit for each of AIDS.
        ("contacts", "i4"),
        ("spins", "i4"),
        ("hits", "i4"),  # Of others, by its oil and rockets.
        ("slipstreams", "i4"),
        ("boosts_used", "i4"),
    ],
)

HAZARD = np.dtype(
    [
        ("distance", "f8"),
        ("offset", "f8"),
        ("kind", "i4"),  # OIL or ROCKET.
        ("owner", "i4"),
        ("ticks", "i8"),  # That it has left. At 0 its slot is free.
    ],
    align=True,
)

RACE = np.dtype(
    [
        ("rng", "u8"),
        ("ticks", "i8"),
        ("track", "i4"),
        ("next_grid_place", "i4"),  # Of the first kart, or 0 before any race.
        ("karts", RACER, (MAX_KARTS,)),  # The learners come first.
        ("hazards", HAZARD, (MAX_HAZARDS,)),
    ],
    align=True,
)

RACE_RULES = _extended(
    RULES,
    [
        ("karts", "i8"),
        ("learners", "i8"),
        ("switched_off", "i8"),
        ("pass_reward", "f8"),
        ("contact_penalty", "f8"),
        ("speed_limit", "f8"),
        ("reaction_seconds", "f8"),
        ("lapse_chance", "f8"),
    ],
)
