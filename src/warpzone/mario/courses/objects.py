"""Choosing the objects that draw a level, as few as can be, by Viterbi's algorithm."""

import functools
from collections.abc import Sequence

import numpy as np

from warpzone.errors import InputError
from warpzone.mario.courses.level import Area, fault
from warpzone.mario.courses.shapes import LONGEST, PIT, SLOTS, Cover, Shape, covers, has_floor

Column = tuple[str, tuple[str, ...]]
"""Its cells, and the names of its `EXTRAS`."""
Placed = tuple[int, int, int]
"""A record of the game's: its column, its row and its second byte."""

_TERRAIN_ROW = 14
_CLOUDS = 1


def place_objects(columns: Sequence[Column], area: Area, scenery: int) -> tuple[int, list[Placed]]:
    """The bits of the first scenery and terrain, and the records from left to right."""
    chosen = _cheapest(columns, area)
    records: list[Placed] = []
    begun: dict[Shape, int] = {}
    for column, cover in enumerate([*chosen, Cover(chosen[-1].terrain, frozenset())]):
        for shape, first in list(begun.items()):
            width = column - first
            if shape not in cover.shapes or width == shape.widest:
                records.append((first, shape.row, shape.code + (width - 1) * _stretches(shape)))
                del begun[shape]
        begun |= dict.fromkeys(cover.shapes - begun.keys(), column)
        # The game lays a column's terrain before it reads that column's records.
        if column and cover.terrain != chosen[column - 1].terrain:
            records.append((column - 1, _TERRAIN_ROW, _landscape(scenery, cover.terrain)))
    return _landscape(scenery, chosen[0].terrain), sorted(records)


def _landscape(scenery: int, terrain: int) -> int:
    """Hills and fences would float where there is no ground."""
    return (scenery if has_floor(terrain) else min(scenery, _CLOUDS)) << 4 | terrain


def _stretches(shape: Shape) -> bool:
    return shape.widest == LONGEST


def _cheapest(columns: Sequence[Column], area: Area) -> list[Cover]:
    options = []
    for index, column in enumerate(columns):
        try:
            options.append(covers(*column, area))
        except InputError as error:
            raise fault(index, str(error)) from None
    costs = tuple(float(LONGEST * len(cover.shapes)) for cover in options[0])
    origins = []
    for index in range(1, len(columns)):
        costs, origin = _advance(costs, columns[index - 1], columns[index], area)
        if not costs:
            raise fault(
                index - 1,
                f"the ground changes after it, and the game draws only {SLOTS} objects or such "
                "changes in a column",
            )
        origins.append(origin)
    path = [costs.index(0)]
    for origin in reversed(origins):
        path.append(origin[path[-1]])
    return [own[choice] for own, choice in zip(options, reversed(path), strict=True)]


@functools.lru_cache(maxsize=2**16)
def _advance(
    costs: tuple[float, ...], before: Column, after: Column, area: Area
) -> tuple[tuple[float, ...], list[int]]:
    """The cost of reaching each cover of `after`, less the least, and the cover before each."""
    totals = np.array(costs)[:, None] + _step_costs(before, after, area)
    best = totals.min(axis=0)
    least = best.min()
    return tuple((best - least).tolist()) if least < np.inf else (), totals.argmin(axis=0).tolist()


@functools.lru_cache(maxsize=8192)
def _step_costs(before: Column, after: Column, area: Area) -> np.ndarray:
    return np.array(
        [[_cost(old, new, area) for new in covers(*after, area)] for old in covers(*before, area)]
    )


def _cost(old: Cover, new: Cover, area: Area) -> float:
    """In sixteenths of a record."""
    cost = sum(LONGEST // shape.widest if shape in old.shapes else LONGEST for shape in new.shapes)
    if area == "castle" and PIT in new.shapes:  # which is dry, where missing terrain shows lava
        cost += LONGEST
    if old.terrain == new.terrain:
        return cost
    return cost + LONGEST if len(old.shapes) < SLOTS else np.inf
