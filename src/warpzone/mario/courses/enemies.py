"""A level's enemies, lifts and fire bars as the game's records."""

import re

from warpzone.mario.courses.level import (
    ANY_ENEMY,
    ENEMIES,
    FIRE_BARS,
    LIFTS,
    PLANT,
    Level,
    fault,
)
from warpzone.mario.courses.objects import Placed

BOWSER, TOAD = 0x2D, 0x35
FIRST_COLUMN = 16
"""The game brings enemies in only from beyond the screen's right edge."""
_SLOTS, _LOADED_TOGETHER = 5, 4  # columns
_MOVING = re.compile(f"[{re.escape(''.join([ANY_ENEMY, PLANT, *ENEMIES, *FIRE_BARS, *LIFTS]))}]")
_PLANT = re.compile(f"[{ANY_ENEMY}{PLANT}][<>]")


def has_plants(level: Level) -> bool:
    """The game then puts one in every pipe."""
    return bool(_PLANT.search(" ".join(level.columns)))


def place_enemies(level: Level) -> list[Placed]:
    usual = "c" if level.look.area == "water" else "g"
    records = []
    for column, cells in enumerate(level.columns):
        for found in _MOVING.finditer(cells):
            symbol, row = found[0], found.start()
            if _PLANT.match(cells, row):
                continue
            if symbol == PLANT:
                raise fault(column, "a plant must be on top of a pipe")
            if code := FIRE_BARS.get(symbol) or LIFTS.get(symbol):
                records.append((column, row, code))
            else:  # which the game sets down half a row lower, with its feet in the next row
                code = ENEMIES[usual if symbol == ANY_ENEMY else symbol]
                records.append((column, max(row - 1, 0), code))
    for first, last in zip(records, records[_SLOTS:], strict=False):
        if last[0] - first[0] < _LOADED_TOGETHER:
            raise fault(
                last[0], f"the game has room for {_SLOTS} enemies, lifts and fire bars at once"
            )
    return records
