"""The two records that all of the core works on: what changes, and what does not."""

import numpy as np

WIDTH, HEIGHT = 256, 240

CONSOLE = np.dtype(
    [
        ("ram", np.uint8, 0x800),
        # Time
        ("frame", np.int64),
        ("frame_start_dot", np.int64),
        ("cycle", np.int64),  # while the CPU runs: the cycle at which it is to stop
        ("warm_up_frames", np.uint8),
        # CPU
        ("pc", np.uint16),
        ("a", np.uint8),
        ("x", np.uint8),
        ("y", np.uint8),
        ("sp", np.uint8),
        ("n", np.uint8),  # the negative flag is this byte's top bit
        ("z", np.uint8),  # the zero flag is set when this byte is 0
        ("c", np.uint8),
        ("v", np.uint8),
        ("modes", np.uint8),  # the interrupt and decimal flags, in their status register bits
        ("nmi_pending", np.uint8),
        # Controller 1
        ("buttons", np.uint8),
        ("strobe", np.uint8),
        ("button_shift", np.uint8),
        # PPU
        ("ctrl", np.uint8),  # $2000
        ("mask", np.uint8),  # $2001
        ("status", np.uint8),  # $2002
        ("oam_address", np.uint8),  # $2003
        ("second_write", np.uint8),  # shared by $2005 and $2006
        ("fine_x", np.uint8),
        ("read_buffer", np.uint8),
        ("vram_address", np.uint16),
        ("next_address", np.uint16),  # also holds the scroll position
        ("scroll_y", np.uint16),  # of the last frame
        ("palette", np.uint8, 32),
        ("oam", np.uint8, 256),
        ("lines", np.uint32, HEIGHT),  # how each line of the last frame was drawn: see ppu.py
        ("nametables", np.uint8, 0x800),
    ],
    align=True,
)
"""Everything that changes, so a snapshot is a copy."""

BOARD = np.dtype(
    [
        ("prg", np.uint8, 0x8000),
        ("chr", np.uint8, 0x2000),
        ("planes", np.uint64, (512, 2, 8)),  # tile, bit plane, row: one 0x00 or 0xFF byte a pixel
        ("blank", np.uint8, 512),
        ("nametable_shift", np.int64),  # the address bit that picks one of the two nametables
        ("lines_per_frame", np.int64),
        ("ticks_per_dot", np.int64),
        # Addresses of native code
        ("run_cpu", np.uint64),
        ("read_io", np.uint64),
        ("write_io", np.uint64),
        ("by_opcode", np.uint64, 0x100),
        ("by_address", np.uint64, 0x10000),
    ],
    align=True,
)
"""A cartridge in a console. All copies of a game share one."""
