"""An encoded level where the cartridge keeps its own, as a course or as an IPS patch."""

import hashlib

import numpy as np

from warpzone.jit.kernels import Record
from warpzone.mario.course import (
    CHECKPOINT_BYTES,
    CHECKPOINTS_START,
    COURSE,
    DATA_START,
    set_name,
)
from warpzone.mario.courses.encoding import Encoded, walk_to_a_pipe
from warpzone.nes.cartridge import PRG_START

_WORLDS, _AREAS, _AREA_TYPES, _POINTERS = 8, 36, 4, 34
_TABLE_BYTES = _WORLDS + _AREAS + 2 * (_AREA_TYPES + 2 * _POINTERS)
_INES_HEADER_BYTES = 16


def level_data(level: Encoded) -> bytes:
    """The game's tables and streams, with this level in every place. It has no checkpoint."""
    # Pipes have plants in every area but the game's first, so a walk takes that place.
    areas = walk_to_a_pipe() if level.has_plants else level, level
    first, other = (area.area_type << 5 | index for index, area in enumerate(areas))
    tables, streams = bytes(_WORLDS) + bytes([first] + [other] * (_AREAS - 1)), b""
    for pair in ([area.enemies for area in areas], [area.objects for area in areas]):
        addresses = []
        for stream in pair:
            addresses.append(DATA_START + _TABLE_BYTES + len(streams))
            streams += stream
        low, high = bytes(a & 0xFF for a in addresses), bytes(a >> 8 for a in addresses)
        tables += bytes(_AREA_TYPES) + low.ljust(_POINTERS, b"\0") + high.ljust(_POINTERS, b"\0")
    return tables + streams


def as_course(level: Encoded, name: str) -> Record:
    return course_with(level_data(level), name)


def course_with(data: bytes, name: str) -> Record:
    course = np.zeros(1, COURSE)[0]
    course["data"][: len(data)] = np.frombuffer(data, np.uint8)
    return named(course, name)


def is_drawn(course: Record) -> bool:
    """Whether it was made here: a ROM's worlds do not all begin with the same area."""
    return not course["data"][:_WORLDS].any()


def named(course: Record, name: str) -> Record:
    """Marks it as not the cartridge's own."""
    set_name(course, name)
    contents = b"".join(course[field].tobytes() for field in ("name", "checkpoints", "data"))
    course["key"] = int.from_bytes(hashlib.sha256(contents).digest()[:7]) + 1
    return course


def as_ips(level: Encoded) -> bytes:
    """For a ROM with its iNES header."""
    changes = {CHECKPOINTS_START: bytes(CHECKPOINT_BYTES), DATA_START: level_data(level)}
    records = [
        (address - PRG_START + _INES_HEADER_BYTES).to_bytes(3) + len(data).to_bytes(2) + data
        for address, data in changes.items()
    ]
    return b"".join([b"PATCH", *records, b"EOF"])
