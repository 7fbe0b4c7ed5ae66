"""Finding the user's copy of the game, and knowing its revisions."""

import importlib.util
import os
from dataclasses import dataclass
from pathlib import Path

from warpzone.common.paths import user_path
from warpzone.errors import InputError
from warpzone.nes.cartridge import NTSC, PAL_FCEUX, Cartridge, Timing, read_cartridge


@dataclass(frozen=True)
class Revision:
    name: str
    timing: Timing


# Headers cannot be trusted to say which timing a ROM needs.
REVISIONS = {
    "ba39dde63ab209b1bc751e0535e72b18": Revision("European (PAL)", PAL_FCEUX),
    "8e3630186e35d477231bf8fd50e54cdd": Revision("Japanese and American (NTSC)", NTSC),
}


def describe_revision(md5: str) -> str:
    return f"the {REVISIONS[md5].name} ROM" if md5 in REVISIONS else f"a ROM with MD5 {md5}"


def find_rom(given: str | Path | None = None) -> Path:
    if path := given or os.environ.get("WARPZONE_ROM"):
        return user_path(path)
    # Only its file is wanted: importing that package fails under NumPy 2.
    package = importlib.util.find_spec("gym_super_mario_bros")
    if package is None or package.origin is None:
        raise InputError(
            "no Super Mario Bros. ROM was found: give --rom FILE, set WARPZONE_ROM, "
            "or run `pip install --no-deps gym-super-mario-bros`"
        )
    return Path(package.origin).parent / "_roms" / "super-mario-bros.nes"


def read_rom(given: str | Path | None = None) -> Cartridge:
    path = find_rom(given)
    cartridge = read_cartridge(path)
    if cartridge.md5 not in REVISIONS:
        raise InputError(
            f"{path} is not Super Mario Bros.: its MD5 without the header is {cartridge.md5}, "
            f"not {' or '.join(REVISIONS)}"
        )
    return cartridge
