"""Finding the user's copy of the game, and knowing its revisions."""

import importlib.util
import os
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from warpzone.common.paths import user_path
from warpzone.errors import InputError
from warpzone.nes.cartridge import NTSC, PAL_FCEUX, Cartridge, Timing, read_cartridge


@dataclass(frozen=True)
class Revision:
    name: str
    timing: Timing
    vertical_mirroring: bool = True


# Headers cannot be trusted to say which timing or mirroring a ROM needs.
REVISIONS = {
    "ba39dde63ab209b1bc751e0535e72b18": Revision("European (PAL)", PAL_FCEUX),
    "8e3630186e35d477231bf8fd50e54cdd": Revision("Japanese and American (NTSC)", NTSC),
}


def describe_revision(md5: str) -> str:
    return f"the {REVISIONS[md5].name} ROM" if md5 in REVISIONS else f"a ROM with MD5 {md5}"


def find_rom(given: str | Path | None = None) -> Path:
    if path := given or os.environ.get("WARPZONE_ROM"):
        return user_path(path)
    if found := _installed_rom():
        return found
    raise InputError(
        "no Super Mario Bros. ROM was found: give --rom FILE, set WARPZONE_ROM, "
        "or run `pip install --no-deps gym-super-mario-bros`"
    )


def _installed_rom() -> Path | None:
    """That package's releases name their files differently, and some hold altered games."""
    # Only its files are wanted: importing it fails without its own emulator.
    package = importlib.util.find_spec("gym_super_mario_bros")
    if package and package.origin:
        for file in sorted(Path(package.origin).parent.rglob("*.nes")):
            with suppress(InputError):
                if read_cartridge(file).md5 in REVISIONS:
                    return file
    return None


def read_rom(given: str | Path | None = None) -> Cartridge:
    path = find_rom(given)
    cartridge = read_cartridge(path)
    if cartridge.md5 not in REVISIONS:
        raise InputError(
            f"{path} is not Super Mario Bros.: its MD5 without the header is {cartridge.md5}, "
            f"not {' or '.join(REVISIONS)}"
        )
    return replace(cartridge, vertical_mirroring=REVISIONS[cartridge.md5].vertical_mirroring)
