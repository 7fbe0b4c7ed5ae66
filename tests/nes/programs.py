"""Cartridges made from a few bytes of 6502 code, written in hexadecimal."""

import ctypes

from warpzone.jit.cache import cache_file
from warpzone.nes import native
from warpzone.nes.cartridge import NTSC, parse_cartridge
from warpzone.nes.console import Machine

START, NMI, BREAK = 0x8000, 0xF000, 0xF800
HALT = "02"  # an unofficial opcode, which stops the CPU
# Tile 0 is blank, 1 and 2 are filled with those colours, and 3 has one top left pixel of colour 3.
TILES = bytes.fromhex("00" * 16 + "ff" * 8 + "00" * 16 + "ff" * 8 + ("80" + "00" * 7) * 2)


def word(number):
    return int(number).to_bytes(2, "little").hex()


def store(address, *values):
    return "".join(f"a9 {value:02x} 8d {word(address)} " for value in values)


def ines(prg, tiles=TILES, flags=1):
    header = b"NES\x1a" + bytes([len(prg) // 0x4000, 1, flags])
    return header.ljust(16, b"\0") + bytes(prg) + tiles.ljust(0x2000, b"\0")


def machine_with(code, elsewhere=None, timing=NTSC, recompile=True, **cartridge):
    """`code` runs from reset, then halts. Both interrupts return at once unless replaced."""
    prg = bytearray.fromhex(HALT * 0x8000)
    vectors = word(NMI) + word(START) + word(BREAK)
    pieces = {START: code, NMI: "40", BREAK: "40", 0xFFFA: vectors} | (elsewhere or {})
    for address, text in pieces.items():
        data = bytes.fromhex(text)
        prg[address - START : address - START + len(data)] = data
    return Machine(parse_cartridge(ines(prg, **cartridge), "test"), timing, recompile)


def run(machine, frames=1, buttons=0, console=None):
    console = machine.power_on() if console is None else console
    for _ in range(frames):
        machine.run_frame(console, buttons)
    return console


def step(machine, console):
    """Run one instruction, and return its cycles."""
    number = ctypes.c_int64
    run_cpu = ctypes.CFUNCTYPE(number, number, number, number)(int(machine.board["run_cpu"]))
    return 1 - run_cpu(console["ram"].ctypes.data, machine.boards.ctypes.data, 1)


def cache_programs_in(folder, monkeypatch):
    monkeypatch.setattr(native, "cache_file", lambda *key: folder / cache_file(*key).name)
