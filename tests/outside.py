"""What tests need from outside the repository. Each helper skips, with the reason, without it.

docs/testing.md says where it all comes from.
"""

import os
import shutil
from pathlib import Path

import pytest

from warpzone.errors import InputError
from warpzone.mario.rom import find_rom, read_rom

EUROPEAN_MD5 = "ba39dde63ab209b1bc751e0535e72b18"
_DATA = Path(os.environ.get("WARPZONE_TEST_DATA", Path(__file__).parents[2] / "shared/data"))
_DATA = _DATA.resolve()  # since tests change the current folder
# Debian keeps FCEUX in a folder that is often not on the path.
_PROGRAMS = os.environ.get("WARPZONE_TEST_PROGRAMS", f"{os.environ['PATH']}{os.pathsep}/usr/games")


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
    path = shutil.which(name, path=_PROGRAMS)
    if path is None:
        pytest.skip(f"{name} is not installed", allow_module_level=True)
    return path
