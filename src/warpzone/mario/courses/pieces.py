"""The stretches that generated levels are made of.

Each leaves room to land and to take off, and asks for no more than small Mario can do: 4 rows up,
and 4 columns across from a stand or 7 from a run.
"""

from collections.abc import Callable

from warpzone.mario.courses.canvas import TOP, Canvas
from warpzone.mario.courses.level import (
    BRICK,
    BRIDGE,
    CANNON,
    CANNON_BASE,
    COIN,
    MUSHROOM,
    PLANT,
    SOLID,
    SPRING,
    TREE,
)

Piece = Callable[[Canvas], None]
_WALKERS = "gggkgkrzK"
_BLOCK_ROWS = ("Q", "S?S", "SQS", "SQSQS", "SS?S", "QQ", "SQQS", "SSS", "SSCS", "S*SS", "Q-?-Q")


def _walkers(c: Canvas, x: int, width: int, height: int = 1) -> None:
    if c.chance(0.45, 1):
        count = min(c.growing(1, 1, 3), (width + 1) // 2)
        first = x + c.between(0, width - 2 * count + 1)
        c.row(first, height, "-".join(c.unlocked(_WALKERS) * count))


def _coins(c: Canvas, x: int, width: int, height: int) -> None:
    if c.chance(0.35):
        c.row(x, height, COIN * width)


def open_ground(c: Canvas) -> None:
    width = c.between(5, 9)
    x = c.ground(width)
    _walkers(c, x + 1, width - 1)
    _coins(c, x + 1, 3, c.between(3, 5))


def gap(c: Canvas) -> None:
    width = c.growing(2, 2, 7)
    c.ground(width)
    x = c.pit(width)
    c.ground(2)
    _coins(c, x, width, 5)
    if width <= 4 and c.chance(0, 0.4):
        c.row(x + width // 2, c.between(4, 8), "R")


def blocks(c: Canvas) -> None:
    row = c.pick(_BLOCK_ROWS)
    x = c.ground(len(row) + 4) + 2
    c.row(x, 4, row)
    if c.area == "overworld" and c.chance(0.4):
        c.row(x + 1, 8, c.pick(_BLOCK_ROWS)[: len(row)])
    _walkers(c, x, len(row) + 2)
    if len(row) > 3 and "-" not in row and c.chance(0, 0.5):
        c.row(x + 2, 5, c.pick("gr"))


def pipes(c: Canvas) -> None:
    for _ in range(c.between(1, 3)):
        height, room = c.growing(2, 3, 4), c.between(3, 6)
        x = c.ground(2 + room)
        c.stack(x, 1, "[" * (height - 1) + "<" + PLANT * c.has_plants)
        c.stack(x + 1, 1, "]" * (height - 1) + ">")
        if c.chance(0.3, 0.7):
            c.row(x + 1 + room, 1, c.pick("ggk"))


def stairs(c: Canvas) -> None:
    height = c.between(2, 4)
    for step in [*range(1, height + 1), height]:
        c.ground(1, step)
    if c.chance(0.2, 0.9):
        c.pit(c.growing(2, 2, 4))
    else:
        c.ground(2)
    for step in range(height, 0, -1):
        c.ground(1, step)


def wall(c: Canvas) -> None:
    x = c.ground(c.between(5, 7))
    for offset in range(c.between(1, 2)):
        c.stack(x + 2 + offset, 1, c.pick(SOLID + BRICK) * c.growing(1, 2, 4))
    if c.chance(0.2, 0.8):
        c.row(c.width - 1, 1, c.unlocked(_WALKERS))


def pillars(c: Canvas) -> None:
    height = 0
    for _ in range(c.between(2, 4)):
        c.pit(c.growing(1, 2, 3))
        height = c.between(max(0, height - 2), min(height + 2, 4))
        c.ground(4 - c.growing(0, 1, 3), height)
    c.pit(2)
    c.ground(2)


def platforms(c: Canvas) -> None:
    """Treetops, mushrooms or floating blocks, over a pit."""
    symbol = c.style if c.style in (TREE, MUSHROOM) else SOLID
    height, highest = 0, 7 if c.area == "overworld" else 4
    for _ in range(c.between(2, 5)):
        before, height = height, c.between(max(1, height - 3), min(height + 3, highest))
        c.pit(c.growing(1, 2, 3 if height > before else 4))
        width = 7 - c.growing(1, 3, 4)
        x = c.pit(width)
        c.row(x, height, symbol * width)
        _coins(c, x + 1, width - 2, height + 3)
        if width > 3 and c.chance(0.15, 0.8):
            c.row(x + width - 1, height + 1, c.pick("rrg"))
    c.pit(2)
    c.ground(2)


def lift(c: Canvas) -> None:
    c.ground(4)
    before, after = c.growing(2, 3, 4), c.growing(2, 2, 3)
    kind = c.pick("_|~" if c.area == "overworld" else "_^v")
    x = c.pit(before + 3 + after + (kind == "_")) + before + (kind == "_")
    c.row(x, {"|": 8, "^": 1, "v": 1}.get(kind, 2), kind)
    if kind in "^v":
        c.row(x, 7, kind)
    c.ground(3)


def bridge(c: Canvas) -> None:
    for step in (1, 2, 3):
        c.ground(1, step)
    has_fish = c.chance(0, 1)
    c.row(c.width - 1, 6, "%" if has_fish else "-")
    for _ in range(c.between(1, 3)):
        width = c.between(6, 12)
        x = c.pit(width)
        c.row(x, 3, BRIDGE * width)
        _coins(c, x + 2, 3, 7)
        c.ground(1, 3)
    c.row(c.ground(3), 6, "!" if has_fish else "-")


def cannons(c: Canvas) -> None:
    for _ in range(c.growing(1, 1, 3)):
        c.stack(c.ground(c.between(5, 8)) + 2, 1, CANNON_BASE * c.between(0, 2) + CANNON)


def spring(c: Canvas) -> None:
    x = c.ground(9)
    c.row(x + 3, 1, SPRING)
    c.stack(x + 6, 1, SOLID * 4)


def hammer_brother(c: Canvas) -> None:
    x = c.ground(11) + 2
    c.row(x, 4, BRICK * 7)
    c.row(x, 8, BRICK * 7)
    c.row(x + 4, c.pick((1, 5)), "H")


def lakitu(c: Canvas) -> None:
    c.row(c.ground(4), 10, "l")
    for _ in range(2):
        c.pick((gap, blocks, stairs))(c)
    c.row(c.ground(3), 10, "!")


def tunnel(c: Canvas) -> None:
    """The ceiling comes down."""
    width, room = c.between(4, 9), 4 - c.growing(0, 1, 2)
    x = c.ground(width + 4) + 2
    for offset in range(width):
        c.stack(x + offset, room + 1, c.ceiling[0] * (TOP - room))
    c.row(x + width - 1, 1, c.pick("gk") if c.chance(0.3, 1) else COIN)


def fire_bars(c: Canvas) -> None:
    for _ in range(c.growing(1, 1, 3)):
        x, kind = c.ground(c.between(6, 8)) + 3, c.pick("ffa")
        if c.chance(0.5):
            c.stack(x, 1, SOLID * c.between(0, 2) + kind)
        else:
            height = c.between(4, 5)
            c.stack(x, height, ("G" if c.chance(0, 0.2) else kind).ljust(TOP - height, SOLID))


def lava(c: Canvas) -> None:
    height = c.pick((0, 3))
    c.ground(4, height)
    for _ in range(c.between(1, 3)):
        width = c.growing(2, 2, 4)
        x = c.pit(width)
        if c.chance(0.2, 1):
            c.row(x + width // 2, 1, "p")
        x = c.ground(c.between(3, 5), height)
        if c.chance(0, 0.4):
            c.row(x + 1, height, "f")


def corridor(c: Canvas) -> None:
    c.ground(2)
    c.ground(1, 2)
    width = c.between(8, 14)
    x = c.ground(width, 3)
    for offset in range(width):
        c.row(x + offset, 8, SOLID)
    for offset in range(3, width - 1, 8 - c.growing(0, 1, 3)):
        c.row(x + offset, c.pick((3, 8)), c.pick("fa") if c.chance(0.4, 1) else SOLID)


def _swimmers(c: Canvas, x: int, width: int) -> None:
    for offset in range(0, width, 4):
        if c.chance(0.2, 0.8):
            c.row(x + offset, c.between(2, 9), c.unlocked("ccdds"))


def open_water(c: Canvas) -> None:
    width = c.between(6, 10)
    x = c.ground(width)
    _swimmers(c, x, width)
    _coins(c, x + 1, 3, 1)


def coral(c: Canvas) -> None:
    x = c.ground(c.between(5, 8))
    c.stack(x + 2, 1, BRICK * c.growing(2, 4, 7))
    _swimmers(c, x + 4, 1)


def rocks(c: Canvas) -> None:
    """An opening between the bed and an overhang."""
    width, floor, room = c.between(2, 4), c.between(0, 5), 6 - c.growing(0, 1, 3)
    c.ground(2)
    x = c.ground(width, floor)
    for offset in range(width):
        c.stack(x + offset, floor + room + 1, SOLID * (TOP - floor - room))
    _swimmers(c, c.ground(4) + 2, 1)


def shelf(c: Canvas) -> None:
    width, height = c.between(3, 6), c.between(4, 7)
    x = c.ground(width + 3) + 1
    c.row(x, height, SOLID * width)
    c.stack(x + c.between(0, width - 1), height + 1, BRICK * c.between(1, 3))
    _swimmers(c, x + width + 1, 1)


def whirlpool(c: Canvas) -> None:
    c.ground(1, c.between(0, 3))
    width = c.growing(3, 4, 9)
    x = c.pit(width)
    _coins(c, x + 1, 2, 4)
    c.ground(1, c.between(0, 3))
    _swimmers(c, c.ground(3) + 1, 1)


def last_stairs(c: Canvas) -> None:
    height = c.between(4, 8) if c.area == "overworld" else c.between(2, 4)
    for step in [*range(1, height + 1), height]:
        c.ground(1, step)
    c.ceiling = ""
    c.ground(5)
