"""A level as a grid of symbols, and what each symbol stands for."""

from dataclasses import dataclass
from typing import Literal

from warpzone.errors import InputError
from warpzone.settings import Settings

ROWS = 14
"""As on the screen, where the status bar hides the top two. The last is the ground's surface."""
HIDDEN_ROWS = 2
MAX_COLUMNS = 448  # the game has 512, and the ending needs some

EMPTY, SOLID, BRICK, COIN, COIN_BLOCK, USED_BLOCK = "-", "X", "S", "o", "Q", "D"
PIPE_TOP, PIPE_BODY = "<>", "[]"
CANNON, CANNON_BASE, SPRING, BRIDGE, TREE, MUSHROOM, FLAG = "B", "b", "J", "=", "T", "M", "F"
ANY_ENEMY, PLANT = "E", "P"

BLOCKS = {"?": 0, COIN_BLOCK: 1, "h": 2, "U": 4, "*": 6, "C": 7, "L": 8, USED_BLOCK: 10}
"""Single blocks, with the game's number for each."""
ENEMIES = {
    **{"k": 0x00, "z": 0x02, "r": 0x03, "H": 0x05, "g": 0x06, "s": 0x07, "c": 0x0A, "d": 0x0B},
    **{"p": 0x0C, "K": 0x0E, "R": 0x0F, "W": 0x10, "l": 0x11},
    **{"%": 0x14, "w": 0x15, "&": 0x17, "!": 0x18},
}
FIRE_BARS = {"f": 0x1B, "a": 0x1D, "G": 0x1F}
LIFTS = {"|": 0x25, "^": 0x26, "v": 0x27, "_": 0x28, "~": 0x29}

TILES = {
    *(SOLID, BRICK, COIN, *BLOCKS, *PIPE_TOP, *PIPE_BODY),
    *(CANNON, CANNON_BASE, SPRING, BRIDGE, TREE, MUSHROOM),
}
SYMBOLS = {EMPTY, FLAG, ANY_ENEMY, PLANT, *TILES, *ENEMIES, *FIRE_BARS, *LIFTS}

Area = Literal["water", "overworld", "underground", "castle"]
"""In the order of the game's numbers, as are the choices below."""
Sky = Literal["day", "night", "snow", "snowy-night"]
Scenery = Literal["none", "clouds", "hills", "fences"]


class Look(Settings):
    """What a file says above its grid."""

    area: Area = "overworld"
    clock: Literal[400, 300, 200] = 400
    sky: Sky = "day"
    scenery: Scenery = "hills"


@dataclass(frozen=True)
class Level:
    columns: tuple[str, ...]
    """Each has `ROWS` symbols, from the top."""
    look: Look


def fault(column: int, reason: str) -> InputError:
    """Columns are counted from 1, as in an editor."""
    return InputError(f"column {column + 1}: {reason}")
