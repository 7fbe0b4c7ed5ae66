"""The whole console: its devices on the bus, and the order of events in a frame.

Timing is exact to the instruction, and follows FCEUX's wherever movies depend on it.
"""

import functools

import numba
import numpy as np

from warpzone.jit.intrinsics import call_address, copy_bytes
from warpzone.jit.kernels import Record, callback, kernel
from warpzone.nes import ppu
from warpzone.nes.cartridge import PRG_START, RESET_VECTOR, Cartridge, Timing
from warpzone.nes.disassembly import find_entries
from warpzone.nes.instructions import INTERRUPT_FLAG
from warpzone.nes.native import install_code
from warpzone.nes.picture import draw_colour
from warpzone.nes.ppu import DOTS_PER_LINE
from warpzone.nes.state import BOARD, CONSOLE, HEIGHT, WIDTH

_SPRITE_DMA, _CONTROLLER_1 = 0x4014, 0x4016
_TICKS_PER_CYCLE = 48
_DMA_CYCLES = 512
_NMI_DELAY_DOTS = 12
_READ_CYCLES = 4  # a load sees the bus on its last cycle


class Machine:
    """A cartridge compiled for a console. It runs any number of `CONSOLE` records."""

    def __init__(self, cartridge: Cartridge, timing: Timing, recompile: bool = True) -> None:
        self.cartridge = cartridge
        self.timing = timing
        self.boards = np.zeros(1, BOARD)
        self.board = board = self.boards[0]
        board["prg"] = np.frombuffer(cartridge.prg, np.uint8)
        board["chr"] = np.frombuffer(cartridge.chr, np.uint8)
        board["planes"] = (np.unpackbits(board["chr"]) * 0xFF).view(np.uint64).reshape(512, 2, 8)
        board["blank"] = ~board["planes"].any(axis=(1, 2))
        board["nametable_shift"] = 10 if cartridge.vertical_mirroring else 11
        board["lines_per_frame"] = timing.lines_per_frame
        board["ticks_per_dot"] = timing.ticks_per_dot
        board["read_io"], board["write_io"] = (device.address for device in _devices())
        entries = find_entries(cartridge.prg) if recompile else set()
        self._code = install_code(board, cartridge.prg, entries)

    def power_on(self) -> Record:
        console = np.zeros(1, CONSOLE)[0]
        console["ram"] = np.resize([0x00] * 4 + [0xFF] * 4, 0x800)  # as FCEUX fills it
        console["sp"], console["z"] = 0xFD, 1
        self.reset(console)
        return console

    def reset(self, console: Record) -> None:
        """Press the reset button."""
        for name in ("ctrl", "mask", "status", "second_write", "next_address", "nmi_pending"):
            console[name] = 0
        console["pc"] = int.from_bytes(self.cartridge.prg[RESET_VECTOR - PRG_START :][:2], "little")
        console["modes"] = INTERRUPT_FLAG
        console["warm_up_frames"] = 2

    def run_frame(self, console: Record, buttons: int = 0) -> None:
        run_frame(console, self.board, int(buttons))

    def picture(self, console: Record) -> np.ndarray:
        """The last frame, as uint8 [240, 256, 3]."""
        picture = np.empty((HEIGHT, WIDTH, 3), np.uint8)
        draw_colour(console, self.board, picture)
        return picture


@kernel
def is_on_time(console: Record, board: Record) -> bool:
    """Whether its two clocks agree. If not, the next frame could take for ever."""
    due = console.frame_start_dot * board.ticks_per_dot // _TICKS_PER_CYCLE
    return 0 <= console.frame_start_dot < 2**50 and 0 <= console.cycle - due < 2 * _DMA_CYCLES


@kernel
def run_frame(console: Record, board: Record, buttons: int) -> None:
    """Run from the end of one picture to the end of the next."""
    if not is_on_time(console, board):
        console.cycle = console.frame_start_dot = 0
    console.buttons = buttons
    length = board.lines_per_frame * DOTS_PER_LINE
    if console.warm_up_frames:
        console.warm_up_frames -= 1
    else:
        _run_until(console, board, DOTS_PER_LINE)
        console.status |= ppu.VBLANK
        console.oam_address = 0
        _run_until(console, board, DOTS_PER_LINE + _NMI_DELAY_DOTS)
        if console.ctrl & ppu.NMI_ON:
            console.nmi_pending = 1
        picture_start = _picture_start(console, board)
        _run_until(console, board, picture_start - DOTS_PER_LINE)
        console.status = 0
        _run_until(console, board, picture_start)
        ppu.begin_picture(console)
        hit = ppu.sprite_zero_dot(console, board)
        if hit >= 0:
            early = _READ_CYCLES * _TICKS_PER_CYCLE // board.ticks_per_dot
            _run_until(console, board, picture_start + hit - early)
            console.status |= ppu.SPRITE_ZERO_HIT
        length = picture_start + HEIGHT * DOTS_PER_LINE
    _run_until(console, board, length)
    console.frame_start_dot += length
    console.frame += 1


@kernel
def _picture_start(console: Record, board: Record) -> int:
    # Every second frame is one dot shorter.
    return (board.lines_per_frame - HEIGHT) * DOTS_PER_LINE - (console.frame & 1)


@kernel
def _run_until(console: Record, board: Record, dot: int) -> None:
    ticks = (console.frame_start_dot + dot) * board.ticks_per_dot
    deadline = -(-ticks // _TICKS_PER_CYCLE)
    while console.cycle < deadline:
        budget = deadline - console.cycle
        console.cycle = deadline
        left = call_address(board.run_cpu, (console, board, budget))
        console.cycle -= left


def _read_io(console: Record, board: Record, address: int) -> int:
    if address < 0x4000:
        return ppu.read_register(console, board, address & 7)
    if address == _CONTROLLER_1:
        if console.strobe:
            console.button_shift = console.buttons
        pressed = console.button_shift & 1
        console.button_shift = console.button_shift >> 1 | 0x80
        return 0x40 | pressed
    return address >> 8  # nothing answers, so the bus keeps its last byte


def _write_io(console: Record, board: Record, address: int, value: int, budget: int) -> int:
    """Returns the budget that is left after the write."""
    if address < 0x4000:
        ppu.write_register(console, board, address & 7, value)
        now = (console.cycle - budget) * _TICKS_PER_CYCLE // board.ticks_per_dot
        dot = now - console.frame_start_dot - _picture_start(console, board)
        if dot >= 0:
            ppu.record_lines(console, dot // DOTS_PER_LINE + 1)
        if console.nmi_pending:  # stop here, so that the interrupt is taken
            console.cycle -= budget
            return 0
    elif address == _SPRITE_DMA:
        _copy_sprites(console, board, value << 8)
        return budget - _DMA_CYCLES
    elif address == _CONTROLLER_1:
        if console.strobe or value & 1:
            console.button_shift = console.buttons
        console.strobe = value & 1
    return budget


@kernel
def _copy_sprites(console: Record, board: Record, page: int) -> None:
    source = board.prg[page & 0x7FFF :] if page >= PRG_START else console.ram[page & 0x7FF :]
    first = console.oam_address
    copy_bytes(source, console.oam[first:])
    copy_bytes(source[256 - first :], console.oam[:first])


@functools.cache
def _devices() -> tuple[Record, Record]:
    records, number = (numba.from_dtype(CONSOLE), numba.from_dtype(BOARD)), numba.int64
    return (
        callback(_read_io, number(*records, number)),
        callback(_write_io, number(*records, number, number, number)),
    )
