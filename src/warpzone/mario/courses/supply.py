"""Which generated level an episode gets.

Making a level costs as much as a short episode. So games draw from a window of numbers, which
they share, and which moves on as they play. A game's choice depends only on its own record.
"""

import functools

import numpy as np

from warpzone.mario.course import START
from warpzone.mario.courses.catalogue import start_named
from warpzone.mario.courses.generator import Difficulty
from warpzone.mario.levels import GENERATED
from warpzone.mario.settings import MarioSettings
from warpzone.nes.console import Machine

UNLIMITED = 2**31
WINDOW, STEPS_PER_LEVEL = 256, 64


class Supply:
    def __init__(self, settings: MarioSettings) -> None:
        self._first, self._difficulty = settings.first_generated, settings.difficulty
        self._count = settings.generated_levels or UNLIMITED

    def pick(self, machine: Machine, steps_played: int, draw: float) -> np.ndarray:
        """An array of one start. `draw` is from [0, 1)."""
        # A first episode may get any, so that each seed has a level of its own.
        span = min(WINDOW, self._count) if steps_played else self._count
        index = (steps_played // STEPS_PER_LEVEL + int(draw * span)) % self._count
        return _start(machine, self._first + index, self._difficulty)


@functools.lru_cache(maxsize=8 * WINDOW)
def _start(machine: Machine, number: int, difficulty: Difficulty) -> np.ndarray:
    return np.array([start_named(machine, f"{GENERATED}-{number}", difficulty)], START)
