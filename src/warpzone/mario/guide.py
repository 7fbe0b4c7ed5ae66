"""What search knows about a level: a winning route, and how far each cell is from the end."""

import logging
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numba
import numpy as np
import safetensors.numpy

from warpzone.jit.cache import cache_file, keep, recall
from warpzone.jit.kernels import Record, source_digest
from warpzone.mario import ram
from warpzone.mario.actions import can_enter_pipes
from warpzone.mario.cells import rank_of
from warpzone.mario.course import START, level_name, machine_with, start_of
from warpzone.mario.levels import MAZES, THROUGH_PIPES
from warpzone.mario.practice import Guide
from warpzone.mario.rules import GAME, RULES, play_step
from warpzone.mario.search import Search
from warpzone.nes.console import Machine
from warpzone.nes.state import CONSOLE

_TRIES_PER_CELL = 6
_FRAMES_BETWEEN_WAYPOINTS = 32
_log = logging.getLogger(__name__)
S = TypeVar("S")
T = TypeVar("T")

Spans = dict[int, tuple[int, int]]
"""By a course's key, where its table is among the guide's distances."""


def for_each_level(work: Callable[[S], T], levels: Sequence[S]) -> list[T]:
    """On all cores, which works because kernels release the GIL."""
    with ThreadPoolExecutor(numba.config.NUMBA_NUM_THREADS) as pool:
        return list(pool.map(work, levels))


def guided_levels(guided: bool | str, levels: set[str], buttons: Sequence[int]) -> set[str]:
    if guided != "mazes":
        return levels if guided else set()
    return levels & MAZES - (set() if can_enter_pipes(buttons) else THROUGH_PIPES)


def guide_for(
    machine: Machine,
    starts: Sequence[Record],
    guided: Collection[int],
    buttons: Sequence[int],
    frame_skip: int,
) -> tuple[Guide, Spans]:
    """`guided` has the keys of the courses whose distances are wanted."""
    guides = for_each_level(lambda start: _guide(machine, start, buttons, frame_skip), starts)
    empty = Guide(*(np.zeros(0, kind) for kind in (np.int64, START, CONSOLE, np.int64)))
    _, waypoints, footholds, ranks = (
        np.concatenate(parts, dtype=parts[0].dtype) for parts in zip(empty, *guides, strict=True)
    )
    tables, spans, end = [empty.distances], {}, 0
    for key in sorted(guided):
        own = [
            guide.distances
            for guide, start in zip(guides, starts, strict=True)
            if start["course"]["key"] == key
        ]
        tables.append(np.sort(np.concatenate([empty.distances, *own])))
        spans[key] = end, (end := end + len(tables[-1]))
    place_distances(waypoints, spans)
    order = np.argsort(ranks, kind="stable")
    return Guide(np.concatenate(tables), waypoints, footholds[order], ranks[order]), spans


def place_distances(starts: np.ndarray, spans: Spans) -> None:
    for course in starts["course"]:
        course["first_distance"], course["end_distance"] = spans.get(course["key"], (0, 0))


def _guide(machine: Machine, start: Record, buttons: Sequence[int], frame_skip: int) -> Guide:
    """The same every time, so what search finds is kept in the cache."""
    console, course = start["console"], start["course"]
    level, key = int(ram.level(console["ram"])), int(course["key"])
    recipe = source_digest(__name__), machine.cartridge.md5, key, level, list(buttons), frame_skip
    file = cache_file("guides", recipe)
    if stored := recall(file):
        found = safetensors.numpy.load(stored)
    else:
        name = level_name(course, console["ram"])
        _log.info("Searching %s for its routes, which is done once.", name)
        search = Search(machine, start, buttons, frame_skip, seed=0)
        found = {"route": search.win(_TRIES_PER_CELL), "distances": search.distances()}
        standing = search.standing() if name in MAZES and not key else np.zeros(0, CONSOLE)
        found["standing"] = standing.view(np.uint8)
        keep(file, safetensors.numpy.save({k: np.ascontiguousarray(v) for k, v in found.items()}))

    game, rules = np.zeros(1, GAME)[0], np.zeros(1, RULES)[0]
    game["console"], game["level"], rules["frame_skip"] = console, level, frame_skip
    board = machine_with(machine, course).board
    waypoints: list[np.void] = []
    for step, action in enumerate(found["route"]):
        if step * frame_skip >= len(waypoints) * _FRAMES_BETWEEN_WAYPOINTS:
            waypoints.append(start_of(game["console"], course))
        play_step(game, board, rules, found["distances"], buttons[action])
    footholds = found["standing"].view(CONSOLE)
    ranks = np.array([rank_of(found["distances"], one["ram"]) for one in footholds], np.int64)
    return Guide(found["distances"], np.array(waypoints, START), footholds, ranks)
