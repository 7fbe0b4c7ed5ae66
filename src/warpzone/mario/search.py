"""Go-Explore (Ecoffet et al.): return to a cell that was seldom tried, and play at random."""

from collections.abc import Sequence

import numpy as np

from warpzone.errors import InputError
from warpzone.jit.kernels import Record, kernel, random_unit
from warpzone.mario import ram
from warpzone.mario.actions import can_enter_pipes
from warpzone.mario.cells import cell_of, distance_table
from warpzone.mario.course import level_name, machine_with
from warpzone.mario.levels import LOST, THROUGH_PIPES
from warpzone.mario.rules import CLEARED, GAME, NOTHING, RULES, play_step
from warpzone.nes.buttons import Button
from warpzone.nes.console import Machine
from warpzone.nes.state import CONSOLE

_MOST_CELLS = 2**15
_MOST_EXITS = 24
_LONGEST_ROUTE_FRAMES = 10_000  # more than the game's clock allows
_MOST_TRIES = 150_000
_TRIES_AT_ONCE = 100
_FRAMES_PER_TRY = 160
_FRAMES_PER_PRESS = 16
_FRONTIER_FRAMES = 100  # a cell this far behind the deepest is tried half as often
_GOAL = 0  # the cell of having cleared the level
_TELEPORT_PIXELS = 4000  # so that a pipe or a loop is the way only where there is no other

_CELL = np.dtype(
    [
        *[(name, np.int64) for name in ("key", "area", "x", "y", "exit_count")],
        ("exits", np.int32, _MOST_EXITS),
        ("console", CONSOLE),
    ],
    align=True,
)
_TALLY = np.dtype([(name, np.float32) for name in ("steps", "tries", "visits")])


class NoWay(InputError):
    """Search gave up, which does not prove that the level cannot be won."""


class Search:
    """The cells reached from `start` so far, each with the quickest actions that lead to it."""

    def __init__(
        self, machine: Machine, start: Record, buttons: Sequence[int], frame_skip: int, seed: int
    ) -> None:
        self._boards = machine_with(machine, start["course"]).boards
        self._name = level_name(start["course"], start["console"]["ram"])
        self._buttons = np.array(buttons)
        likings = [(3 if b & Button.RIGHT else 1) * (2 if b & Button.B else 1) for b in buttons]
        self._chances = np.cumsum(likings) / sum(likings)
        self._rules = np.zeros(1, RULES)
        self._rules["frame_skip"] = frame_skip
        self._games = np.zeros(1, GAME)
        self._games["rng"] = np.random.SeedSequence(seed).generate_state(1, np.uint64)
        self._games["console"] = start["console"]
        self._games["level"] = ram.level(start["console"]["ram"])
        self._cells = np.zeros(_MOST_CELLS, _CELL)
        self._tallies = np.zeros(_MOST_CELLS, _TALLY)
        self._tallies["steps"] = np.inf
        self._routes = np.zeros((_MOST_CELLS, _LONGEST_ROUTE_FRAMES // frame_skip + 1), np.uint8)
        self._slots = np.zeros(2 * _MOST_CELLS, np.int64)
        self._count = self._tries = 0

    def win(self, tries_per_cell: int) -> np.ndarray:
        """The actions that clear the level. After a first win, more tries shorten the route."""
        while np.isinf(self._tallies["steps"][_GOAL]):
            if self._tries >= _MOST_TRIES:
                raise self._no_way()
            self._explore(_FRONTIER_FRAMES)
        before = self._tries
        while self._tries - before < tries_per_cell * self._count:
            self._explore(np.inf)
        return self._routes[_GOAL, : int(self._tallies["steps"][_GOAL])].astype(np.int64)

    def distances(self) -> np.ndarray:
        """A table for `distance_left`, from every move between cells that was seen."""
        from scipy.sparse import csr_array
        from scipy.sparse.csgraph import dijkstra

        cells = self._cells[: self._count]
        origin, place = np.nonzero(np.arange(_MOST_EXITS) < cells["exit_count"][:, None])
        target = cells["exits"][origin, place]
        across, down, areas = (
            np.abs(cells[name][origin] - cells[name][target]) * (target != _GOAL)
            for name in ("x", "y", "area")
        )
        pixels = np.where(areas | (across > 12), _TELEPORT_PIXELS, 16 * across + down + 1)
        backwards = csr_array((pixels, (target, origin)), shape=(len(cells), len(cells)))
        return distance_table(cells["key"][1:], dijkstra(backwards, indices=_GOAL)[1:])

    def standing(self) -> np.ndarray:
        """A console for each cell in which Mario comes to land, when let fall from another."""
        game, landings = self._games[0], {}
        for console in self._cells["console"][_GOAL + 1 : self._count]:
            game["console"] = console
            if _land(game, self._boards[0], self._rules[0]):
                landings[cell_of(game["console"]["ram"])] = game["console"].copy()
        return np.array(list(landings.values()), CONSOLE)

    def _no_way(self) -> NoWay:
        furthest = self._cells["x"][: self._count].max() + 1
        reason = (
            f"the search found no way through {self._name} with these actions and this "
            f"frame_skip, and got as far as column {furthest}"
        )
        if self._name in (*THROUGH_PIPES, *LOST) and not can_enter_pipes(self._buttons.tolist()):
            reason += "; a pipe needs 'down', as in --set actions=explorer"
        return NoWay(reason)

    def _explore(self, frontier_frames: float) -> None:
        archive = self._cells, self._tallies, self._routes, self._slots
        game = self._games[0], self._boards[0], self._rules[0], self._buttons, self._chances
        self._count = _explore(archive, self._count, *game, float(frontier_frames))
        self._tries += _TRIES_AT_ONCE


Archive = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]


@kernel
def _explore(
    archive: Archive,
    count: int,
    game: Record,
    board: Record,
    rules: Record,
    buttons: np.ndarray,
    chances: np.ndarray,
    frontier_frames: float,
) -> int:
    """Returns the new number of cells."""
    cells, tallies, routes, slots = archive
    route = np.zeros(routes.shape[1], np.uint8)
    unguided = np.zeros(0, np.int64)
    if count == 0:
        start, count = _find_cell(cells, slots, _GOAL + 1, game.console.ram)
        _arrive(archive, start, start, game.console, route, 0)
    for _ in range(_TRIES_AT_ONCE):
        here = _most_promising(tallies[:count], frontier_frames / rules.frame_skip)
        tallies[here].tries += 1
        game.console = cells[here].console
        first = int(tallies[here].steps)
        route[:] = routes[here]
        action = 0
        last = first + 1 + int(random_unit(game) * _FRAMES_PER_TRY / rules.frame_skip)
        for step in range(first, min(last, len(route))):
            if step == first or random_unit(game) * _FRAMES_PER_PRESS < rules.frame_skip:
                action = np.searchsorted(chances[:-1], random_unit(game))
            route[step] = action
            play_step(game, board, rules, unguided, buttons[action])
            if game.outcome == CLEARED:
                _arrive(archive, here, _GOAL, game.console, route, step + 1)
            if game.outcome != NOTHING or count == len(cells):
                break
            there, count = _find_cell(cells, slots, count, game.console.ram)
            _arrive(archive, here, there, game.console, route, step + 1)
            here = there
    return count


@kernel
def _land(game: Record, board: Record, rules: Record) -> bool:
    for _ in range(_FRAMES_PER_TRY // rules.frame_skip):
        if game.console.ram[ram.FLIGHT] == 0:
            return True
        play_step(game, board, rules, np.zeros(0, np.int64), np.int64(0))
        if game.outcome != NOTHING:
            break
    return False


@kernel
def _most_promising(tallies: np.ndarray, frontier_steps: float) -> int:
    deepest = 0.0
    for index in range(_GOAL + 1, len(tallies)):
        deepest = max(deepest, tallies[index].steps)
    best, lowest = _GOAL + 1, np.inf
    for index in range(_GOAL + 1, len(tallies)):
        tally = tallies[index]
        wear = (tally.tries + 0.1 * tally.visits) * (1 + (deepest - tally.steps) / frontier_steps)
        if wear < lowest:
            best, lowest = index, wear
    return best


@kernel
def _find_cell(
    cells: np.ndarray, slots: np.ndarray, count: int, memory: np.ndarray
) -> tuple[int, int]:
    """Its index, and the number of cells once it is among them. `slots` is a hash table."""
    key = cell_of(memory)
    slot = key % (len(slots) - 15)
    while slots[slot] and cells[slots[slot]].key != key:
        slot = (slot + 1) % len(slots)
    if slots[slot]:
        return slots[slot], count
    slots[slot] = count
    cell = cells[count]
    cell.key, cell.area = key, ram.area(memory)
    cell.x, cell.y = ram.x_position(memory) >> 4, ram.y_from_top(memory) >> 4
    return count, count + 1


@kernel
def _arrive(
    archive: Archive, origin: int, index: int, console: Record, route: np.ndarray, steps: int
) -> None:
    cells, tallies, routes, _ = archive
    if steps < tallies[index].steps:
        tallies[index].steps, cells[index].console = steps, console
        routes[index] = route
        tallies[index].tries = tallies[index].visits = 0  # so that the saving is passed on
    tallies[index].visits += index != origin or steps == 0
    cell = cells[origin]
    is_new_exit = index != origin and index not in cell.exits[: cell.exit_count]
    if is_new_exit and cell.exit_count < _MOST_EXITS:
        cell.exits[cell.exit_count] = index
        cell.exit_count += 1
