"""Movies that FCEUX and our console must play alike. Run this module to record FCEUX's hashes."""

import hashlib
import json
import random
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tests.mario import playing
from tests.mario.fceux import play_in_fceux
from tests.outside import EUROPEAN_MD5
from warpzone.mario import ram
from warpzone.mario.movies.fm2 import POWER_CYCLE, SOFT_RESET, Movie
from warpzone.mario.movies.replay import play_movie
from warpzone.mario.starts import machine_for
from warpzone.nes.buttons import Button
from warpzone.nes.cartridge import TIMINGS

HASHES = Path(__file__).with_name("fceux_hashes.json")
FRAMES_A_HASH, FRAMES_A_PICTURE = 1000, 50
_TITLE_FRAMES = 50
_BEGIN = [0] * _TITLE_FRAMES + [Button.START] + [0] * 200


class Scenario(NamedTuple):
    movie: Movie
    timing: str
    writes: dict
    """By frame, the values that are written to RAM after it, by address."""
    pictures: range = range(0)
    """The frames after which the screen is compared."""


def _at_random(frames, rng):
    # Python promises the same numbers from random() in every version. NumPy does not.
    held = [
        int(rng.random() * 256) & ~int(Button.START) | Button.RIGHT * (rng.random() < 0.7)
        for _ in range(frames // 10)
    ]
    return np.repeat(held, 10).tolist()


def _movie(buttons, commands):
    return Movie(EUROPEAN_MD5, True, np.array(buttons, np.uint8), commands)


def events(timing):
    """Pauses, a time-out, deaths, game over, a reset, a power cycle and random play."""
    rng, pause = random.Random(0), ([Button.START] + [Button.A] * 60) * 2
    lost_game = _BEGIN + pause + [0] * 700 + [playing.RUN] * 1400
    second, third = _BEGIN + _at_random(1000, rng), _BEGIN + _at_random(500, rng)
    commands = {len(lost_game): SOFT_RESET, len(lost_game + second): POWER_CYCLE}
    cut_the_clock = {400: {ram.TIME_DIGITS: 0, ram.TIME_DIGITS + 1: 0}}  # by 8,000 frames
    return Scenario(_movie(lost_game + second + third, commands), timing, cut_the_clock)


def tour():
    """Random play in overworld, underground, castle, water, treetops and night."""
    rng, buttons, commands, writes = random.Random(0), [], {}, {}
    for world, area in [(0, 0), (3, 2), (0, 4), (1, 2), (0, 3), (2, 0)]:
        commands[len(buttons)] = POWER_CYCLE
        writes[len(buttons) + _TITLE_FRAMES] = {ram.WORLD: world, ram.AREA_IN_WORLD: area}
        buttons += _BEGIN + _at_random(700, rng)
    pictures = range(FRAMES_A_PICTURE, len(buttons), FRAMES_A_PICTURE)
    return Scenario(_movie(buttons, commands), "pal-fceux", writes, pictures)


SCENARIOS = {
    "events": lambda: events("pal-fceux"),
    "events-pal": lambda: events("pal"),
    "tour": tour,
    "32-levels": lambda: Scenario(playing.movie(), "pal-fceux", {}, range(100, 56_400, 100)),
}


def in_fceux(scenario, folder):
    """RAM at power-on and after each frame, and the pictures."""
    movie, timing, writes, pictures = scenario
    memory, screens = play_in_fceux(folder, movie, timing, pictures, writes)
    # The palette has six bits a channel. FCEUX fills the other two, and we leave them at 0.
    return memory, screens & 0xFC


def in_ours(scenario, make_machine=machine_for):
    machine = make_machine(playing.machine().cartridge, TIMINGS[scenario.timing])
    memory, pictures = [], []
    for frame, console in enumerate(play_movie(machine, scenario.movie)):
        for address, value in scenario.writes.get(frame, {}).items():
            console["ram"][address] = value
        memory.append(console["ram"].copy())
        if frame in scenario.pictures:
            pictures.append(machine.picture(console))
    return np.array(memory), np.array(pictures, np.uint8).reshape(-1, 240, 256, 3)


def hashes_of(memory, pictures):
    """Of each stretch, so that a difference says roughly where it begins."""

    def hashes(rows, each):
        stretches = (rows[first : first + each].tobytes() for first in range(0, len(rows), each))
        return [hashlib.sha256(stretch).hexdigest()[:16] for stretch in stretches]

    return {"ram": hashes(memory, FRAMES_A_HASH), "pictures": hashes(pictures, 20)}


def recorded_hashes(name):
    return json.loads(HASHES.read_text())[name]


if __name__ == "__main__":
    recorded = {}
    for name, make in SCENARIOS.items():
        with tempfile.TemporaryDirectory() as folder:
            recorded[name] = hashes_of(*in_fceux(make(), Path(folder)))
    HASHES.write_text(json.dumps(recorded, indent=1) + "\n")
