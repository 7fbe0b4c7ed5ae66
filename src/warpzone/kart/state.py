"""What is stored about a kart, the buttons that drive it, and the rules of its race."""

import numpy as np

TICK_SECONDS = 0.02
TICKS_A_STEP = 5
STEP_SECONDS = TICK_SECONDS * TICKS_A_STEP

# An action has one choice for each of these, and 0 is always "not pressed".
ACCELERATE, STEER, DRIFT, USE_ITEM = range(4)
ACTION_CHOICES = (2, 3, 2, 2)
STRAIGHT, LEFT, RIGHT = range(3)

# Lengths are in metres and angles in radians. Left and anticlockwise are positive.
KART = np.dtype(
    [
        ("rng", "u8"),
        ("distance", "f8"),  # Along the centre line, from the start of the race.
        ("offset", "f8"),
        ("course", "f8"),  # The compass direction of travel.
        ("slip", "f8"),  # From the course to where the nose points.
        ("camera", "f8"),  # A direction that trails the course.
        ("speed", "f8"),
        ("turn_rate", "f8"),
        ("charge", "f8"),  # The paper's "drifting power".
        ("seconds", "f8"),  # On the race clock, which stops exactly at the finish line.
        ("lap_started", "f8"),
        ("lap_seconds", "f8"),  # Of the last finished lap.
        ("last_boxes", "f8"),  # The distance of the last row that gave an item.
        ("track", "i4"),
        ("boost_ticks", "i4"),
        ("ticks", "i4"),
        ("checkpoint_tick", "i4"),
        ("laps", "i4"),
        # Counts of what has happened in this episode. Rewards are worked out from them.
        ("checkpoints", "i4"),
        ("wrong_checkpoints", "i4"),
        ("wall_hits", "i4"),
        ("wall_ticks", "i4"),
        ("top_speed_ticks", "i4"),
        ("small_boosts", "i4"),
        ("big_boosts", "i4"),
        ("items_collected", "i4"),
        ("items_used", "i4"),
        # The rest fills the record with no padding, so equal states are equal byte for byte.
        ("drift", "i2"),  # 1 to the left, -1 to the right, or 0.
        ("has_item", "?"),
        ("on_wall", "?"),
        ("wrong_way", "?"),
        ("finished", "?"),
        ("checkpoint_overdue", "?"),
        ("out_of_time", "?"),
        # For drawing: distance, offset, nose, camera and speed, around each of the last ticks.
        ("trail", "f4", (TICKS_A_STEP + 1, 5)),
    ],
    align=True,
)


def copy_karts(karts: np.ndarray, indices: np.ndarray) -> np.ndarray:
    """`karts[indices]`, copied as bytes, which NumPy does far faster than field by field."""
    return karts.view(np.uint8).reshape(len(karts), -1)[indices].view(KART).ravel()


# The settings, in a form that kernels can read.
RULES = np.dtype(
    [
        ("laps", "i8"),
        ("checkpoint_ticks", "i8"),
        ("race_ticks", "i8"),
        ("wall_penalty", "f8"),
        ("drift", "?"),
        ("items", "?"),
        ("paper_observation", "?"),
        ("paper_reward", "?"),
    ],
    align=True,
)
