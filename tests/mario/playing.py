"""Ways to bring a test to a place in the game: the 32-level movie, and writing to RAM."""

import functools
import itertools
from typing import NamedTuple

import gymnasium as gym

from tests.outside import rom_path, shared_file
from warpzone.mario import ram
from warpzone.mario.movies.fm2 import read_movie
from warpzone.mario.movies.replay import play_movie
from warpzone.mario.rom import read_rom
from warpzone.mario.snapshot import Snapshot
from warpzone.mario.starts import machine_for
from warpzone.nes.buttons import Button

MOVIE = "fceux/all-32-levels-pal.fm2"
RUN = Button.RIGHT | Button.B
Y_IN_SCREEN, Y_SPEED, AIRBORNE, NO_COLLISIONS, SAFE_TIMER = 0xCE, 0x9F, 0x1D, 0x716, 0x79E
_PLAYING = Button(0xFF) & ~(Button.START | Button.SELECT)
# An action set in which each action's number is its buttons.
_EVERY_ACTION = [[button.name for button in Button(bits) & _PLAYING] for bits in range(256)]


def make(**settings):
    return gym.make("warpzone/Mario-v0", **{"rom": rom_path()} | settings).unwrapped


def make_vec(num_envs, **settings):
    return gym.make_vec("warpzone/Mario-v0", num_envs, rom=rom_path(), **settings)


def machine():
    return machine_for(read_rom(rom_path()))


@functools.cache
def movie():
    return read_movie(shared_file(MOVIE))


def movie_snapshot(frame):
    console = next(itertools.islice(play_movie(machine(), movie()), frame, None))
    return Snapshot(console, machine().cartridge.md5)


class Step(NamedTuple):
    obs: object
    reward: float
    terminated: bool
    truncated: bool
    info: dict


class Player:
    """Plays one episode by buttons, keeps its steps, and checks that none is in a cut-scene."""

    def __init__(self, snapshot=None, **settings):
        self.env = make(actions=_EVERY_ACTION, **settings)
        self.console = self.env.simulation.states[0]["console"]
        self.ram = self.console["ram"]
        options = {"snapshot": snapshot} if snapshot else None
        obs, info = self.env.reset(seed=0, options=options)
        self.steps = [Step(obs, 0.0, False, False, info)]

    @property
    def last(self):
        return self.steps[-1]

    @property
    def info(self):
        return self.last.info

    @property
    def ended(self):
        return self.last.terminated or self.last.truncated

    @property
    def rewards(self):
        return [step.reward for step in self.steps[1:]]

    def press(self, buttons, steps=1):
        """Stops early at the end of the episode."""
        for _ in range(steps):
            if not self.ended:
                self.steps.append(Step(*self.env.step(int(buttons))))
                assert self.last.terminated or ram.in_control(self.ram)

    def press_until(self, buttons, key, value):
        while self.info[key] != value:
            assert not self.ended
            self.press(buttons)

    def follow_movie(self, until):
        while self.console["frame"] < until and not self.ended:
            self.press(movie().buttons[self.console["frame"]])

    def place(self, x, y):
        self.ram[ram.X_PAGE], self.ram[ram.X_IN_PAGE] = divmod(x, 256)
        self.ram[[ram.Y_SCREEN, Y_IN_SCREEN, Y_SPEED]] = 1, y, 0

    def glide(self, to_x, y, most_steps=1000):
        """Run right at one height, through walls and enemies."""
        for _ in range(most_steps):
            if self.info["x_pos"] < to_x:
                self.place(self.info["x_pos"], y)
                self.ram[[NO_COLLISIONS, AIRBORNE, SAFE_TIMER]] = 1, 0, 2
                self.press(RUN)
        self.ram[NO_COLLISIONS] = 0
