"""What search knows about a level: a winning route, and how far each cell is from the end."""

import logging
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple, TypeVar

import numba
import numpy as np
import safetensors.numpy

from warpzone.jit.cache import cache_file, keep, recall
from warpzone.jit.kernels import source_digest
from warpzone.mario.actions import can_enter_pipes
from warpzone.mario.cells import rank_of
from warpzone.mario.levels import LEVELS, MAZES, THROUGH_PIPES
from warpzone.mario.rules import GAME, RULES, play_step
from warpzone.mario.search import Search
from warpzone.mario.starts import level_start
from warpzone.nes.console import Machine
from warpzone.nes.state import CONSOLE

_TRIES_PER_CELL = 6
_FRAMES_BETWEEN_WAYPOINTS = 32
_log = logging.getLogger(__name__)
T = TypeVar("T")


class Guide(NamedTuple):
    distances: np.ndarray
    """A table for `distance_left`."""
    waypoints: np.ndarray
    """Consoles along the route, from the level's start."""
    footholds: np.ndarray
    """In a maze, consoles wherever search stood."""
    ranks: np.ndarray
    """Of the footholds, which are in this order."""


def for_each_level(work: Callable[[str], T], levels: Sequence[str]) -> list[T]:
    """On all cores, which works because kernels release the GIL."""
    with ThreadPoolExecutor(numba.config.NUMBA_NUM_THREADS) as pool:
        return list(pool.map(work, levels))


def guided_levels(guided: bool | str, levels: set[str], buttons: Sequence[int]) -> set[str]:
    if guided != "mazes":
        return levels if guided else set()
    return levels & MAZES - (set() if can_enter_pipes(buttons) else THROUGH_PIPES)


def guide_for(
    machine: Machine, levels: Sequence[str], buttons: Sequence[int], frame_skip: int
) -> Guide:
    guides = for_each_level(lambda level: _guide(machine, level, buttons, frame_skip), levels)
    empty = Guide(*(np.zeros(0, kind) for kind in (np.int64, CONSOLE, CONSOLE, np.int64)))
    distances, waypoints, footholds, ranks = (
        np.concatenate(parts, dtype=parts[0].dtype) for parts in zip(empty, *guides, strict=True)
    )
    order = np.argsort(ranks, kind="stable")
    return Guide(np.sort(distances), waypoints, footholds[order], ranks[order])


def _guide(machine: Machine, level: str, buttons: Sequence[int], frame_skip: int) -> Guide:
    """The same every time, so what search finds is kept in the cache."""
    start = level_start(machine, level)
    recipe = source_digest(__name__), machine.cartridge.md5, level, list(buttons), frame_skip
    file = cache_file("guides", recipe)
    if stored := recall(file):
        found = safetensors.numpy.load(stored)
    else:
        _log.info("Searching %s for its routes, which is done once.", level)
        search = Search(machine, start, buttons, frame_skip, seed=0)
        found = {"route": search.win(_TRIES_PER_CELL), "distances": search.distances()}
        standing = search.standing() if level in MAZES else np.zeros(0, CONSOLE)
        found["standing"] = standing.view(np.uint8)
        keep(file, safetensors.numpy.save({k: np.ascontiguousarray(v) for k, v in found.items()}))

    game, rules = np.zeros(1, GAME)[0], np.zeros(1, RULES)[0]
    game["console"], rules["frame_skip"] = start, frame_skip
    game["level"] = LEVELS.index(level)
    waypoints: list[np.void] = []
    for step, action in enumerate(found["route"]):
        if step * frame_skip >= len(waypoints) * _FRAMES_BETWEEN_WAYPOINTS:
            waypoints.append(game["console"].copy())
        play_step(game, machine.board, rules, found["distances"], buttons[action])
    footholds = found["standing"].view(CONSOLE)
    ranks = np.array([rank_of(found["distances"], one["ram"]) for one in footholds], np.int64)
    return Guide(found["distances"], np.array(waypoints, CONSOLE), footholds, ranks)
