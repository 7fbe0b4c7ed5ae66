"""Consoles at the start of each level, made by playing the title screen."""

import functools

import numpy as np

from warpzone.errors import InputError
from warpzone.jit.kernels import Record, kernel
from warpzone.mario import ram
from warpzone.mario.course import machine_with, start_of
from warpzone.mario.levels import LEVELS
from warpzone.mario.rom import timing_of
from warpzone.nes.buttons import Button
from warpzone.nes.cartridge import PRG_START, Cartridge, Timing
from warpzone.nes.console import Machine, run_frame

_MOST_FRAMES = 3000
_WORLDS, _AREAS = 0x9CB4, 0x9CBC
_FIRST_OF_TYPE, _OBJECTS_LOW, _OBJECTS_HIGH = 0x9D28, 0x9D2C, 0x9D4E
_FIRST_WALKING_ENTRY = 6


@functools.cache
def machine_for(cartridge: Cartridge, timing: Timing | None = None) -> Machine:
    return Machine(cartridge, timing or timing_of(cartridge))


@functools.cache
def level_start(machine: Machine, level: str) -> Record:
    """The first frame on which small Mario answers to the buttons. Callers must copy it."""
    return _play_to(machine, level)


def start_in(machine: Machine, course: Record, level: str) -> Record:
    """A `START` of one of the 32 places that a course has for levels."""
    find = _play_to if course["key"] else level_start
    return start_of(find(machine_with(machine, course), level), course)


def _play_to(machine: Machine, level: str) -> Record:
    console = machine.power_on()
    memory = console["ram"]
    has_title = _wait(console, machine.board, True)
    world, stage = divmod(LEVELS.index(level), 4)
    memory[ram.WORLD], memory[ram.STAGE] = world, stage
    # A second level may open with a walk to a pipe, which the game counts as an area of its own.
    memory[ram.AREA_IN_WORLD] = stage + (stage > 0 and _is_a_walk(machine.cartridge, world, 1))
    machine.run_frame(console, Button.START)
    if not (has_title and _wait(console, machine.board, False)):
        raise InputError(f"this ROM does not start {level} as Super Mario Bros. does")
    return console


def _is_a_walk(cartridge: Cartridge, world: int, number: int) -> bool:
    def byte(address: int) -> int:
        return cartridge.prg[address % PRG_START]

    area = byte(_AREAS + byte(_WORLDS + world) + number)
    index = byte(_FIRST_OF_TYPE + (area >> 5 & 3)) + (area & 31)
    header = byte(byte(_OBJECTS_HIGH + index) << 8 | byte(_OBJECTS_LOW + index))
    return header >> 3 & 7 >= _FIRST_WALKING_ENTRY


@kernel
def _wait(console: Record, board: Record, for_title: bool) -> bool:
    """For the title screen, or else for control. Says whether it came."""
    memory = console.ram
    for _ in range(_MOST_FRAMES):
        has_title = memory[ram.MODE] == ram.TITLE and memory[ram.MODE_TASK] == ram.RUNNING
        if has_title if for_title else ram.in_control(memory):
            return True
        run_frame(console, board, np.int64(0))
    return False
