"""A game of Mario from power-on, as a movie that FCEUX plays."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from warpzone.common.storage import check_new
from warpzone.demos.episode import Episode
from warpzone.demos.store import load_demonstrations
from warpzone.errors import InputError
from warpzone.mario import ram
from warpzone.mario.env import MarioEnv
from warpzone.mario.movies.fm2 import Movie, write_movie
from warpzone.mario.movies.replay import play_movie
from warpzone.mario.rules import BUTTON_LOG_FRAMES
from warpzone.mario.settings import MARIO
from warpzone.mario.starts import level_start
from warpzone.nes.buttons import Button
from warpzone.nes.cartridge import NTSC
from warpzone.nes.console import Machine

_FRAMES_AFTER_A_CLEAR, _FRAMES_AFTER_A_LOSS = 1200, 150


def export_movie(demos: Path, out: Path, number: int | None, rom: Path | None = None) -> int:
    """Write episode `number`, from 1, or else the one with the most reward. Returns its number."""
    if out.suffix.lower() != ".fm2":
        raise InputError(f"cannot write {out}: the name of a movie must end in .fm2")
    check_new(out)
    episodes = dict(enumerate(load_demonstrations(demos).episodes, 1))
    if number is None:
        number = max(episodes, key=lambda key: episodes[key].rewards.sum())
    if number not in episodes:
        raise InputError(f"{demos} has episodes 1 to {len(episodes):,}, and no episode {number}")
    try:
        movie = episode_to_movie(episodes[number], rom)
    except InputError as error:
        raise InputError(f"cannot export episode {number} of {demos}: {error}") from None
    write_movie(out, movie)
    return number


def episode_to_movie(episode: Episode, rom: str | Path | None = None) -> Movie:
    """`rom` takes the place of the file that the episode names."""
    if episode.environment.id != MARIO:
        raise InputError(f"only Mario has movies, and this is {episode.environment.id}")
    if episode.seed is None:
        raise InputError("an episode without a seed cannot be played again, so it makes no movie")
    settings = {**episode.environment.settings, **({"rom": rom} if rom else {})}
    movie, rewards = play_into_movie(settings, episode.seed, episode.actions)
    if not np.array_equal(rewards, episode.rewards):
        raise InputError("the episode's seed and actions do not lead to its rewards on this ROM")
    return movie


def play_into_movie(
    settings: Mapping[str, Any], seed: int, actions: Iterable[int]
) -> tuple[Movie, list[float]]:
    """The game that `settings` give after `reset(seed=seed)`, and its rewards."""
    env = MarioEnv(**{**settings, "observation": "ram"})
    machine, game = env.simulation.machine, env.simulation.states[0]
    console, buttons, rewards = game["console"], _title_screen(machine), []

    def copy_log() -> None:
        # The log has what reached the console: sticky buttons, idle frames and cut-scenes too.
        frames = np.arange(len(buttons), console["frame"])
        buttons.extend(game["button_log"][frames % BUTTON_LOG_FRAMES].tolist())

    def movie() -> Movie:
        return Movie(machine.cartridge.md5, machine.timing != NTSC, np.array(buttons, np.uint8))

    _, info = env.reset(seed=seed)
    if game["course"]["key"]:
        raise InputError(f"{env.simulation.level(0)} is not in the ROM, so it makes no movie")
    copy_log()
    for action in actions:
        _, reward, terminated, truncated, info = env.step(action)
        rewards.append(reward)
        copy_log()
        if terminated or truncated:
            break
    *_, from_power_on = play_movie(machine, movie())
    if not np.array_equal(from_power_on["ram"], console["ram"]):
        raise InputError("the episode does not start from power-on; record it with --full-game")
    buttons += [0] * (_FRAMES_AFTER_A_CLEAR if info["flag_get"] else _FRAMES_AFTER_A_LOSS)
    return movie(), rewards


def _title_screen(machine: Machine) -> list[int]:
    """The buttons from power-on to the start of 1-1."""
    console = machine.power_on()
    memory = console["ram"]
    while not (memory[ram.MODE] == ram.TITLE and memory[ram.MODE_TASK] == ram.RUNNING):
        machine.run_frame(console)
    buttons = [0] * int(level_start(machine, "1-1")["frame"])
    buttons[console["frame"]] = int(Button.START)
    return buttons
