"""FCEUX's text movies: header lines `key value`, then `|command|RLDUTSBA|||` for each frame."""

import base64
import re
import uuid
import zipfile
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from warpzone.common.storage import replacing
from warpzone.errors import InputError, call_parser

SOFT_RESET, POWER_CYCLE = 1, 2
MAX_BYTES = 64 << 20  # about a day of play

_BUTTON_LETTERS = "RLDUTSBA"  # from the top bit of `Button` down
_RELEASED = ". "
_FRAME = re.compile(r"\|(\d{1,3})\|([^|]{8})\|([^|]*)\|.*")
# Headers that change what the frames mean: the values that we can play, and what others ask for.
_PLAYABLE = {
    "version": (["3"], "another version of the format"),
    "palFlag": (["0", "1"], "a console that is neither NTSC nor PAL"),
    "binary": (["0"], "frames stored in binary"),
    "savestate": ([], "a start from an FCEUX save state"),
    "fourscore": (["0"], "four controllers"),
    "NewPPU": (["0"], "FCEUX's other picture processor"),
    "RAMInitOption": (["0"], "other contents of RAM at power-on"),
    "FDS": (["0"], "the Famicom Disk System"),
    "port0": (["1"], "something other than a controller in port 1"),
    "port1": (["0", "1"], "something other than a controller in port 2"),
    "port2": (["0"], "a device in the expansion port"),
}


@dataclass(frozen=True, eq=False)
class Movie:
    """A game from power-on."""

    rom_md5: str
    pal: bool
    buttons: np.ndarray
    """The `Button` bits of controller 1 on each frame."""
    commands: dict[int, int] = field(default_factory=dict)
    """`SOFT_RESET` or `POWER_CYCLE`, under the number of the frame that it comes before."""


def read_movie(path: Path) -> Movie:
    """Read an .fm2 file, or a zip file that holds one."""
    lines = [line.decode(errors="replace") for line in _read_bytes(path).splitlines()]
    pairs = (line.strip().partition(" ") for line in lines if not line.startswith("|"))
    header = {key: value.strip() for key, _, value in pairs}
    _check_header(path, header)
    frames = [(number, line) for number, line in enumerate(lines, 1) if line.startswith("|")]
    parsed = [_parse_frame(path, *frame) for frame in frames[: _length(path, header, len(frames))]]
    return Movie(
        rom_md5=_rom_md5(path, header["romChecksum"]),
        pal=header.get("palFlag") == "1",
        buttons=np.array([buttons for _, buttons in parsed], np.uint8),
        commands={frame: command for frame, (command, _) in enumerate(parsed) if command},
    )


def write_movie(path: Path, movie: Movie) -> None:
    header = {
        "version": 3,
        "emuVersion": 20605,
        "palFlag": int(movie.pal),
        "romFilename": "game",
        "romChecksum": "base64:" + base64.b64encode(bytes.fromhex(movie.rom_md5)).decode(),
        "guid": str(uuid.uuid5(uuid.NAMESPACE_OID, movie.buttons.tobytes().hex())).upper(),
        "port0": 1,
        "port1": 0,
        "port2": 0,
    }
    lines = [f"{key} {value}" for key, value in header.items()]
    for frame, buttons in enumerate(movie.buttons.tolist()):
        pad = (key if buttons << bit & 0x80 else "." for bit, key in enumerate(_BUTTON_LETTERS))
        lines.append(f"|{movie.commands.get(frame, 0)}|{''.join(pad)}|||")
    with replacing(path) as draft:
        draft.write_text("\n".join(lines) + "\n", encoding="ascii")


def _read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
        if data.startswith(b"PK"):
            data = _unzip(path)
    except OSError as error:
        raise InputError(f"cannot read the movie {path}: {error.strerror}") from None
    if len(data) > MAX_BYTES:
        raise InputError(f"{path} is too large for a movie: the limit is {MAX_BYTES >> 20} MiB")
    return data.removeprefix(b"\xef\xbb\xbf")


def _unzip(path: Path) -> bytes:
    try:
        with call_parser(zipfile.ZipFile, path) as archive:
            # macOS adds a twin of each file, whose name starts with a dot.
            names = [name for name in archive.namelist() if not Path(name).name.startswith(".")]
            movies = [name for name in names if name.lower().endswith(".fm2")]
            if len(movies) != 1:
                raise InputError(f"it holds {len(movies)} .fm2 files; it must hold one")
            with call_parser(archive.open, movies[0]) as file:
                return call_parser(file.read, MAX_BYTES + 1)
    except (InputError, OSError) as error:
        raise InputError(f"cannot unzip {path}: {error}") from None


def _check_header(path: Path, header: dict[str, str]) -> None:
    for key in ("version", "romChecksum"):
        if key not in header:
            raise InputError(f"{path} is not an FCEUX movie: it has no {key} header")
    for key, (values, meaning) in _PLAYABLE.items():
        if key in header and header[key] not in values:
            raise InputError(
                f"{path} cannot be played: its {key} header, {header[key]!r:.20}, "
                f"asks for {meaning}"
            )


def _length(path: Path, header: dict[str, str], present: int) -> int:
    length = header.get("length", str(present))
    if not re.fullmatch("[0-9]{1,9}", length) or int(length) > present:
        raise InputError(f"{path} has {present:,} frames, but its length header is {length!r:.20}")
    if int(length) == 0:
        raise InputError(f"{path} has no frames")
    return int(length)


def _rom_md5(path: Path, checksum: str) -> str:
    if not re.fullmatch("base64:[A-Za-z0-9+/]{22}==", checksum):
        raise InputError(f"{path} has a damaged romChecksum header: {checksum!r:.40}")
    return base64.b64decode(checksum.removeprefix("base64:")).hex()


def _parse_frame(path: Path, line_number: int, line: str) -> tuple[int, int]:
    """A frame's command and buttons."""
    match = _FRAME.fullmatch(line)
    if not match:
        raise InputError(f"{path}, line {line_number}: {line!r:.40} is not |command|RLDUTSBA|||")
    command, pad, second_pad = int(match[1]), match[2], match[3]
    if command > SOFT_RESET | POWER_CYCLE:
        raise InputError(f"{path}, line {line_number}: command {command} is not reset or power")
    if second_pad.strip(_RELEASED):
        raise InputError(f"{path}, line {line_number}: controller 2 is not supported")
    return command, sum(0x80 >> bit for bit, key in enumerate(pad) if key not in _RELEASED)
