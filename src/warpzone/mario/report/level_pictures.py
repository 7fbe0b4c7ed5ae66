"""Pictures of whole levels, from the user's ROM.

Mario is carried along above the screen, where nothing touches him, and the frames are joined.
"""

from collections.abc import Iterable

import numpy as np

from warpzone.errors import InputError
from warpzone.jit.kernels import Record
from warpzone.mario import ram
from warpzone.mario.course import machine_with
from warpzone.nes.buttons import Button
from warpzone.nes.cartridge import PRG_START
from warpzone.nes.console import Machine
from warpzone.nes.state import WIDTH

STATUS_BAR = 32
"""Lines at the top of the screen that pictures leave out."""

_OBJECTS, _NEXT_OBJECT, _NO_MORE_OBJECTS = 0x00E7, 0x072C, 0xFD
_SCROLL_LOCK = 0x0723
_HELD_AT_ZERO = [ram.Y_SCREEN, ram.Y_IN_SCREEN, ram.Y_SPEED, ram.MAZE_CHECK_IS_DUE, _SCROLL_LOCK]
_RUNNING_SPEED = 0x28
_STRIP = 128
_MOST_FRAMES = 8000


def level_pictures(machine: Machine, start: Record, areas: Iterable[int]) -> dict[int, np.ndarray]:
    """The area in which the level starts, and then the others, as uint8 [208, width, 3]."""
    machine, console = machine_with(machine, start["course"]), start["console"]
    first = int(ram.area(console["ram"]))
    pictures = {first: _fly_over(machine, console.copy())}
    for area in sorted(set(areas) - {first}):
        pictures[area] = _fly_over(machine, _moved_to(machine, console.copy(), area))
    return pictures


def _moved_to(machine: Machine, console: Record, area: int) -> Record:
    memory = console["ram"]
    memory[ram.PIPE_AREA], memory[ram.MODE_TASK] = area % ram.AREAS, 0
    for _ in range(_MOST_FRAMES):
        machine.run_frame(console)
        if ram.in_control(memory):
            break
    return console


def _fly_over(machine: Machine, console: Record) -> np.ndarray:
    memory = console["ram"]
    strips: list[np.ndarray] = []
    width, end = 0, None
    for _ in range(_MOST_FRAMES):
        memory[ram.PLAYER_STATE], memory[ram.X_SPEED] = ram.CONTROLLED, _RUNNING_SPEED
        memory[_HELD_AT_ZERO] = 0
        machine.run_frame(console, Button.RIGHT)
        left = _left_edge(console)
        # Strips come from the right of the screen, before enemies have walked far.
        if left + WIDTH - width >= _STRIP and _is_mario_hidden(console):
            strips.append(machine.picture(console)[STATUS_BAR:, width - left :])
            width = left + WIDTH
        if end is None and _has_loaded_everything(machine, memory):
            end = left + WIDTH + _STRIP
        if end is not None and width >= end:
            break
    if not strips:
        raise InputError("a level cannot be drawn")
    return np.concatenate(strips, axis=1)


def _is_mario_hidden(console: Record) -> bool:
    """His eight sprites follow sprite 0, and take a frame to catch up with RAM."""
    return bool((console["oam"][4:36:4] >= 0xF0).all())


def _left_edge(console: Record) -> int:
    """Of the last picture. RAM is a frame ahead, and the scroll wraps after two screens."""
    ahead = int(ram.screen_left(console["ram"]))
    return ahead - (ahead - int(console["lines"][-1])) % (2 * WIDTH)


def _has_loaded_everything(machine: Machine, memory: np.ndarray) -> bool:
    objects = int.from_bytes(memory[_OBJECTS : _OBJECTS + 2].tobytes(), "little")
    address = objects + int(memory[_NEXT_OBJECT])
    return machine.cartridge.prg[address % PRG_START] == _NO_MORE_OBJECTS
