"""An FCEUX movie as demonstrations: one episode for each life or level.

The game follows the movie's own buttons on every frame, so it never loses sync. Each step is then
labelled with the action that is nearest to those buttons.
"""

import logging
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from gymnasium.spaces import Discrete

from warpzone.demos.environment import Environment
from warpzone.demos.episode import Episode
from warpzone.demos.recorder import Recorder
from warpzone.errors import InputError
from warpzone.jit.kernels import Record
from warpzone.mario import ram
from warpzone.mario.actions import action_buttons
from warpzone.mario.env import MarioEnv
from warpzone.mario.levels import LEVELS
from warpzone.mario.movies.fm2 import Movie, read_movie
from warpzone.mario.movies.replay import machine_for_movie, play_movie
from warpzone.mario.observations import observe, view_of
from warpzone.mario.settings import MARIO, MarioSettings
from warpzone.mario.snapshot import Snapshot
from warpzone.nes.buttons import Button
from warpzone.nes.console import Machine

_PAUSED = 0x776  # in its lowest bit
_COASTING_FRAMES = 600
# Observations measure motion against these, which the environment renews on each of its steps.
_STEP_AGO = ("last_screen_left", "last_sprites")
# What it costs to get each button wrong for a frame. A missed jump does the most harm.
_COSTS = {Button.RIGHT: 3, Button.LEFT: 3, Button.DOWN: 2, Button.UP: 1, Button.A: 4, Button.B: 1}
_PLAYING_BUTTONS = sum(_COSTS)

_log = logging.getLogger(__name__)


class _Moment(NamedTuple):
    resets: int
    console: Record
    buttons: int
    """For the frame that comes next."""


def movie_to_episodes(
    path: Path, settings: Mapping[str, Any], rom: Path | None = None, timing: str | None = None
) -> list[Episode]:
    """`settings` say what an observation, an action and a reward are."""
    MarioSettings.parse(settings)
    movie = read_movie(path)
    machine = machine_for_movie(path, movie, rom, timing)
    cutter = _Cutter(machine, settings, rom)
    episodes: list[Episode] = []
    for _, moments in groupby(_moments(machine, _coasting(machine, movie)), lambda m: m.resets):
        episodes += cutter.episodes(moments)
    if not episodes:
        raise InputError(f"{path} never reaches a level")
    cutter.losses.report(path)
    return episodes


def _coasting(machine: Machine, movie: Movie) -> Movie:
    """A speedrun stops at its last press. If Mario then flies on to the goal, that belongs too."""
    *_, console = play_movie(machine, movie)
    for frames in range(1, _COASTING_FRAMES):
        if not ram.in_control(console["ram"]):
            break
        machine.run_frame(console)
        if ram.has_cleared(console["ram"]):
            return replace(movie, buttons=np.pad(movie.buttons, (0, frames)))
    return movie


def _moments(machine: Machine, movie: Movie) -> Iterator[_Moment]:
    """Those at which the player has control."""
    resets, is_resetting = 0, False
    frames = zip(movie.buttons.tolist(), play_movie(machine, movie), strict=False)
    for frame, (buttons, console) in enumerate(frames):
        memory = console["ram"]
        if frame in movie.commands:
            resets, is_resetting = resets + 1, True
        elif memory[ram.MODE] == ram.TITLE:  # until then, RAM still holds the old game
            is_resetting = False
        if not is_resetting and ram.in_control(memory) and not memory[_PAUSED] & 1:
            yield _Moment(resets, console, buttons & _PLAYING_BUTTONS)


class _Cutter:
    """Has the environment judge each frame, so that rewards and endings are its own."""

    def __init__(self, machine: Machine, settings: Mapping[str, Any], rom: Path | None) -> None:
        parsed = MarioSettings.parse(settings)
        self._given, self._settings, self._machine = settings, parsed, machine
        self._env = MarioEnv(
            actions=[_name(buttons) for buttons in range(256)],
            observation="ram",
            frame_skip=1,
            reward=parsed.reward.model_copy(update={"step": 0}),
            rom=rom,
        )
        self._env.simulation.machine = machine  # the movie's timing may not be the ROM's
        self._game = self._env.simulation.states[0]
        self._view, space = view_of(parsed)
        self._choices = action_buttons(parsed.actions)
        self._spaces = space, Discrete(len(self._choices))
        wrong = np.arange(256)[:, None] ^ self._choices
        self._costs = np.sum([cost * (wrong & int(b) > 0) for b, cost in _COSTS.items()], axis=0)
        self.losses = _Losses(self._choices, parsed.frame_skip)

    def episodes(self, moments: Iterator[_Moment]) -> list[Episode]:
        return [self._episode(first, moments) for first in moments]

    def _episode(self, moment: _Moment, later: Iterator[_Moment]) -> Episode:
        """Takes moments until the life or the level ends, or there are no more."""
        snapshot = Snapshot(moment.console, self._machine.cartridge.md5)
        self._env.reset(options={"snapshot": snapshot})
        recorder = Recorder(self._environment(), "imported", None, self._observe(0, afresh=True))
        held: list[int] = []
        reward = 0.0
        while True:
            frame = int(moment.console["frame"])
            _, earned, terminated, _, info = self._env.step(moment.buttons)
            if not held:
                step_ago = {name: self._game[name].copy() for name in _STEP_AGO}
            held.append(moment.buttons)
            reward += earned
            met_cut_scene = self._game["console"]["frame"] > frame + 1
            following = None if terminated else next(later, None)
            if following:
                # The movie may have pressed other buttons in a cut-scene, or paused.
                self._game["console"] = following.console
            if len(held) == self._settings.frame_skip or met_cut_scene or not following:
                action = int(self._costs[held].sum(axis=0).argmin())
                self.losses.add(held)
                for name, value in step_ago.items():
                    self._game[name] = value
                obs = self._observe(self._choices[action], afresh=False)
                recorder.add(action, reward + self._settings.reward.step, obs)
                held, reward = [], 0.0
            if not following:
                return recorder.finish(terminated, not terminated, info)
            moment = following

    def _environment(self) -> Environment:
        level = ram.level(self._game["console"]["ram"])
        # Glitches lead to levels that have no name.
        where = {"levels": [LEVELS[level]]} if level < len(LEVELS) else {}
        return Environment(MARIO, {**self._given, **where}, *self._spaces)

    def _observe(self, buttons: int, afresh: bool) -> np.ndarray:
        obs = np.empty(self._spaces[0].shape, self._spaces[0].dtype)
        out = obs.reshape(-1).view(np.uint8)
        observe(self._game, self._machine.board, self._view[0], buttons, afresh, out)
        return obs


class _Losses:
    """Counts where the movie's buttons do not fit the action set or the frame skip."""

    def __init__(self, choices: Sequence[int], frame_skip: int) -> None:
        self._choices, self._frame_skip = choices, frame_skip
        self._frames: Counter[int] = Counter()
        self._steps = self._mixed_steps = 0

    def add(self, held: Sequence[int]) -> None:
        self._frames.update(held)
        self._steps += 1
        self._mixed_steps += len(set(held)) > 1

    def report(self, path: Path) -> None:
        lacking = {b: count for b, count in self._frames.most_common() if b not in self._choices}
        if not (lacking or self._mixed_steps):
            _log.info("Every button of %s fits the action set and the frame skip.", path)
            return
        lines = [f"Some buttons of {path} are lost. Those steps get the nearest action."]
        if lacking:
            names = ", ".join(f"{_name(buttons)} ({count:,})" for buttons, count in lacking.items())
            share = _share(sum(lacking.values()), self._frames.total())
            lines.append(f"{share} frames have buttons that the action set lacks: {names}.")
        if self._mixed_steps:
            share = _share(self._mixed_steps, self._steps)
            lines.append(f"{share} steps change buttons within a frame skip of {self._frame_skip}.")
        used = ",".join(map(_name, sorted(self._frames)))
        lines.append(f'To lose nothing: --set frame_skip=1 --set "actions=[{used}]"')
        _log.warning("%s", "\n  ".join(lines))


def _name(buttons: int) -> str:
    names = (str(button.name) for button in _COSTS if buttons & button)
    return "+".join(name if len(name) == 1 else name.lower() for name in names) or "NOOP"


def _share(part: int, whole: int) -> str:
    return f"{part:,} of {whole:,} ({part / whole:.1%})"
