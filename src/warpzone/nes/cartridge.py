"""Reading an iNES file, and the ways in which a console can be timed."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from warpzone.errors import InputError

PRG_START = 0x8000
NMI_VECTOR, RESET_VECTOR, BREAK_VECTOR = 0xFFFA, 0xFFFC, 0xFFFE
_HEADER_BYTES, _PRG_BANK_BYTES, _CHR_BANK_BYTES = 16, 0x4000, 0x2000
_MAX_FILE_BYTES = 1 << 20


@dataclass(frozen=True)
class Timing:
    name: str
    lines_per_frame: int
    ticks_per_dot: int
    """The length of a picture dot, where a CPU cycle lasts 48 ticks."""
    frames_per_second: float


NTSC = Timing("ntsc", lines_per_frame=262, ticks_per_dot=16, frames_per_second=60.0988)
PAL = Timing("pal", lines_per_frame=312, ticks_per_dot=15, frames_per_second=50.007)
# FCEUX plays a PAL movie this way, with NTSC's CPU clock, unless the ROM's file name says Europe.
PAL_FCEUX = Timing("pal-fceux", lines_per_frame=312, ticks_per_dot=16, frames_per_second=50.007)
TIMINGS = {timing.name: timing for timing in (NTSC, PAL, PAL_FCEUX)}


@dataclass(frozen=True)
class Cartridge:
    prg: bytes
    """The 32 KiB of code at $8000. A 16 KiB bank appears twice."""
    chr: bytes
    """The 8 KiB of tiles."""
    vertical_mirroring: bool
    md5: str
    """The checksum without the header, by which ROM lists and movies name a revision."""


def read_cartridge(path: Path) -> Cartridge:
    try:
        with path.open("rb") as file:
            data = file.read(_MAX_FILE_BYTES)
    except OSError as error:
        raise InputError(f"cannot read the ROM {path}: {error.strerror}") from None
    return parse_cartridge(data, str(path))


def parse_cartridge(data: bytes, name: str) -> Cartridge:
    if len(data) < _HEADER_BYTES or not data.startswith(b"NES\x1a"):
        hint = "; unzip it first" if data.startswith(b"PK") else ""
        raise InputError(f"{name} is not an NES ROM: it has no iNES header{hint}")
    prg_banks, chr_banks, flags, more_flags = data[4:8]
    # Old tools wrote their name over bytes 7 to 15, which spoils the mapper's upper half.
    mapper = flags >> 4 | (0 if data[12:16].strip(b"\0") else more_flags & 0xF0)
    if mapper != 0 or prg_banks not in (1, 2) or chr_banks != 1:
        raise InputError(
            f"{name} needs mapper {mapper} with {prg_banks} code and {chr_banks} tile banks; "
            "only mapper 0 with 1 or 2 code banks and 1 tile bank is supported"
        )
    prg_bytes = prg_banks * _PRG_BANK_BYTES
    size = prg_bytes + _CHR_BANK_BYTES
    body = data[_HEADER_BYTES:][:size]
    if len(body) < size:
        raise InputError(f"{name} is cut short: it has {len(body):,} of {size:,} bytes")
    return Cartridge(
        prg=body[:prg_bytes] * (2 // prg_banks),
        chr=body[prg_bytes:],
        vertical_mirroring=bool(flags & 1),
        md5=hashlib.md5(body, usedforsecurity=False).hexdigest(),
    )
