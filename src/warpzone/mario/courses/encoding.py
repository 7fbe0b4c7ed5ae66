"""A level as the bytes that the game reads. All of them are made here, and none is a ROM's."""

import functools
from collections.abc import Sequence
from typing import NamedTuple, get_args

from warpzone.mario.courses import level as symbols
from warpzone.mario.courses.endings import bowser_ending, flag_ending
from warpzone.mario.courses.enemies import FIRST_COLUMN, has_plants, place_enemies
from warpzone.mario.courses.level import EMPTY, FLAG, HIDDEN_ROWS, SOLID, Level, fault
from warpzone.mario.courses.objects import Column, Placed, place_objects

MAX_RECORDS = 127
_PAGE, _NEXT_PAGE = 16, 0x80
_OBJECT_PAGE_ROW, _ENEMY_PAGE_ROW = 13, 15
_END_OF_OBJECTS, _END_OF_ENEMIES = b"\xfd", b"\xff"
_STYLES = {symbols.TREE: 0, symbols.MUSHROOM: 1, symbols.CANNON: 2}
_ENTRIES = {10: 2, 4: 3, 2: 1}  # by the row in which Mario then first is
_START_COLUMNS = (2, 3)
_WALK, _IN_WATER, _OVER_LAVA = 7, 1, 3
_PIPE_OF_A_WALK = (4, 13, 0x40)
_AS_TILES = str.maketrans(
    dict.fromkeys(symbols.SYMBOLS - symbols.TILES, EMPTY)
    | dict.fromkeys(symbols.FIRE_BARS, symbols.USED_BLOCK)
)


class Encoded(NamedTuple):
    area_type: int
    objects: bytes
    enemies: bytes
    has_plants: bool
    left_out: list[int]
    """The columns of enemies that are too near the start for the game to bring in."""


def encode(level: Level) -> Encoded:
    """Raises InputError, with the column and the limit, for what the game cannot hold."""
    look, (drawn, has_flag) = level.look, _before_the_flag(level)
    tiles = _tiles_of(drawn)
    _check_pipes(tiles)
    if look.area == "castle" and not has_flag:
        ending = bowser_ending(len(tiles))
    else:
        tiles += [] if has_flag else [EMPTY * 11 + SOLID] * 2
        ending = flag_ending(len(tiles))
    columns: list[Column] = [(cells, ()) for cells in tiles]
    columns += ending.columns

    scenery = get_args(symbols.Scenery).index(look.scenery) if look.area == "overworld" else 0
    landscape, objects = place_objects(columns, look.area, scenery)
    sky = get_args(symbols.Sky).index(look.sky)
    colours = {"water": _IN_WATER, "castle": _OVER_LAVA}.get(look.area, sky and sky + 3)
    clock = 5 - look.clock // 100
    header = clock << 6 | _entry(columns) << 3 | colours, _style(tiles) << 6 | landscape
    enemies = place_enemies(level)
    brought = [enemy for enemy in enemies if enemy[0] >= FIRST_COLUMN] + ending.enemies
    return Encoded(
        get_args(symbols.Area).index(look.area),
        bytes(header) + _stream(objects, _OBJECT_PAGE_ROW, "objects") + _END_OF_OBJECTS,
        _stream(brought, _ENEMY_PAGE_ROW, "enemies") + _END_OF_ENEMIES,
        has_plants(level),
        [column for column, _, _ in enemies if column < FIRST_COLUMN],
    )


@functools.cache
def walk_to_a_pipe() -> Encoded:
    """A cut-scene, after which the game counts the level as its second area."""
    objects = bytes([_WALK << 3, 1]) + _stream([_PIPE_OF_A_WALK], _OBJECT_PAGE_ROW, "objects")
    return Encoded(1, objects + _END_OF_OBJECTS, _END_OF_ENEMIES, False, [])


def _before_the_flag(level: Level) -> tuple[Sequence[str], bool]:
    flag = next((n for n, cells in enumerate(level.columns) if FLAG in cells), None)
    if flag is None:
        return level.columns, False
    for column, cells in enumerate(level.columns[flag:], flag):
        above_ground = cells[:-1].removesuffix(SOLID) if column == flag else cells[:-1]
        if above_ground.strip(EMPTY + FLAG * (column == flag)) or cells[-1] not in EMPTY + SOLID:
            raise fault(column, "the level ends at its flag, so only ground can follow")
    return level.columns[:flag], True


def _tiles_of(columns: Sequence[str]) -> list[str]:
    tiles = [cells.translate(_AS_TILES) for cells in columns]
    for column, cells in enumerate(tiles):
        if cells[:HIDDEN_ROWS].strip(EMPTY):
            raise fault(column, "the game has 12 rows of tiles, and the status bar is above them")
    return [cells[HIDDEN_ROWS:] for cells in tiles]


def _check_pipes(tiles: list[str]) -> None:
    for row, cells in enumerate(zip(*tiles, strict=True)):
        line = "".join(cells).replace("<>", "--").replace("[]", "--")
        if halves := [line.index(half) for half in "<>[]" if half in line]:
            half = tiles[min(halves)][row]
            raise fault(min(halves), f"{half!r} is half of a pipe, which is drawn <> over []")


def _style(tiles: list[str]) -> int:
    joined, height = "".join(tiles), symbols.ROWS - HIDDEN_ROWS
    found = sorted((joined.index(symbol), symbol) for symbol in _STYLES if symbol in joined)
    if len(found) > 1:
        raise fault(found[1][0] // height, "a level has only one of trees, mushrooms and cannons")
    return _STYLES[found[0][1]] if found else 0


def _entry(columns: list[Column]) -> int:
    """Mario starts on the ground if he can, and is otherwise let fall."""
    here = [columns[column][0].replace(symbols.COIN, EMPTY) for column in _START_COLUMNS]
    for row, entry in _ENTRIES.items():
        is_free = all(cells[row] == EMPTY for cells in here)
        if is_free and any(cells[row:].strip(EMPTY + "h") for cells in here):
            return entry
    raise fault(_START_COLUMNS[0], "Mario starts here, and needs room and something to stand on")


def _stream(records: list[Placed], page_row: int, what: str) -> bytes:
    stream, page = bytearray(), 0
    for column, row, code in records:
        own_page, within = divmod(column, _PAGE)
        if own_page > page + 1:
            stream += bytes([page_row, own_page])
        stream += bytes([within << 4 | row, code | _NEXT_PAGE * (own_page == page + 1)])
        page = own_page
        if len(stream) > 2 * MAX_RECORDS:
            raise fault(column, f"by here it has more than the game's {MAX_RECORDS} {what}")
    return bytes(stream)
