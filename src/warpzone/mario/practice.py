"""Starts that only training uses: before a failure, along a route, and deep in a long game."""

from typing import NamedTuple

import numpy as np

from warpzone.jit.kernels import Record, kernel, random_unit
from warpzone.mario import ram
from warpzone.mario.cells import rank_of
from warpzone.mario.course import own_distances
from warpzone.mario.rules import CLEARED, DIED, NOTHING, STALLED, begin_episode, enter_course
from warpzone.nes.console import run_frame

_DRILL_FRAMES = 160
_FRAMES_TO_LOSE_A_LIFE = 3
_REACH = 500  # pixels, from a weak spot to a foothold
_MOST_DRAWS = 1000


class Guide(NamedTuple):
    distances: np.ndarray
    """Tables for `distance_left`: one for the cartridge's levels, then one for each other."""
    waypoints: np.ndarray
    """Starts along the route, from the level's own."""
    footholds: np.ndarray
    """In a maze, consoles wherever search stood."""
    ranks: np.ndarray
    """Of the footholds, which are in this order."""


@kernel
def begin_practice(
    game: Record, board: Record, rules: Record, guide: Guide, waypoints: np.ndarray
) -> bool:
    """Perhaps begin the next episode elsewhere than at a real start. Says whether it did."""
    if rules.full_game:
        return False
    if game.outcome == NOTHING or not _begin_retry(game, board, rules, guide):
        if rules.route_starts + rules.variety == 0:
            return False
        waypoint = draw_start(game, rules, waypoints)
        draw = random_unit(game)
        enter_course(game, board, rules, waypoint.course)
        if draw < rules.route_starts:
            begin_episode(game, board, rules, waypoint.console, False)
        elif draw < rules.route_starts + rules.variety:
            _begin_varied_life(game, board, rules, waypoint.console)
        else:
            return False
    game.practising = 1
    return True


@kernel
def draw_start(game: Record, rules: Record, starts: np.ndarray) -> Record:
    """One at random. With `focus`, each level is played about as often as it is failed."""
    start = starts[_below(game, len(starts))]
    if rules.focus > 0 and game.has_failed and random_unit(game) < rules.focus:
        for _ in range(_MOST_DRAWS):
            is_same = ram.level(start.console.ram) == ram.level(game.weak_spot.ram)
            if is_same and start.course.key == game.weak_course.key:
                break
            start = starts[_below(game, len(starts))]
    return start


@kernel
def _begin_retry(game: Record, board: Record, rules: Record, guide: Guide) -> bool:
    just_failed = game.outcome in (DIED, STALLED) and not game.drill_frames_left
    if just_failed:
        game.weak_spot, game.has_failed = game.saves[0], 1
        game.weak_course = game.course
    game.has_cleared |= game.outcome == CLEARED
    # Once failures are rare, whole runs teach little, and short drills teach more.
    drill = game.has_cleared and game.has_failed and rules.drills > 0
    chance = rules.drills if drill else rules.practice * just_failed
    if chance == 0 or random_unit(game) >= chance:
        return False
    start = game.weak_spot
    enter_course(game, board, rules, game.weak_course)
    if (
        drill
        and rules.footholds > 0
        and not game.course.key
        and random_unit(game) < rules.footholds
    ):
        start = _foothold_after(game, start, guide)
    begin_episode(game, board, rules, start, False)
    game.drill_frames_left = _DRILL_FRAMES if drill else 0
    return True


@kernel
def _foothold_after(game: Record, spot: Record, guide: Guide) -> Record:
    """Some ways on, such as up a hidden block, are learned only from their end backwards."""
    rank = rank_of(own_distances(game.course, guide.distances), spot.ram)
    first, end = np.searchsorted(guide.ranks, rank - _REACH), np.searchsorted(guide.ranks, rank)
    return guide.footholds[first + _below(game, end - first)] if first < end else spot


@kernel
def _begin_varied_life(game: Record, board: Record, rules: Record, waypoint: Record) -> None:
    """Lose a life there, so that the game itself picks the level's start or its checkpoint."""
    game.console = waypoint
    memory = game.console.ram
    memory[ram.PLAYER_STATE] = ram.LOSING_LIFE
    for _ in range(_FRAMES_TO_LOSE_A_LIFE):
        run_frame(game.console, board, 0)
    memory[ram.POWER] = max(0, _below(game, 4) - 1)
    memory[ram.IS_SMALL] = memory[ram.POWER] == 0
    memory[ram.COINS] = _below(game, 100)
    memory[ram.COIN_DIGITS], memory[ram.COIN_DIGITS + 1] = divmod(memory[ram.COINS], 10)
    for digit in range(1, 6):
        memory[ram.SCORE_DIGITS + digit] = _below(game, 10)
    memory[ram.FRAME_COUNTER], memory[ram.TIMER_PHASE] = _below(game, 256), _below(game, 18)
    memory[ram.RANDOM] = _below(game, 256) | 2  # a register of zeros would stay so
    begin_episode(game, board, rules, game.console, False)


@kernel
def _below(game: Record, limit: int) -> int:
    return int(random_unit(game) * limit)
