"""Levels made from a number: stretches of one kind of area, end to end."""

import random
from contextlib import suppress
from typing import get_args

from warpzone.errors import InputError
from warpzone.mario.courses import pieces as p
from warpzone.mario.courses.canvas import Canvas
from warpzone.mario.courses.encoding import Encoded, encode
from warpzone.mario.courses.enemies import FIRST_COLUMN
from warpzone.mario.courses.level import CANNON, MUSHROOM, TREE, Area, Level, Look, Scenery

Difficulty = tuple[float, float]
"""The range, within 0 to 1, from which a level draws its own."""

_AREAS: tuple[Area, ...] = ("overworld",) * 5 + ("underground", "castle") * 2 + ("water",)
_SKIES = ("day",) * 5 + ("night", "night", "snow", "snowy-night")
_SHORTEST, _LONGEST_EASY, _LONGEST_HARD = 90, 120, 200
# Each piece comes with the least difficulty at which it appears. Repeats make it more likely.
_COMMON = [(0, p.open_ground), (0, p.gap), (0, p.blocks), (0, p.pipes), (0, p.wall), (0, p.stairs)]
_PIECES: dict[Area, list[tuple[float, p.Piece]]] = {
    "overworld": [
        *(*_COMMON, (0, p.blocks), (0, p.gap), (0.1, p.platforms), (0.2, p.bridge)),
        *((0.3, p.cannons), (0.3, p.pillars), (0.3, p.spring), (0.4, p.lift)),
        *((0.4, p.platforms), (0.6, p.hammer_brother), (0.6, p.lakitu)),
    ],
    "underground": [
        *(*_COMMON, (0, p.tunnel), (0, p.tunnel), (0.2, p.pillars), (0.3, p.platforms)),
        (0.4, p.lift),
    ],
    "castle": [
        *((0, p.lava), (0, p.lava), (0, p.fire_bars), (0, p.corridor), (0, p.tunnel)),
        *((0.2, p.pillars), (0.3, p.platforms), (0.4, p.lift)),
    ],
    "water": [(0, p.open_water), (0, p.coral), (0, p.rocks), (0, p.shelf), (0.1, p.whirlpool)],
}


def generate(number: int, difficulty: Difficulty) -> tuple[Level, Encoded]:
    """The same for the same arguments. A draft that the game cannot hold is drawn again."""
    rng, (easiest, hardest) = random.Random(number), difficulty
    area = _AREAS[int(rng.random() * len(_AREAS))]
    own = easiest + (hardest - easiest) * rng.random()
    while True:
        level = _draft(rng, area, own)
        with suppress(InputError):
            return level, encode(level)


def _draft(rng: random.Random, area: Area, difficulty: float) -> Level:
    c = Canvas(rng, area, difficulty, style="")
    c.has_plants = c.chance(0.1, 1)
    look = Look(area=area)
    if area == "overworld":
        c.style = c.pick((TREE, MUSHROOM, CANNON))
        look = Look.parse({"sky": c.pick(_SKIES), "scenery": c.pick(get_args(Scenery)[1:])})
    pieces = [piece for least, piece in _PIECES[area] if least <= difficulty]
    if c.style != CANNON and p.cannons in pieces:
        pieces.remove(p.cannons)
    width = c.growing(_SHORTEST, _LONGEST_EASY, _LONGEST_HARD)
    c.ground(FIRST_COLUMN)
    while c.width < width:
        c.pick(pieces)(c)
        c.ground(c.between(2, 5 - round(3 * difficulty)))
    if area != "castle":
        p.last_stairs(c)
    return Level(c.columns(), look)
