"""What tests need from outside the repository. Each helper skips, with the reason, without it."""

import shutil
from pathlib import Path

import pytest

from warpzone.errors import InputError
from warpzone.mario.rom import find_rom, read_rom

EUROPEAN_MD5 = "ba39dde63ab209b1bc751e0535e72b18"
_DATA = Path(__file__).parents[2] / "shared" / "data"


def shared_file(name):
    if not (_DATA / name).exists():
        pytest.skip(f"{_DATA / name} is absent", allow_module_level=True)
    return _DATA / name


def rom_path():
    """The European ROM, which the movies and the expected values in tests are of."""
    try:
        md5 = read_rom().md5
    except InputError as error:
        pytest.skip(str(error), allow_module_level=True)
    if md5 != EUROPEAN_MD5:
        pytest.skip(f"{find_rom()} is not the European ROM", allow_module_level=True)
    return find_rom()


def program(name):
    # Debian keeps FCEUX in a folder that is often not on the path.
    path = shutil.which(name) or shutil.which(name, path="/usr/games")
    if path is None:
        pytest.skip(f"{name} is not installed", allow_module_level=True)
    return path
