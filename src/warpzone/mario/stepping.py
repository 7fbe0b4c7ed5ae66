"""The kernels that reset, step and describe many games."""

from typing import Any

import numpy as np
from numba import prange

from warpzone.jit.kernels import Record, kernel, random_unit
from warpzone.mario import ram
from warpzone.mario.course import install
from warpzone.mario.observations import observe
from warpzone.mario.practice import Guide, begin_practice, draw_start
from warpzone.mario.rules import (
    CLEARED,
    DRILLED,
    NOTHING,
    STALLED,
    WARPED,
    begin_episode,
    enter_course,
    play_step,
)

INFO = (
    *("world", "stage", "x_pos", "y_pos", "score", "coins", "life", "time", "levels_cleared"),
    *("flag_get", "warped", "practice", "status"),
)


@kernel
def observe_all(games: np.ndarray, boards: np.ndarray, views: np.ndarray, obs: np.ndarray) -> None:
    for index in range(len(games)):
        observe(games[index], boards[0], views[0], 0, True, obs[index])


@kernel
def reset(
    games: np.ndarray,
    boards: np.ndarray,
    rules: np.ndarray,
    views: np.ndarray,
    starts: np.ndarray,
    waypoints: np.ndarray,
    guide: Guide,
    idle: bool,
    may_practise: bool,
    which: np.ndarray,
    obs: np.ndarray,
) -> None:
    for index in which:
        game = games[index]
        if not (may_practise and begin_practice(game, boards[0], rules[0], guide, waypoints)):
            start = draw_start(game, rules[0], starts)
            enter_course(game, boards[0], rules[0], start.course)
            begin_episode(game, boards[0], rules[0], start.console, idle)
        observe(game, boards[0], views[0], 0, True, obs[index])


@kernel
def draw(games: np.ndarray, index: int) -> float:
    """From one game's own random stream."""
    return random_unit(games[index])


@kernel
def _step_one(
    game: Record,
    board: Record,
    rules: Record,
    view: Record,
    distances: np.ndarray,
    buttons: int,
    obs: np.ndarray,
) -> tuple[np.float32, bool, bool]:
    if rules.swaps_courses:
        install(game.course, board)
    game.steps_played += 1
    reward, terminated = play_step(game, board, rules, distances, buttons)
    truncated = game.outcome in (STALLED, DRILLED)
    # In a full game, a new level or life must look as it does at the start of an episode.
    new_life = game.outcome != NOTHING and not (terminated or truncated)
    observe(game, board, view, buttons, new_life, obs)
    return np.float32(reward), terminated, truncated


@kernel
def step_alone(
    games: np.ndarray,
    boards: np.ndarray,
    rules: np.ndarray,
    views: np.ndarray,
    distances: np.ndarray,
    buttons: int,
    obs: np.ndarray,
) -> tuple[Any, ...]:
    out = obs.reshape(obs.size).view(np.uint8)
    reward, terminated, truncated = _step_one(
        games[0], boards[0], rules[0], views[0], distances, buttons, out
    )
    return reward, terminated, truncated, _info_of(games[0])


@kernel(parallel=True)
def step_all(
    games: np.ndarray,
    boards: np.ndarray,
    rules: np.ndarray,
    views: np.ndarray,
    distances: np.ndarray,
    buttons: np.ndarray,
    obs: np.ndarray,
    reward: np.ndarray,
    terminated: np.ndarray,
    truncated: np.ndarray,
) -> None:
    """Games that swap courses write to their board, so each thread's share has its own."""
    count = len(games)
    shares = len(boards) if rules[0].swaps_courses else count
    for unsigned in prange(shares):
        share = np.int64(unsigned)
        board = boards[share % len(boards)]
        for index in range(count * share // shares, count * (share + 1) // shares):
            reward[index], terminated[index], truncated[index] = _step_one(
                games[index], board, rules[0], views[0], distances, buttons[index], obs[index]
            )


@kernel
def fill_info(games: np.ndarray, table: np.ndarray) -> None:
    for index in range(len(games)):
        for row, value in enumerate(_info_of(games[index])):
            table[row, index] = value


@kernel
def _info_of(game: Record) -> tuple[Any, ...]:
    """In the order of `INFO`."""
    memory = game.console.ram
    return (
        memory[ram.WORLD] + 1,
        memory[ram.STAGE] + 1,
        ram.x_position(memory),
        ram.y_position(memory),
        ram.score(memory),
        np.int64(memory[ram.COINS]),
        np.int64(memory[ram.LIVES]),
        ram.decimal(memory, ram.TIME_DIGITS, 3),
        game.levels_cleared,
        np.int64(game.outcome == CLEARED),
        np.int64(game.outcome == WARPED),
        game.practising,
        min(np.int64(memory[ram.POWER]), 2),
    )
