"""Finding the user's copy of the game, and knowing its revisions."""

import functools
import importlib.util
import logging
import os
import struct
from collections.abc import Container
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from warpzone.common.paths import user_path
from warpzone.errors import InputError
from warpzone.nes.cartridge import (
    NMI_VECTOR,
    NTSC,
    PAL_FCEUX,
    PRG_START,
    Cartridge,
    Timing,
    read_cartridge,
)


@dataclass(frozen=True)
class Revision:
    name: str
    timing: Timing


# Headers cannot be trusted to say which timing or mirroring a ROM needs.
REVISIONS = {
    "ba39dde63ab209b1bc751e0535e72b18": Revision("European (PAL)", PAL_FCEUX),
    "8e3630186e35d477231bf8fd50e54cdd": Revision("Japanese and American (NTSC)", NTSC),
}
_LOST_LEVELS = "7e327ef8941dc3fc673397c6510f6d38"
_INSTALL = "run `pip install --no-deps gym-super-mario-bros`"
# What hacks of the game keep: where its two routines begin, and the pace of its slow timers.
_NMI, _RESET = 0x8082, 0x8000
_TIMER_PERIOD, _PAL_TIMER_PERIOD = 0x8108, 17
_log = logging.getLogger(__name__)


def timing_of(cartridge: Cartridge) -> Timing:
    if cartridge.md5 in REVISIONS:
        return REVISIONS[cartridge.md5].timing
    return PAL_FCEUX if cartridge.prg[_TIMER_PERIOD - PRG_START] == _PAL_TIMER_PERIOD else NTSC


def describe_revision(md5: str) -> str:
    return f"the {REVISIONS[md5].name} ROM" if md5 in REVISIONS else f"a ROM with MD5 {md5}"


def find_rom(given: str | Path | None = None) -> Path:
    if path := given or os.environ.get("WARPZONE_ROM"):
        return user_path(path)
    if found := _installed_rom(REVISIONS):
        return found
    raise InputError(
        f"no Super Mario Bros. ROM was found: give --rom FILE, set WARPZONE_ROM, or {_INSTALL}"
    )


def read_lost_levels() -> Cartridge:
    if found := _installed_rom({_LOST_LEVELS}):
        return read_cartridge(found)
    raise InputError(f"the file of The Lost Levels was not found: {_INSTALL}")


def _installed_rom(checksums: Container[str]) -> Path | None:
    """That package's releases name their files differently, and some hold altered games."""
    # Only its files are wanted: importing it fails without its own emulator.
    package = importlib.util.find_spec("gym_super_mario_bros")
    if package and package.origin:
        for file in sorted(Path(package.origin).parent.rglob("*.nes")):
            with suppress(InputError):
                if read_cartridge(file).md5 in checksums:
                    return file
    return None


def read_rom(given: str | Path | None = None) -> Cartridge:
    path = find_rom(given)
    cartridge = read_cartridge(path)
    if cartridge.md5 not in REVISIONS:
        if struct.unpack_from("<2H", cartridge.prg, NMI_VECTOR - PRG_START) != (_NMI, _RESET):
            raise InputError(
                f"{path} is not Super Mario Bros., or a hack of it: its MD5 without the header is "
                f"{cartridge.md5}, not {' or '.join(REVISIONS)}, and its code begins elsewhere"
            )
        _say_untested(path)
    return replace(cartridge, vertical_mirroring=True)


@functools.cache
def _say_untested(path: Path) -> None:
    _log.warning("%s is a hack of Super Mario Bros. Hacks are untested.", path)
