import hashlib

import pytest

from tests.nes.programs import ines
from warpzone.errors import InputError
from warpzone.nes.cartridge import parse_cartridge, read_cartridge

GOOD = ines(bytes(range(256)) * 64)


def with_bytes(at, replacement):
    return GOOD[:at] + replacement + GOOD[at + len(replacement) :]


def test_one_bank_of_code_appears_twice():
    assert parse_cartridge(GOOD, "good").prg == bytes(range(256)) * 128


@pytest.mark.parametrize("data", [GOOD, with_bytes(7, b"DiskDude!"), GOOD + b"a title"])
def test_the_checksum_covers_only_the_banks(data):
    assert parse_cartridge(data, "good").md5 == hashlib.md5(GOOD[16:]).hexdigest()


BAD = {
    "no iNES header": b"",
    "unzip it first": b"PK\x03\x04" + GOOD,
    "cut short": GOOD[:-1],
    "mapper 4 ": with_bytes(6, b"\x40"),
    "mapper 64 ": with_bytes(7, b"\x40"),
    "8 code": with_bytes(4, b"\x08"),
    "0 tile banks": with_bytes(5, b"\x00"),
}


@pytest.mark.parametrize("reason", BAD)
def test_a_bad_file_is_refused_by_name(tmp_path, reason):
    (tmp_path / "bad.nes").write_bytes(BAD[reason])
    with pytest.raises(InputError, match=f"bad.nes.*{reason}"):
        read_cartridge(tmp_path / "bad.nes")


@pytest.mark.parametrize("name", ["absent.nes", "."])
def test_a_path_that_is_not_a_file(tmp_path, name):
    with pytest.raises(InputError, match="cannot read the ROM"):
        read_cartridge(tmp_path / name)
