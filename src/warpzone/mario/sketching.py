"""Mario's sketch, read from RAM. It holds only what the last few frames show."""

import numpy as np
from gymnasium.spaces import Box

from warpzone.jit.kernels import Record, kernel, random_unit
from warpzone.mario import ram
from warpzone.mario.sketch import GRID_NUMBERS, LAYERS, NEAR, PLAIN_NUMBERS, SIZE, WIDE, Window
from warpzone.mario.sprites import CARRIES, FIRST_OTHER, HARM, SPIKY, is_another
from warpzone.mario.surroundings import SOLIDITY
from warpzone.nes.buttons import Button
from warpzone.nes.ppu import BEHIND
from warpzone.nes.state import HEIGHT, WIDTH

SKETCH = Box(-256, 256, (SIZE,), np.float32)
_SOLID, _ENEMY, _SPIKY, _MOTION = range(LAYERS)
_NEAR_BEGINS = LAYERS * WIDE.side**2
_A, _RIGHT, _LEFT = Button.A.value, Button.RIGHT.value, Button.LEFT.value
_WATER, _CASTLE = 0, 3
# The largest errors of a rough sketch
_PIXEL_ERROR, _WEIGHT_ERROR, _NUMBER_ERROR, _SPRITE_ERROR = 2.4, 0.6, 0.15, 0.8
_BLUNDERS, _SPECKS = 0.03, 24
_FASTEST_SCROLL = 32  # pixels in a step; any more is a pipe or a maze's loop


@kernel
def draw_sketch(game: Record, rough: int, out: np.ndarray) -> None:
    memory = game.console.ram
    # Of small Mario's box. Above the screen, his height cannot be seen.
    x = ram.x_position(memory) - ram.screen_left(memory)
    y = max(ram.y_from_top(memory) + 16, 0)
    out[:] = 0
    for _ in range(1 + rough):  # two that disagree blur the edges
        _add_blocks(out, memory, _near(game, rough, x), _near(game, rough, y), 1 / (1 + rough))
    seen = _near(game, rough, x), _near(game, rough, y), 2 + _error(game, rough, _WEIGHT_ERROR)
    _add_sprites(out, game, rough // 2, memory[ram.SPRITES : ram.SPRITES + 256], *seen, True)
    _add_sprites(out, game, rough // 2, game.last_sprites[:], *seen, False)
    _describe_mario(game, seen[0], seen[1], out[GRID_NUMBERS:])
    for index in range(GRID_NUMBERS + 2, GRID_NUMBERS + PLAIN_NUMBERS):
        is_blunder = rough > 1 and random_unit(game) < _BLUNDERS
        out[index] += _error(game, rough, _NUMBER_ERROR) * (5 if is_blunder else 1)
    for _ in range(_SPECKS if rough > 1 else 0):
        out[int(random_unit(game) * GRID_NUMBERS)] += _error(game, rough, _NUMBER_ERROR)
    out[GRID_NUMBERS + PLAIN_NUMBERS + (ram.level(memory) & 31)] = 1


@kernel
def _error(game: Record, rough: int, most: float) -> float:
    return most * (random_unit(game) - random_unit(game)) if rough else 0.0


@kernel
def _near(game: Record, rough: int, place: int) -> int:
    return place + round(_error(game, rough, _PIXEL_ERROR))


@kernel
def _add_blocks(out: np.ndarray, memory: np.ndarray, x: int, y: int, weight: float) -> None:
    scroll = ram.screen_left(memory)
    for row in range(ram.BLOCK_ROWS):
        top = 16 * row + ram.FIRST_BLOCK_Y
        # Blocks side by side are added as one box.
        begun = -1
        for column in range(scroll >> 4, (scroll + WIDTH >> 4) + 2):
            left = min(max(16 * column - scroll, 0), WIDTH)
            is_solid = left < WIDTH and SOLIDITY[ram.block(memory, column, row)] > 0
            if is_solid and begun < 0:
                begun = left
            elif not is_solid and begun >= 0:
                _add_box(out, _SOLID, (begun - x, top - y, left - x, top + 16 - y), weight)
                begun = -1


@kernel
def _add_sprites(
    out: np.ndarray,
    game: Record,
    rough: int,
    sprites: np.ndarray,
    x: int,
    y: int,
    gain: float,
    is_now: bool,
) -> None:
    """Motion is what moving things cover now, less what they covered on the screen a step ago."""
    memory = game.console.ram
    for at in range(4 * FIRST_OTHER, 256, 4):
        if not is_another(memory, sprites, at):
            continue
        top, tile, left = np.int64(sprites[at]), sprites[at + 1], np.int64(sprites[at + 3])
        if sprites[at + 2] & BEHIND and _is_solid(memory, left + 4, top + 4):
            continue
        left, top = _near(game, rough, left), _near(game, rough, top)
        weight = gain * (1 + _error(game, rough, _SPRITE_ERROR))
        box = left - x, top - y, np.minimum(left + 8, WIDTH) - x, np.minimum(top + 8, HEIGHT) - y
        harm = max(HARM[tile], 0)
        _add_box(out, _MOTION, box, (harm + CARRIES[tile]) * (weight if is_now else -weight))
        if is_now:
            _add_box(out, _SOLID, box, weight * CARRIES[tile])
            _add_box(out, _ENEMY, box, weight * harm)
            _add_box(out, _SPIKY, box, weight * SPIKY[tile])


@kernel
def _is_solid(memory: np.ndarray, x: int, y: int) -> bool:
    row, column = y - ram.FIRST_BLOCK_Y >> 4, x + ram.screen_left(memory) >> 4
    return 0 <= row < ram.BLOCK_ROWS and SOLIDITY[ram.block(memory, column, row)] > 0


@kernel
def _add_box(out: np.ndarray, layer: int, box: tuple[int, int, int, int], weight: float) -> None:
    if weight != 0:
        _cover(out, layer * WIDE.side**2, WIDE, box, weight)
        _cover(out, _NEAR_BEGINS + layer * NEAR.side**2, NEAR, box, weight)


@kernel(inline="always")
def _cover(
    out: np.ndarray, first: int, window: Window, box: tuple[int, int, int, int], weight: float
) -> None:
    """Each cell gains by the share of it that the box covers, so every pixel of movement shows."""
    cell, side = window.cell, window.side
    left, top = box[0] - window.left, box[1] - window.top
    right, bottom = box[2] - window.left, box[3] - window.top
    for row in range(max(top // cell, 0), min(-(-bottom // cell), side)):
        height = min(bottom, cell * (row + 1)) - max(top, cell * row)
        for column in range(max(left // cell, 0), min(-(-right // cell), side)):
            width = min(right, cell * (column + 1)) - max(left, cell * column)
            out[first + row * side + column] += weight * height * width / cell**2


@kernel
def _describe_mario(game: Record, x: int, y: int, out: np.ndarray) -> None:
    memory, buttons = game.console.ram, game.console.buttons
    speed, is_standing = np.int8(memory[ram.X_SPEED]) / 24, memory[ram.FLIGHT] == 0
    scroll = ram.screen_left(memory) - game.last_screen_left
    out[0], out[1] = x / WIDTH, y / HEIGHT
    out[2], out[3], out[4] = speed, abs(speed), np.int8(memory[ram.Y_SPEED]) / 3
    out[5] = scroll / 8 if 0 <= scroll <= _FASTEST_SCROLL else 0
    out[6], out[7] = is_standing, is_standing and not buttons & _A  # whether A would jump
    out[8] = 0 if is_standing else memory[ram.GRAVITY] / 128
    out[9], out[10] = memory[ram.FACING] != 1, not memory[ram.IS_SMALL]
    out[11], out[12] = memory[ram.AREA_TYPE] == _WATER, memory[ram.AREA_TYPE] == _CASTLE
    out[13], out[14], out[15] = buttons & _A > 0, buttons & _RIGHT > 0, buttons & _LEFT > 0
