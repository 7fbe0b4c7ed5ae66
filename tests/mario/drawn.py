"""Small level files, and what the game makes of a level."""

import numpy as np

from tests.mario.playing import machine
from warpzone.mario import ram
from warpzone.mario.course import machine_with
from warpzone.mario.courses.encoding import encode
from warpzone.mario.courses.patch import as_course
from warpzone.mario.starts import start_in
from warpzone.nes.buttons import Button

SHORT = """\
----------------------S?S-----------------
------------------------------------------
------------------------------<>----------
--------------------------g---[]------F---
XXXXXXXXXXXXXXXXXX--XXXXXXXXXXXXXXXXXXXXXX
"""
WITH_A_PLANT = "area: underground\n" + SHORT.replace("-" * 42, "-" * 30 + "P" + "-" * 11)
# The game's numbers for what Mario can touch
_TILES = {
    "X": {0x54, 0x61, 0x62, 0x69},
    "S": {0x22, 0x51, 0x52},
    "o": {0xC2, 0xC3},
    **{"?": {0xC1}, "Q": {0xC0}, "h": {0x5F}, "J": {0x68}, "=": {0x63}},
    **{"U": {0x55, 0x5A}, "*": {0x57, 0x5C}, "C": {0x58, 0x5D}, "L": {0x59, 0x5E}},
    **{"<": {0x12}, ">": {0x13}, "[": {0x14}, "]": {0x15}, "B": {0x64}, "b": {0x65, 0x66}},
    **{"T": {0x16, 0x17, 0x18}, "M": {0x19, 0x1A, 0x1B}},
    **{symbol: {0xC4} for symbol in "DfaG"},
}
_SCROLL_LOCK = 0x723


def written(folder, text=SHORT, name="mine.txt"):
    (folder / name).write_text(text)
    return str(folder / name)


def wrong_tiles(level):
    """Carries Mario above the level, and compares the game's own blocks with the grid."""
    course = as_course(encode(level), "test")
    console, own = start_in(machine(), course, "1-1")["console"], machine_with(machine(), course)
    memory, wrong = console["ram"], []
    for column, cells in enumerate(level.columns):
        if "F" in cells:
            break
        while int(memory[ram.SCREEN_PAGE]) * 16 + int(memory[ram.SCREEN_X]) // 16 < column - 15:
            memory[[ram.PLAYER_STATE, ram.X_SPEED]] = ram.CONTROLLED, 0x28
            memory[[ram.Y_SCREEN, ram.Y_IN_SCREEN, ram.Y_SPEED, _SCROLL_LOCK]] = 0
            own.run_frame(console, Button.RIGHT)
        blocks = np.reshape(memory[ram.BLOCKS :][:416], (2, 13, 16))[
            column // 16 % 2, :, column % 16
        ]
        for row, (symbol, block) in enumerate(zip(cells[2:], blocks, strict=False)):
            is_springs_top = cells[row + 3 : row + 4] == "J"
            if block not in ({0x67} if is_springs_top else _TILES.get(symbol, {0})):
                wrong.append((column, row, symbol, hex(block)))
        if cells[-1] == "-" and blocks[12]:
            wrong.append((column, 12, "-", hex(blocks[12])))
    return wrong
