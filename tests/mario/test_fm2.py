import zipfile

import numpy as np
import pytest

from tests.outside import EUROPEAN_MD5, shared_file
from warpzone.errors import InputError
from warpzone.mario.movies import fm2
from warpzone.mario.movies.fm2 import POWER_CYCLE, SOFT_RESET, Movie, read_movie, write_movie
from warpzone.nes.buttons import Button

HEADER = "version 3\nromChecksum base64:ujnd5jqyCbG8dR4FNecrGA==\n"
FRAMES = "|2|........|||\n|0|RL.....A|........||\n|1|    x  *|||\n"
BUTTONS = [0, Button.RIGHT | Button.LEFT | Button.A, Button.START | Button.A]


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "movie.fm2").write_bytes(text.encode() if isinstance(text, str) else text)
        return read_movie(tmp_path / "movie.fm2")

    return read


def zipped(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return path


@pytest.mark.parametrize(
    "text",
    [
        HEADER + FRAMES,
        "\ufeff" + (HEADER + FRAMES).replace("\n", "\r\n"),
        HEADER + "\n" + FRAMES.rstrip(),
        b"comment author Ren\xe9 | a\x0cb\n" + (HEADER + FRAMES).encode(),
        HEADER + "length 3\n" + FRAMES + "|0|not a frame",
    ],
    ids=["plain", "BOM and CRLF", "loose lines", "Latin-1 comment", "length"],
)
def test_reading(read, text):
    movie = read(text)
    assert (movie.rom_md5, movie.pal, movie.buttons.tolist()) == (EUROPEAN_MD5, False, BUTTONS)
    assert movie.commands == {0: POWER_CYCLE, 2: SOFT_RESET}


@pytest.mark.parametrize("pal", [False, True])
def test_round_trip(tmp_path, pal):
    write_movie(tmp_path / "a.fm2", Movie("ab" * 16, pal, np.arange(256), {7: SOFT_RESET}))
    movie = read_movie(tmp_path / "a.fm2")
    assert (movie.rom_md5, movie.pal, movie.commands) == ("ab" * 16, pal, {7: SOFT_RESET})
    assert movie.buttons.tolist() == list(range(256))


@pytest.mark.parametrize(
    "line",
    [
        *("version 2", "palFlag 2", "binary 1", "savestate base64:AAAA", "fourscore 1"),
        *("NewPPU 1", "RAMInitOption 2", "FDS 1", "port0 2", "port1 2", "port2 1"),
        *("length 4", "length -1", "length many", "romChecksum base64:AAAA"),
    ],
)
def test_a_header_that_cannot_be_honoured_is_named(read, line):
    with pytest.raises(InputError, match=f"movie.fm2.* {line.split()[0]} header"):
        read(HEADER + line + "\n" + FRAMES)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("", "not an FCEUX movie"),
        (bytes(range(256)), "not an FCEUX movie"),
        ("version 3\n" + FRAMES, "no romChecksum"),
        (HEADER, "no frames"),
        (HEADER + FRAMES + "|0|RL.", "line 6"),
        (HEADER + "|4|........|||", "command 4"),
        (HEADER + "|0|........|.......A||", "controller 2"),
        ("PK\x03\x04 and no more", "cannot unzip"),
    ],
)
def test_bad_files(read, text, reason):
    with pytest.raises(InputError, match=reason):
        read(text)


def test_an_absent_file(tmp_path):
    with pytest.raises(InputError, match="cannot read the movie"):
        read_movie(tmp_path / "absent.fm2")


def test_a_zip_file_must_hold_one_movie(tmp_path):
    files = {"run/a.FM2": HEADER + FRAMES, "__MACOSX/run/._a.FM2": "", "notes.txt": ""}
    assert read_movie(zipped(tmp_path / "one.zip", files)).buttons.tolist() == BUTTONS
    with pytest.raises(InputError, match="holds 2"):
        read_movie(zipped(tmp_path / "two.zip", files | {"b.fm2": ""}))


def test_the_size_limit_applies_after_unzipping(tmp_path, monkeypatch, read):
    monkeypatch.setattr(fm2, "MAX_BYTES", 1000)
    with pytest.raises(InputError, match="too large"):
        read(HEADER + FRAMES * 100)
    with pytest.raises(InputError, match="too large"):
        read_movie(zipped(tmp_path / "small.zip", {"a.fm2": HEADER + FRAMES * 100}))


def test_real_movies():
    european = read_movie(shared_file("fceux/all-32-levels-pal.fm2"))
    assert (european.rom_md5, european.pal, len(european.buttons)) == (EUROPEAN_MD5, True, 56_423)
    american = read_movie(shared_file("fceux/other-revision-ntsc.fm2.zip"))
    assert (american.rom_md5[:8], american.pal) == ("8e363018", False)
    assert american.commands == {0: SOFT_RESET}
