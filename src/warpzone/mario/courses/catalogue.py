"""Turns a level's name into its start."""

import functools

from warpzone.errors import InputError
from warpzone.jit.kernels import Record
from warpzone.mario.course import DATA_START, course_of
from warpzone.mario.courses.files import encode_file
from warpzone.mario.courses.generator import Difficulty, generate
from warpzone.mario.courses.patch import as_course, named
from warpzone.mario.levels import LEVELS, LOST, generated_number, title_of
from warpzone.mario.rom import read_lost_levels
from warpzone.mario.starts import start_in
from warpzone.nes.cartridge import PRG_START, Cartridge
from warpzone.nes.console import Machine

_LOADERS_TABLE = 0x9C17  # the operand with which the game's loader finds its first table


def start_named(machine: Machine, name: str, difficulty: Difficulty) -> Record:
    """`name` is one level, as `parse_levels` gives it."""
    if name in LEVELS:
        return start_in(machine, course_of(machine.cartridge), name)
    _check_layout(machine.cartridge, name)
    if name in LOST:
        return start_in(machine, named(_lost_course().copy(), name), name.removeprefix("lost-"))
    number = generated_number(name)
    encoded = encode_file(name) if number is None else generate(number, difficulty)[1]
    return start_in(machine, as_course(encoded, title_of(name)), "1-1")


@functools.cache
def _lost_course() -> Record:
    return course_of(read_lost_levels())


def _check_layout(cartridge: Cartridge, name: str) -> None:
    if not cartridge.prg.startswith(DATA_START.to_bytes(2, "little"), _LOADERS_TABLE - PRG_START):
        raise InputError(f"this hack has moved the game's levels, so it cannot play {name}")
