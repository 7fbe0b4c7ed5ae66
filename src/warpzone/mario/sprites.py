"""What the game's sprites are to Mario, by their tile numbers."""

import numpy as np

from warpzone.jit.kernels import kernel
from warpzone.mario import ram
from warpzone.nes.state import HEIGHT

FIRST_OTHER = 9  # after the status bar's and Mario's eight

CARRIES = np.zeros(256, np.float32)
CARRIES[[0x5B, 0x75, 0xF0, 0xF1, 0xF2, 0xF3]] = 1  # lifts and springs

HARM = 1 - CARRIES
HARM[[0x76, 0x77, 0x78, 0x79, 0x8D, 0xD6, 0xD9, 0xE4]] = -1  # mushrooms, stars and flowers
# Flags, coins, sparks, bubbles, bumped blocks, vines, flat Goombas and points
HARM[np.r_[0x50, 0x54:0x58, 0x60:0x64, 0x66:0x69, 0x74, 0x7E, 0x7F, 0x84:0x88]] = 0
HARM[np.r_[0xE0, 0xE1, 0xEF, 0xF6:0x100]] = 0

SPIKY = HARM.clip(0)
"""What hurts even from above."""
# Koopas, Goombas, beetles, fish, Lakitu, bullets and shells
SPIKY[np.r_[0x69:0x74, 0xA0:0xBE, 0xE7:0xEB, 0xF4, 0xF5]] = 0
SPIKY[np.r_[0x7C, 0x7D, 0x88:0x8D, 0xD1:0xD6, 0xE2, 0xE3]] = 0  # the Hammer Brothers themselves


@kernel
def is_another(memory: np.ndarray, sprites: np.ndarray, at: int) -> bool:
    """Whether that sprite is on the screen, and is no fireball of Mario's."""
    first, second = memory[ram.FIREBALL_SPRITES], memory[ram.FIREBALL_SPRITES + 1]
    return sprites[at] < HEIGHT and at != first and at != second
