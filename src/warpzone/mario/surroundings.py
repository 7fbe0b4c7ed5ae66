"""What is near Mario, as a vector that a small network learns from quickly.

It holds nothing that the screen does not show, so that a network of pixels can copy that one.
"""

import numpy as np
from gymnasium.spaces import Box

from warpzone.jit.kernels import Record, kernel
from warpzone.mario import ram
from warpzone.mario.sprites import CARRIES, FIRST_OTHER, HARM, is_another
from warpzone.nes.buttons import Button
from warpzone.nes.state import HEIGHT

_SIDE = 12  # of a grid of tiles, which moves with Mario
_BEHIND, _ABOVE = 3, 4
_SOLID, _DANGER, _MOTION = range(3)
_GRID_NUMBERS = 3 * _SIDE * _SIDE
_MARIO_NUMBERS = 24
_PLACES_PER_LEVEL = 256
PLACES = 32 * _PLACES_PER_LEVEL
SURROUNDINGS = Box(-PLACES, PLACES, (_GRID_NUMBERS + _MARIO_NUMBERS,), np.float32)
"""Three grids, then Mario's own state. The last number names the place, and is below `PLACES`."""

_A, _RIGHT, _LEFT = Button.A.value, Button.RIGHT.value, Button.LEFT.value

SOLIDITY = np.ones(256, np.float32)
# Nothing, the flagpole and vine, hidden blocks, coins and the axe
SOLIDITY[[0x00, 0x24, 0x25, 0x26, 0x5F, 0x60, 0xC2, 0xC3, 0xC5]] = 0


@kernel
def describe_surroundings(game: Record, out: np.ndarray) -> None:
    memory = game.console.ram
    grids = out[:_GRID_NUMBERS].reshape(3, _SIDE, _SIDE)
    left = ram.x_position(memory) - 16 * _BEHIND
    top = ram.y_from_top(memory) + 16 - 16 * _ABOVE
    out[:] = 0
    _add_blocks(grids[_SOLID], memory, left, top)

    sprites, shift = memory[ram.SPRITES : ram.SPRITES + 256], ram.screen_left(memory) - left
    for at in range(4 * FIRST_OTHER, 256, 4):
        if is_another(memory, sprites, at):
            tile, x, y = sprites[at + 1], sprites[at + 3] + shift, sprites[at] - top
            _add_sprite(grids[_SOLID], x, y, 2 * CARRIES[tile])
            _add_sprite(grids[_DANGER], x, y, HARM[tile])
    _add_motion(grids[_MOTION], sprites, shift, top, 1)
    _add_motion(grids[_MOTION], game.last_sprites[:], game.last_screen_left - left, top, -1)
    _describe_mario(game, out[_GRID_NUMBERS:])


@kernel
def _add_blocks(grid: np.ndarray, memory: np.ndarray, left: int, top: int) -> None:
    first_row, first_column = (top - ram.FIRST_BLOCK_Y) >> 4, left >> 4
    for row in range(max(first_row, 0), min(first_row + _SIDE + 1, ram.BLOCK_ROWS)):
        for column in range(first_column, first_column + _SIDE + 1):
            x, y = 16 * column - left, 16 * row + ram.FIRST_BLOCK_Y - top
            _add(grid, x, y, SOLIDITY[ram.block(memory, column, row)])


@kernel
def _add_motion(grid: np.ndarray, sprites: np.ndarray, shift: int, top: int, sign: int) -> None:
    for at in range(4 * FIRST_OTHER, 256, 4):
        if sprites[at] < HEIGHT:
            weight = sign * (abs(HARM[sprites[at + 1]]) + CARRIES[sprites[at + 1]])
            _add_sprite(grid, sprites[at + 3] + shift, sprites[at] - top, 2 * weight)


@kernel
def _add_sprite(grid: np.ndarray, x: int, y: int, weight: float) -> None:
    _add(grid, x - 4, y - 4, weight / 4)  # a quarter of a tile, about the same centre


@kernel
def _add(grid: np.ndarray, x: int, y: int, weight: float) -> None:
    """Share a tile among the four that it overlaps, so that every pixel of movement shows."""
    if weight == 0:
        return
    for row, height in ((y >> 4, 16 - (y & 15)), ((y >> 4) + 1, y & 15)):
        for column, width in ((x >> 4, 16 - (x & 15)), ((x >> 4) + 1, x & 15)):
            if 0 <= row < _SIDE and 0 <= column < _SIDE:
                grid[row, column] += weight * height * width / 256


@kernel
def _describe_mario(game: Record, out: np.ndarray) -> None:
    memory, buttons = game.console.ram, game.console.buttons
    x, speed = ram.x_position(memory), np.int8(memory[ram.X_SPEED]) / 32
    out[memory[ram.FLIGHT] & 3] = 1
    out[4 + (memory[ram.AREA_TYPE] & 3)] = 1
    out[8], out[9], out[10] = speed, abs(speed), np.int8(memory[ram.Y_SPEED]) / 4
    out[11], out[12] = ram.y_from_top(memory) / 128, (x - ram.screen_left(memory)) / 128
    out[13], out[14] = (x & 31) / 32, memory[ram.GRAVITY] / 128
    out[15], out[16] = memory[ram.FACING] == 1, memory[ram.IS_SMALL]
    out[17], out[18] = memory[ram.INJURY_TIMER] > 0, memory[ram.STAR_TIMER] > 0
    out[19], out[20], out[21] = buttons & _A > 0, buttons & _RIGHT > 0, buttons & _LEFT > 0
    out[22] = memory[ram.FLIGHT] == 0 and not buttons & _A  # whether A would jump
    along = (x // 32 + 101 * ram.area(memory)) % _PLACES_PER_LEVEL
    out[23] = (ram.level(memory) & 31) * _PLACES_PER_LEVEL + along
