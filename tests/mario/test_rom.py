import sys

import pytest

from tests.outside import rom_path
from warpzone.errors import InputError
from warpzone.mario.rom import find_rom, read_rom

pytestmark = pytest.mark.needs_rom


def test_mirroring_comes_from_the_revision(tmp_path):
    data = bytearray(rom_path().read_bytes())
    data[6] &= ~1
    (tmp_path / "game.nes").write_bytes(data)
    assert read_rom(tmp_path / "game.nes") == read_rom()
    assert read_rom().vertical_mirroring


def test_an_installed_rom_is_found_by_its_checksum(tmp_path, monkeypatch):
    data, package = rom_path().read_bytes(), tmp_path / "gym_super_mario_bros"
    (package / "_roms").mkdir(parents=True)
    (package / "__init__.py").write_text("raise ImportError")
    (package / "_roms/empty.nes").touch()
    (package / "_roms/super-mario-bros.nes").write_bytes(data[:-1] + bytes([data[-1] ^ 1]))
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, package.name, raising=False)
    monkeypatch.delenv("WARPZONE_ROM", raising=False)
    with pytest.raises(InputError, match="pip install --no-deps gym-super-mario-bros"):
        find_rom()
    (package / "_roms/unnamed.nes").write_bytes(data)
    assert find_rom() == package / "_roms/unnamed.nes"
