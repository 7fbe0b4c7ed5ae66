"""Playing an FCEUX movie, into a video or a record of RAM."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from warpzone.common.storage import check_new, replacing
from warpzone.errors import InputError
from warpzone.jit.kernels import Record
from warpzone.mario import ram
from warpzone.mario.movies.fm2 import POWER_CYCLE, SOFT_RESET, Movie, read_movie
from warpzone.mario.rom import describe_revision, read_rom
from warpzone.mario.starts import machine_for
from warpzone.nes.cartridge import NTSC, PAL_FCEUX, TIMINGS, Timing
from warpzone.nes.console import Machine


@dataclass(frozen=True)
class Replay:
    frames: int
    timing: Timing
    last_level: str
    score: int


def replay(
    path: Path,
    film: Callable[[Iterator[np.ndarray], float], object] | None = None,
    ram_file: Path | None = None,
    rom: Path | None = None,
    timing: str | None = None,
) -> Replay:
    """`film` gets the pictures and their rate.

    `ram_file` gets uint8 [frames + 1, 2048], where row n is RAM after n frames.
    """
    if ram_file and ram_file.suffix != ".npy":
        raise InputError(f"cannot write {ram_file}: the name of a RAM file must end in .npy")
    if ram_file:
        check_new(ram_file)
    movie = read_movie(path)
    machine = machine_for_movie(path, movie, rom, timing)
    # Playing costs little beside writing, so each output plays the movie for itself.
    if ram_file:
        _save_ram(ram_file, machine, movie)
    if film:
        pictures = map(machine.picture, islice(play_movie(machine, movie), 1, None))
        film(pictures, machine.timing.frames_per_second)
    *_, console = play_movie(machine, movie)
    memory = console["ram"]
    level = f"{int(memory[ram.WORLD]) + 1}-{int(memory[ram.STAGE]) + 1}"
    return Replay(len(movie.buttons), machine.timing, level, ram.score(memory))


def machine_for_movie(path: Path, movie: Movie, rom: Path | None, timing: str | None) -> Machine:
    cartridge = read_rom(rom)
    if movie.rom_md5 != cartridge.md5:
        raise InputError(
            f"{path} was recorded on {describe_revision(movie.rom_md5)}, "
            f"but this is {describe_revision(cartridge.md5)}; give the other with --rom"
        )
    return machine_for(cartridge, _choose_timing(movie, timing))


def play_movie(machine: Machine, movie: Movie) -> Iterator[Record]:
    """The console at power-on and after each frame. Callers must copy what they keep."""
    console = machine.power_on()
    yield console
    for frame, buttons in enumerate(movie.buttons.tolist()):
        command = movie.commands.get(frame, 0)
        if command & POWER_CYCLE:
            console = machine.power_on()
        if command & SOFT_RESET:
            machine.reset(console)
        machine.run_frame(console, buttons)
        yield console


def _choose_timing(movie: Movie, name: str | None) -> Timing:
    if name is None:
        return PAL_FCEUX if movie.pal else NTSC
    if name not in TIMINGS:
        raise InputError(f"unknown timing {name!r}; known: {', '.join(TIMINGS)}")
    return TIMINGS[name]


def _save_ram(path: Path, machine: Machine, movie: Movie) -> None:
    # Row by row, because an hour of play is 370 MB.
    header = {"descr": "|u1", "fortran_order": False, "shape": (len(movie.buttons) + 1, 0x800)}
    with replacing(path) as draft, draft.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, header)
        file.writelines(console["ram"].tobytes() for console in play_movie(machine, movie))
