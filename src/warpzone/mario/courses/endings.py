"""What is added to the right of a level: the flag and its castle, or Bowser's bridge."""

from typing import NamedTuple

from warpzone.mario.courses.enemies import BOWSER, TOAD
from warpzone.mario.courses.level import EMPTY, SOLID
from warpzone.mario.courses.objects import Column, Placed
from warpzone.mario.courses.shapes import EXTRAS

_PAGE = 16
_CELLS = 12
_FLAG_TO_CASTLE, _FLAG_TO_SCROLL_STOP = 4, 19


class Ending(NamedTuple):
    columns: list[Column]
    enemies: list[Placed]


def flag_ending(first: int) -> Ending:
    flag = _off_the_last_column(first) - first
    # One who jumps over the flag can still walk back to it.
    stop = _off_the_last_column(first + flag + _FLAG_TO_SCROLL_STOP) - first
    castle = flag + _FLAG_TO_CASTLE
    extras = {flag: "flag", stop: "scroll stop"}
    extras |= dict.fromkeys(range(castle, castle + EXTRAS["castle"].widest), "castle")
    ground = _cells(ceiling=0, floor=1)
    return Ending([(ground, (extras[n],) if n in extras else ()) for n in range(stop + 2)], [])


def bowser_ending(first: int) -> Ending:
    """The game takes the bridge down at fixed places, so it must begin an even page."""
    steps = [1, 2, 3, 4, 4, 4]
    hall = [1] * (-(first + len(steps)) % (2 * _PAGE))
    lava, ledge, room = _cells(1, 0), _cells(1, 5), _cells(1, 1)
    columns: list[Column] = [(_cells(1, floor), ()) for floor in hall + steps]
    bridge = first + len(columns)
    columns += [(lava, ("drawbridge",))] * 12 + [(lava, ("drawbridge", "chain"))]
    columns += [(ledge, ("axe",)), (ledge, ()), (ledge, ())]
    columns += [(room, ())] * 5 + [(room, ("scroll stop",)), (room, ())]
    return Ending(columns, [(bridge + 8, 8, BOWSER), (bridge + 25, 0, TOAD)])


def _off_the_last_column(column: int) -> int:
    """In a page's last column, the first byte of these objects would be the end mark."""
    return column + (column % _PAGE == _PAGE - 1)


def _cells(ceiling: int, floor: int) -> str:
    return (SOLID * ceiling).ljust(_CELLS - floor, EMPTY) + SOLID * floor
