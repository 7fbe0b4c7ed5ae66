"""Many games of Mario, stepped together on all cores."""

from collections.abc import Callable, Mapping
from typing import Any

import gymnasium as gym
import numba
import numpy as np

from warpzone.envs.batched import checked_env_count
from warpzone.errors import InputError
from warpzone.jit.kernels import Record
from warpzone.mario import ram, stepping
from warpzone.mario.actions import action_buttons
from warpzone.mario.course import START, course_of, level_name, machine_with
from warpzone.mario.courses.catalogue import start_named
from warpzone.mario.courses.supply import Supply
from warpzone.mario.guide import guide_for, guided_levels, place_distances
from warpzone.mario.levels import GENERATED, LEVELS
from warpzone.mario.observations import view_of
from warpzone.mario.rom import read_rom
from warpzone.mario.rules import GAME, RULES
from warpzone.mario.settings import MarioSettings
from warpzone.mario.snapshot import Snapshot, start_from
from warpzone.mario.starts import machine_for, start_in
from warpzone.mario.stepping import INFO
from warpzone.nes.console import Machine

_GENERATED_SHARE = 0.5  # of episodes, beside other levels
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
        for name in set(RULES.names or ()) - {"is_guided", "swaps_courses"}:
            value = getattr(settings, name)
            self._rules[name] = tuple(value.model_dump().values()) if name == "reward" else value
        levels = ["1-1"] if settings.full_game else settings.levels
        starts = [start_from(file, self.machine) for file in settings.snapshots] or [
            start_named(self.machine, name, settings.difficulty)
            for name in levels
            if name != GENERATED
        ]
        self._starts = np.array(starts, START)
        self._supply = Supply(settings) if GENERATED in levels and not settings.snapshots else None
        self._swaps_courses = bool(self._supply or self._starts["course"]["key"].any())
        self._rules["swaps_courses"] = self._swaps_courses
        self._boards = self._new_boards()
        self._prepare_guide()

    def __getstate__(self) -> dict[str, Any]:
        """Native code cannot be copied, so a copy finds the machine again by its cartridge."""
        return vars(self) | {"machine": self.machine.cartridge, "_boards": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, machine=machine_for(state["machine"]))
        self._boards = self._new_boards()

    def __copy__(self) -> "MarioSimulation":
        """The rows of one vector share its boards."""
        other = object.__new__(type(self))
        vars(other).update(vars(self))
        return other

    def _new_boards(self) -> np.ndarray:
        """The machine's own is shared, so games that write to one get a copy for each thread."""
        if not self._swaps_courses:
            return self.machine.boards
        return self.machine.boards.repeat(min(len(self.states), numba.config.NUMBA_NUM_THREADS))

    def _prepare_guide(self) -> None:
        settings, buttons = self.settings, self._buttons.tolist()
        courses = {
            (int(start["course"]["key"]), _place_of(start)): start["course"]
            for start in self._starts
        }
        if settings.full_game:
            courses |= dict.fromkeys([(0, n) for n in LEVELS], course_of(self.machine.cartridge))
        own = guided_levels(settings.guided, {level for key, level in courses if not key}, buttons)
        self._rules["is_guided"] = [level in own for level in LEVELS]
        keys = {0} | {key for key, _ in courses if settings.guided is True}
        wants_routes = settings.route_starts or settings.variety
        searched = [
            start_in(self.machine, courses[key, level], level)
            for key, level in sorted(courses)
            if wants_routes or (key in keys if key else level in own)
        ]
        self._guide, self._spans = guide_for(
            self.machine, searched, keys, buttons, settings.frame_skip
        )
        place_distances(self._starts, self._spans)

    def reset(self, which: np.ndarray, obs: np.ndarray, options: Mapping[str, Any]) -> None:
        # Idling at a level's start is harmless, but in the middle of a jump it is not.
        idle = not (options or self.settings.snapshots)

        def begin(which: np.ndarray, starts: np.ndarray, waypoints: np.ndarray) -> None:
            shared = self._boards, self._rules, self._view
            choices = starts, waypoints, self._guide, idle, not options
            stepping.reset(self.states, *shared, *choices, which, _bytes_of(obs))

        starts = self._starts_from(options["snapshot"]) if options else self._starts
        if self._supply and not options:
            listed = []
            for index in which:
                if len(starts) and stepping.draw(self.states, index) >= _GENERATED_SHARE:
                    listed.append(index)
                else:
                    steps = int(self.states["steps_played"][index])
                    start = self._supply.pick(
                        self.machine, steps, stepping.draw(self.states, index)
                    )
                    begin(np.array([index]), start, start)  # nothing has searched it for a route
            which = np.array(listed, np.int64)
        if len(which):
            begin(which, starts, self._guide.waypoints)

    def _starts_from(self, snapshot: Any) -> np.ndarray:
        starts = np.array([start_from(snapshot, self.machine)], START)
        course, memory = starts[0]["course"], starts[0]["console"]["ram"]
        if course["key"] and not self._swaps_courses:
            raise InputError(
                f"the snapshot is of {level_name(course, memory)!r}, but this environment has only "
                "the ROM's levels; make one with that level, or with snapshots=[FILE]"
            )
        place_distances(starts, self._spans)
        return starts

    def step(self, actions: np.ndarray, obs: np.ndarray) -> tuple[np.ndarray, ...]:
        count = len(actions)
        results = np.empty(count, np.float32), np.empty(count, bool), np.empty(count, bool)
        shared = self._boards, self._rules, self._view, self._guide.distances
        if count == 1:  # which need not compile the parallel kernel, or wake threads
            *outcome, _ = stepping.step_alone(
                self.states, *shared, self._buttons[actions[0]], obs[0]
            )
            for result, value in zip(results, outcome, strict=True):
                result[0] = value
        else:
            stepping.step_all(
                self.states, *shared, self._buttons[actions], _bytes_of(obs), *results
            )
        return results

    def step_alone(self, action: int) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        """`step` and `info` of the only game, in one call: small arrays cost as much as a step."""
        obs = np.empty(self.observation_space.shape, self.observation_space.dtype)
        shared = self._boards, self._rules, self._view, self._guide.distances
        reward, terminated, truncated, values = stepping.step_alone(
            self.states, *shared, self._buttons.item(action), obs
        )
        info = dict(zip(INFO, values, strict=True))
        for name in _FLAGS:
            info[name] = info[name] > 0
        info["status"] = _POWERS.item(info["status"])
        return obs, reward, terminated, truncated, info

    def info(self) -> dict[str, np.ndarray]:
        table = np.empty((len(INFO), len(self.states)), np.int64)
        stepping.fill_info(self.states, table)
        info = dict(zip(INFO, table, strict=True))
        flags = {name: info[name].astype(bool) for name in _FLAGS}
        return info | flags | {"status": _POWERS[info["status"]]}

    def seen_as(self, observation: str) -> Callable[[], np.ndarray]:
        """For a teacher: a way to get another `observation`, of those that are read from RAM."""
        view, space = view_of(MarioSettings.parse({"observation": observation}))

        def look() -> np.ndarray:
            obs = np.empty((len(self.states), *space.shape), space.dtype)
            stepping.observe_all(self.states, self.machine.boards, view, _bytes_of(obs))
            return obs

        return look

    def render(self, index: int) -> np.ndarray:
        return self.machine.picture(self.states[index]["console"])

    def snapshot(self, index: int) -> Snapshot:
        console, course = (self.states[index][name].copy() for name in ("console", "course"))
        return Snapshot(console, self.machine.cartridge.md5, course if course["key"] else None)

    def level(self, index: int) -> str:
        """The name of the one that a game is in."""
        return level_name(self.states[index]["course"], self.states[index]["console"]["ram"])

    def machine_of(self, index: int) -> Machine:
        """One that can play on from a game's console."""
        return machine_with(self.machine, self.states[index]["course"])


def _place_of(start: Record) -> str:
    return LEVELS[ram.level(start["console"]["ram"]) % len(LEVELS)]


def _bytes_of(obs: np.ndarray) -> np.ndarray:
    return obs.reshape(len(obs), -1).view(np.uint8)
