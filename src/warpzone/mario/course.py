"""A course is all of the level data in a cartridge, which another can take the place of.

The game reads it as data, so a board takes a new course between two frames with no recompiling.
"""

import copy
from dataclasses import replace

import numpy as np

from warpzone.jit.intrinsics import copy_bytes
from warpzone.jit.kernels import Record, kernel
from warpzone.mario import ram
from warpzone.mario.levels import LEVELS
from warpzone.nes.cartridge import PRG_START, Cartridge
from warpzone.nes.console import Machine
from warpzone.nes.state import CONSOLE

DATA_START, DATA_BYTES = 0x9CB4, 4648
CHECKPOINTS_START, CHECKPOINT_BYTES = 0x91BD, 16
_DATA = DATA_START - PRG_START
_CHECKPOINTS = CHECKPOINTS_START - PRG_START
_NAME_BYTES = 256

COURSE = np.dtype(
    [
        ("key", np.int64),  # 0 for the cartridge's own, and otherwise a hash of the level
        # Its part of the guide's distances
        ("first_distance", np.int64),
        ("end_distance", np.int64),
        ("name", np.uint8, _NAME_BYTES),  # in UTF-8, of the one level that is played in it
        ("checkpoints", np.uint8, CHECKPOINT_BYTES),
        ("data", np.uint8, DATA_BYTES),  # the tables of areas, and their objects and enemies
    ],
    align=True,
)
START = np.dtype([("console", CONSOLE), ("course", COURSE)], align=True)
"""Where an episode can begin."""


@kernel
def install(course: Record, board: Record) -> None:
    copy_bytes(course.data[:], board.prg[_DATA : _DATA + DATA_BYTES])
    copy_bytes(course.checkpoints[:], board.prg[_CHECKPOINTS : _CHECKPOINTS + CHECKPOINT_BYTES])


@kernel
def own_distances(course: Record, distances: np.ndarray) -> np.ndarray:
    return distances[course.first_distance : course.end_distance]


def course_of(cartridge: Cartridge) -> Record:
    course, prg = np.zeros(1, COURSE)[0], np.frombuffer(cartridge.prg, np.uint8)
    course["data"] = prg[_DATA:][:DATA_BYTES]
    course["checkpoints"] = prg[_CHECKPOINTS:][:CHECKPOINT_BYTES]
    return course


def set_name(course: Record, name: str) -> None:
    encoded = name.encode(errors="replace")[:_NAME_BYTES]
    course["name"] = np.frombuffer(encoded.ljust(_NAME_BYTES, b"\0"), np.uint8)


def level_name(course: Record, memory: np.ndarray) -> str:
    """Of the level that a console with this RAM is in."""
    if course["key"]:
        return course["name"].tobytes().rstrip(b"\0").decode(errors="replace")
    return LEVELS[ram.level(memory) % len(LEVELS)]


def start_of(console: Record, course: Record) -> Record:
    start = np.zeros(1, START)[0]
    start["console"], start["course"] = console, course
    return start


def machine_with(machine: Machine, course: Record) -> Machine:
    """A machine that plays `course`, on the same compiled code."""
    if not course["key"]:
        return machine
    other = copy.copy(machine)
    other.boards = machine.boards.copy()
    other.board = other.boards[0]
    install(course, other.board)
    other.cartridge = replace(machine.cartridge, prg=other.board["prg"].tobytes())
    return other
