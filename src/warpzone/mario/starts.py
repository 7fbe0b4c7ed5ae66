"""Consoles at the start of each level, made by playing the title screen."""

import functools

from warpzone.jit.kernels import Record
from warpzone.mario import ram
from warpzone.mario.levels import LEVELS
from warpzone.mario.rom import REVISIONS
from warpzone.nes.buttons import Button
from warpzone.nes.cartridge import Cartridge, Timing
from warpzone.nes.console import Machine

# Their second level opens with a walk to a pipe, which the game counts as an area of its own.
_WORLDS_WITH_A_WALK = (1, 2, 4, 7)


@functools.cache
def machine_for(cartridge: Cartridge, timing: Timing | None = None) -> Machine:
    return Machine(cartridge, timing or REVISIONS[cartridge.md5].timing)


@functools.cache
def level_start(machine: Machine, level: str) -> Record:
    """The first frame on which small Mario answers to the buttons. Callers must copy it."""
    console = machine.power_on()
    memory = console["ram"]
    while not (memory[ram.MODE] == ram.TITLE and memory[ram.MODE_TASK] == ram.RUNNING):
        machine.run_frame(console)
    world, stage = divmod(LEVELS.index(level), 4)
    memory[ram.WORLD], memory[ram.STAGE] = world, stage
    memory[ram.AREA_IN_WORLD] = stage + (stage > 0 and world + 1 in _WORLDS_WITH_A_WALK)
    machine.run_frame(console, Button.START)
    while not ram.in_control(memory):
        machine.run_frame(console)
    return console
