"""Many games of Mario, stepped together on all cores."""

from collections.abc import Callable, Mapping
from typing import Any

import gymnasium as gym
import numpy as np
from numba import prange

from warpzone.envs.batched import checked_env_count
from warpzone.jit.kernels import Record, kernel
from warpzone.mario import ram
from warpzone.mario.actions import action_buttons
from warpzone.mario.guide import Guide, guide_for, guided_levels
from warpzone.mario.levels import LEVELS
from warpzone.mario.observations import observe, view_of
from warpzone.mario.practice import begin_practice, draw_start
from warpzone.mario.rom import read_rom
from warpzone.mario.rules import (
    CLEARED,
    DRILLED,
    GAME,
    NOTHING,
    RULES,
    STALLED,
    WARPED,
    begin_episode,
    play_step,
)
from warpzone.mario.settings import MarioSettings
from warpzone.mario.snapshot import Snapshot, console_of
from warpzone.mario.starts import level_start, machine_for
from warpzone.nes.state import CONSOLE

_INFO = (
    *("world", "stage", "x_pos", "y_pos", "score", "coins", "life", "time", "levels_cleared"),
    *("flag_get", "warped", "practice", "status"),
)
_FLAGS = ("flag_get", "warped", "practice")
_POWERS = np.array(["small", "tall", "fireball"])


class MarioSimulation:
    reset_options: tuple[str, ...] = ("snapshot",)

    def __init__(self, num_envs: int, settings: MarioSettings) -> None:
        self.settings = settings
        self.states = np.zeros(checked_env_count(num_envs), GAME)
        self.machine = machine_for(read_rom(settings.rom))
        self.steps_per_second = self.machine.timing.frames_per_second / settings.frame_skip
        self._buttons = np.array(action_buttons(settings.actions))
        self.action_space: Any = gym.spaces.Discrete(len(self._buttons))
        self._view, self.observation_space = view_of(settings)
        self._rules = np.zeros(1, RULES)
        for name in set(RULES.names or ()) - {"is_guided"}:
            value = getattr(settings, name)
            self._rules[name] = tuple(value.model_dump().values()) if name == "reward" else value
        self._starts = self._consoles(settings.snapshots)
        begun = {LEVELS[ram.level(start["ram"]) % len(LEVELS)] for start in self._starts}
        levels = set(LEVELS) if settings.full_game else begun
        guided = guided_levels(settings.guided, levels, self._buttons.tolist())
        self._rules["is_guided"] = [level in guided for level in LEVELS]
        searched = levels if settings.route_starts or settings.variety else guided
        self._guide = guide_for(
            self.machine, sorted(searched), self._buttons.tolist(), settings.frame_skip
        )

    def __getstate__(self) -> dict[str, Any]:
        """Native code cannot be copied, so a copy finds the machine again by its cartridge."""
        return vars(self) | {"machine": self.machine.cartridge}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, machine=machine_for(state["machine"]))

    def _consoles(self, snapshots: list[Any]) -> np.ndarray:
        consoles = [console_of(snapshot, self.machine) for snapshot in snapshots]
        levels = ["1-1"] if self.settings.full_game else self.settings.levels
        return np.array(consoles or [level_start(self.machine, name) for name in levels], CONSOLE)

    def reset(self, which: np.ndarray, obs: np.ndarray, options: Mapping[str, Any]) -> None:
        starts = self._consoles([options["snapshot"]]) if options else self._starts
        # Idling at a level's start is harmless, but in the middle of a jump it is not.
        idle = not (options or self.settings.snapshots)
        shared = self.machine.boards, self._rules, self._view
        choices = starts, self._guide, idle, not options
        _reset(self.states, *shared, *choices, which, _bytes_of(obs))

    def step(self, actions: np.ndarray, obs: np.ndarray) -> tuple[np.ndarray, ...]:
        count = len(actions)
        results = np.empty(count, np.float32), np.empty(count, bool), np.empty(count, bool)
        shared = self.machine.boards, self._rules, self._view, self._guide.distances
        if count == 1:  # which need not compile the parallel kernel, or wake threads
            *outcome, _ = _step_alone(self.states, *shared, self._buttons[actions[0]], obs[0])
            for result, value in zip(results, outcome, strict=True):
                result[0] = value
        else:
            _step_all(self.states, *shared, self._buttons[actions], _bytes_of(obs), *results)
        return results

    def step_alone(self, action: int) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        """`step` and `info` of the only game, in one call: small arrays cost as much as a step."""
        obs = np.empty(self.observation_space.shape, self.observation_space.dtype)
        shared = self.machine.boards, self._rules, self._view, self._guide.distances
        reward, terminated, truncated, values = _step_alone(
            self.states, *shared, self._buttons.item(action), obs
        )
        info = dict(zip(_INFO, values, strict=True))
        for name in _FLAGS:
            info[name] = info[name] > 0
        info["status"] = _POWERS.item(info["status"])
        return obs, reward, terminated, truncated, info

    def info(self) -> dict[str, np.ndarray]:
        table = np.empty((len(_INFO), len(self.states)), np.int64)
        _fill_info(self.states, table)
        info = dict(zip(_INFO, table, strict=True))
        flags = {name: info[name].astype(bool) for name in _FLAGS}
        return info | flags | {"status": _POWERS[info["status"]]}

    def seen_as(self, observation: str) -> Callable[[], np.ndarray]:
        """For a teacher: a way to get another `observation`, of those that are read from RAM."""
        view, space = view_of(MarioSettings.parse({"observation": observation}))

        def look() -> np.ndarray:
            obs = np.empty((len(self.states), *space.shape), space.dtype)
            _observe_all(self.states, self.machine.boards, view, _bytes_of(obs))
            return obs

        return look

    def render(self, index: int) -> np.ndarray:
        return self.machine.picture(self.states[index]["console"])

    def snapshot(self, index: int) -> Snapshot:
        return Snapshot(self.states[index]["console"].copy(), self.machine.cartridge.md5)


def _bytes_of(obs: np.ndarray) -> np.ndarray:
    return obs.reshape(len(obs), -1).view(np.uint8)


@kernel
def _observe_all(games: np.ndarray, boards: np.ndarray, views: np.ndarray, obs: np.ndarray) -> None:
    for index in range(len(games)):
        observe(games[index], boards[0], views[0], 0, True, obs[index])


@kernel
def _reset(
    games: np.ndarray,
    boards: np.ndarray,
    rules: np.ndarray,
    views: np.ndarray,
    starts: np.ndarray,
    guide: Guide,
    idle: bool,
    may_practise: bool,
    which: np.ndarray,
    obs: np.ndarray,
) -> None:
    for index in which:
        game = games[index]
        if not (may_practise and begin_practice(game, boards[0], rules[0], guide)):
            start = draw_start(game, rules[0], starts)
            begin_episode(game, boards[0], rules[0], start, idle)
        observe(game, boards[0], views[0], 0, True, obs[index])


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
    reward, terminated = play_step(game, board, rules, distances, buttons)
    truncated = game.outcome in (STALLED, DRILLED)
    # In a full game, a new level or life must look as it does at the start of an episode.
    new_life = game.outcome != NOTHING and not (terminated or truncated)
    observe(game, board, view, buttons, new_life, obs)
    return np.float32(reward), terminated, truncated


@kernel
def _step_alone(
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
def _step_all(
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
    for index in prange(len(games)):
        reward[index], terminated[index], truncated[index] = _step_one(
            games[index], boards[0], rules[0], views[0], distances, buttons[index], obs[index]
        )


@kernel
def _fill_info(games: np.ndarray, table: np.ndarray) -> None:
    for index in range(len(games)):
        for row, value in enumerate(_info_of(games[index])):
            table[row, index] = value


@kernel
def _info_of(game: Record) -> tuple[Any, ...]:
    """In the order of `_INFO`."""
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
