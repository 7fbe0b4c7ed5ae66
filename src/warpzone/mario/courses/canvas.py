"""What the generator draws on. Heights count up from the ground's surface, which is 0."""

import random
from collections.abc import Sequence
from typing import TypeVar

from warpzone.mario.courses.level import BRICK, EMPTY, ROWS, SOLID, Area

T = TypeVar("T")
TOP = 11
_CEILINGS = {"underground": BRICK, "castle": SOLID * 3}


class Canvas:
    def __init__(self, rng: random.Random, area: Area, difficulty: float, style: str) -> None:
        self.area, self.difficulty = area, difficulty
        self.style = style
        """Whichever of trees, mushrooms and cannons this level may have."""
        self.ceiling = _CEILINGS.get(area, "")
        self.has_plants = False
        self._rng = rng
        self._columns: list[list[str]] = []

    @property
    def width(self) -> int:
        return len(self._columns)

    def columns(self) -> tuple[str, ...]:
        return tuple("".join(reversed(cells)) for cells in self._columns)

    # Only `random()` is used, because Python keeps it the same from release to release.

    def chance(self, easy: float, hard: float | None = None) -> bool:
        return self._rng.random() < self._scaled(easy, easy if hard is None else hard)

    def between(self, least: int, most: int) -> int:
        return least + int(self._rng.random() * (most - least + 1))

    def growing(self, least: int, easy: int, hard: int) -> int:
        """From `least` to a limit that moves from `easy` to `hard` with the difficulty."""
        return self.between(least, round(self._scaled(easy, hard)))

    def pick(self, options: Sequence[T]) -> T:
        return options[self.between(0, len(options) - 1)]

    def unlocked(self, options: Sequence[T]) -> T:
        """One of `options`, of which the later need more difficulty."""
        return options[self.growing(0, 1, len(options) - 1)]

    def _scaled(self, easy: float, hard: float) -> float:
        return easy + (hard - easy) * self.difficulty

    def ground(self, width: int, height: int = 0) -> int:
        """Add columns, and return the index of the first."""
        return self._add(width, SOLID * (height + 1), self.ceiling)

    def pit(self, width: int) -> int:
        return self._add(width, "", self.ceiling[:1])

    def _add(self, width: int, floor: str, ceiling: str) -> int:
        cells = (floor.ljust(TOP + 1 - len(ceiling), EMPTY) + ceiling).ljust(ROWS, EMPTY)
        self._columns += [list(cells) for _ in range(width)]
        return self.width - width

    def row(self, x: int, height: int, symbols: str) -> None:
        for offset, symbol in enumerate(symbols):
            self._columns[x + offset][height] = symbol

    def stack(self, x: int, height: int, symbols: str) -> None:
        """Upwards."""
        self._columns[x][height : height + len(symbols)] = symbols
