"""The ways in which the game's terrain and objects can draw one column of a level.

Rows here are the game's: 0 is under the status bar, and 11 and 12 are the ground.
"""

import functools
import itertools
import re
from collections.abc import Iterator
from typing import NamedTuple

from warpzone.errors import InputError
from warpzone.mario.courses import level as symbols
from warpzone.mario.courses.level import BRICK, COIN, COIN_BLOCK, EMPTY, SOLID, Area

SLOTS = 3
"""The game draws at most this many objects in a column, and a change of terrain counts."""
ROWS, SURFACE = 13, 11
LONGEST = 16
_FIRST_ROW_OF_A_PIT = 8
_TALLEST_PIPE = 8


class Shape(NamedTuple):
    """An object, less its column and its width."""

    row: int
    """Rows 12 to 15 stand for other kinds of object."""
    code: int
    widest: int = 1
    """If this is `LONGEST`, the width less one is added to the code. Any other is fixed."""


class Cover(NamedTuple):
    terrain: int
    shapes: frozenset[Shape]


PIT = Shape(12, 0x00, LONGEST)
EXTRAS = {
    "flag": Shape(13, 0x41),
    "axe": Shape(13, 0x42),
    "chain": Shape(13, 0x43),
    "drawbridge": Shape(13, 0x44, 13),
    "scroll stop": Shape(13, 0x47),
    "castle": Shape(15, 0x26, 5),
}
"""What the endings need, which has no symbol."""


def _terrain(ceiling: int, floor: int, band: range = range(0)) -> frozenset[int]:
    return frozenset([*range(ceiling), *band, *range(ROWS - floor, ROWS)])


_TERRAINS = [
    *itertools.starmap(_terrain, [(0, 0), (0, 2), (1, 2), (3, 2), (4, 2), (8, 2), (1, 5), (3, 5)]),
    *itertools.starmap(_terrain, [(4, 5), (1, 6), (1, 0), (4, 6), (1, 9)]),
    *(_terrain(1, 2, range(3, 8)), _terrain(1, 2, range(4, 8)), _terrain(ROWS, 0)),
]
_ROW_CODES = {BRICK: 0x20, SOLID: 0x30, COIN: 0x40}
_COLUMN_CODES = {BRICK: 0x50, SOLID: 0x60}
_COIN_BLOCK_ROWS = {3: 0x60, 7: 0x70}
_BRIDGE_ROWS = {7: 0x20, 8: 0x30, 10: 0x40}
_TALL_THINGS = re.compile(r"<\[*|>\]*|Bb*|[^-]")
_RUNS = re.compile("X+|S+|o")


@functools.lru_cache(maxsize=8192)
def covers(cells: str, extras: tuple[str, ...], area: Area) -> tuple[Cover, ...]:
    """Every way to draw `cells`, which are rows 0 to 11. Raises InputError if there is none."""
    cells = _with_bottom_row(cells)
    fixed = [*_fixed_shapes(cells), *(EXTRAS[name] for name in extras)]
    filled = {row for row, cell in enumerate(cells) if cell != EMPTY}
    may_dig = max(filled, default=0) < _FIRST_ROW_OF_A_PIT and "drawbridge" not in extras
    found = []
    for terrain, rows in enumerate(_TERRAINS):
        if area == "water" and SURFACE not in rows:  # the water brings its own bed
            continue
        pit = [PIT] if may_dig and SURFACE in rows else []
        rows = frozenset(row for row in rows if row < _FIRST_ROW_OF_A_PIT) if pit else rows
        if rows <= filled:
            drawn = {row for row in rows if cells[row] == _terrain_tile(area, row)}
            for choice in itertools.product(*_choices(cells, drawn)):
                shapes = frozenset(itertools.chain(fixed, pit, *choice))
                if len(shapes) <= SLOTS:
                    found.append(Cover(terrain, shapes))
    if found:
        return tuple(found)
    if area == "water" and not may_dig and cells[SURFACE] == EMPTY:
        raise InputError("under water, the 3 rows above a pit must be empty")
    raise InputError(f"it needs more than the {SLOTS} objects that the game draws in a column")


def has_floor(terrain: int) -> bool:
    return SURFACE in _TERRAINS[terrain]


def _with_bottom_row(cells: str) -> str:
    below = {SOLID: SOLID, "<": "[", "[": "[", ">": "]", "]": "]", "B": "b", "b": "b"}
    return cells + below.get(cells[SURFACE], EMPTY)


def _terrain_tile(area: Area, row: int) -> str:
    return BRICK if area == "underground" and row < SURFACE else SOLID


def _choices(cells: str, drawn: set[int]) -> Iterator[list[list[Shape]]]:
    """For each run of like cells that terrain leaves: as a column, or as parts of rows."""
    for run in _RUNS.finditer(cells):
        symbol, rows = run[0][0], [row for row in range(*run.span()) if row not in drawn]
        if rows:
            ways = []
            if symbol in _COLUMN_CODES:
                first = min(rows[0], SURFACE)
                ways.append([Shape(first, _COLUMN_CODES[symbol] + rows[-1] - first)])
            if rows[-1] <= SURFACE and len(rows) <= SLOTS:
                ways.append([Shape(row, _ROW_CODES[symbol], LONGEST) for row in rows])
            yield ways


def _fixed_shapes(cells: str) -> Iterator[Shape]:
    """Of the things that can be drawn in only one way."""
    for thing in _TALL_THINGS.finditer(cells):
        symbol, row, height = thing[0][0], thing.start(), len(thing[0])
        is_clear_above = row > 0 and cells[row - 1] == EMPTY
        if symbol in symbols.PIPE_TOP:
            if not 2 <= height <= _TALLEST_PIPE:
                raise InputError(f"a pipe is from 2 to {_TALLEST_PIPE} rows tall")
            yield Shape(row, 0x70 + height - 1, 2)
        elif symbol in (*symbols.PIPE_BODY, symbols.CANNON_BASE):
            raise InputError(f"{symbol!r} has no top above it")
        elif symbol == symbols.CANNON:
            yield Shape(row, 0x10 + height - 1)
        elif symbol in (symbols.TREE, symbols.MUSHROOM):
            if cells[row + 1 :].strip(EMPTY + COIN):
                raise InputError(f"only coins can be under {symbol!r}, which grows from a pit")
            yield Shape(row, 0x10, LONGEST)
        elif symbol == symbols.SPRING:
            if not is_clear_above:
                raise InputError("a spring needs the row above it too")
            yield Shape(row - 1, 0x0B)
        elif symbol == symbols.BRIDGE:
            if row not in _BRIDGE_ROWS or not is_clear_above:
                raise InputError("a bridge is 1, 3 or 4 rows above the ground, under an empty row")
            yield Shape(12, _BRIDGE_ROWS[row], LONGEST)
        elif symbol == COIN_BLOCK and row in _COIN_BLOCK_ROWS:
            yield Shape(12, _COIN_BLOCK_ROWS[row], LONGEST)
        elif symbol in symbols.BLOCKS:
            yield Shape(row, symbols.BLOCKS[symbol])
