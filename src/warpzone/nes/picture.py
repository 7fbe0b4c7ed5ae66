"""Drawing a console's last frame. Nothing is kept between frames, so nothing can go stale.

A pixel is one byte, a colour number for people or a grey for agents, and eight move as one word.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from warpzone.jit.intrinsics import load_word, pointer_into, reverse_bytes, store_word
from warpzone.jit.kernels import Record, kernel
from warpzone.nes import ppu
from warpzone.nes.colours import NUMBERS, RGB
from warpzone.nes.shrink import shrink
from warpzone.nes.state import HEIGHT, WIDTH

_MARGIN = 32  # tiles and sprites hang over the edges
_STRIDE = _MARGIN + WIDTH
_EVERY_BYTE = np.uint64(0x0101010101010101)
_SPRITES_PER_LINE = 8


@kernel
def draw_colour(console: Record, board: Record, out: np.ndarray) -> None:
    """Fill uint8 [240, 256, 3]."""
    canvas = paint(console, board, NUMBERS)
    for line in range(HEIGHT):
        for x in range(WIDTH):
            number = canvas[place_of(x, line)]
            for channel in range(3):
                out[line, x, channel] = RGB[number, channel]


@kernel
def draw_small(console: Record, board: Record, shades: np.ndarray, out: np.ndarray) -> None:
    """Fill uint8 [84, 84] or [42, 42], where each pixel is the mean shade of its area."""
    shrink(paint(console, board, shades)[_MARGIN:], _STRIDE, out)


@kernel
def place_of(x: int, line: int) -> int:
    return _MARGIN + line * _STRIDE + x


@kernel
def paint(console: Record, board: Record, shades: np.ndarray) -> np.ndarray:
    """A canvas with the shade of each pixel's colour. `place_of` says where a pixel is."""
    inks = np.empty(32, np.uint64)
    for entry in range(32):
        inks[entry] = shades[console.palette[entry if entry & 3 else 0] & 0x3F] * _EVERY_BYTE
    canvas = np.full(place_of(0, HEIGHT), np.uint8(inks[0]))
    line = 0
    while line < HEIGHT:
        # Lines that share a row of tiles and a scroll position are painted together.
        end = line + 1
        while (
            end < HEIGHT
            and (console.scroll_y + end) & 7
            and console.lines[end] == console.lines[line]
        ):
            end += 1
        _paint_tiles(console, board, inks, line, end, canvas)
        line = end
    _paint_sprites(console, board, inks, canvas)
    return canvas


@kernel(inline="always")
def _colour_word(low: int, high: int, under: int, one: int, two: int, three: int) -> int:
    return (under & ~low | one & low) & ~high | (two & ~low | three & low) & high


@intrinsic
def _paint_tile(typing: Any, canvas: Any, at: Any, planes: Any, tile: Any, inks: Any) -> Any:
    """`_colour_word` for all eight rows at once."""
    word, half = ir.IntType(64), ir.VectorType(ir.IntType(64), 8)

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> None:
        def choose(mask: ir.Value, off: ir.Value, on: ir.Value) -> ir.Value:
            return builder.xor(off, builder.and_(mask, builder.xor(off, on)))

        def repeat(ink: ir.Value) -> ir.Value:
            first = builder.insert_element(half(None), ink, word(0))
            return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), 8)(None))

        def plane(number: int) -> ir.Value:
            place = builder.mul(values[3], word(16)), word(8 * number)
            return builder.load(
                pointer_into(context, builder, planes, values[2], place, half), align=8
            )

        low, high = plane(0), plane(1)
        under, one, two, three = map(repeat, cgutils.unpack_tuple(builder, values[4]))
        rows = choose(high, choose(low, under, one), choose(low, two, three))
        for row in range(8):
            place = values[1], word(row * _STRIDE)
            goal = pointer_into(context, builder, canvas, values[0], place, word)
            builder.store(builder.extract_element(rows, word(row)), goal, align=1)

    return types.void(canvas, types.intp, planes, types.intp, inks), emit


@kernel(inline="always")
def _paint_tiles(
    console: Record, board: Record, inks: np.ndarray, first: int, end: int, canvas: np.ndarray
) -> None:
    scroll_x, ctrl, mask = ppu.line_setting(console, first)
    if not mask & ppu.BACKGROUND_ON:
        return
    y = console.scroll_y + first
    backdrop = inks[0]
    for column in range(WIDTH // 8 + (scroll_x & 7 > 0)):
        x = 8 * column - (scroll_x & 7)
        tile = ppu.background_tile(console, board, ctrl, scroll_x + x, y)
        if board.blank[tile]:
            continue
        palette = ppu.background_palette(console, board, scroll_x + x, y)
        one, two, three = inks[palette * 4 + 1], inks[palette * 4 + 2], inks[palette * 4 + 3]
        if end - first == 8:
            _paint_tile(canvas, place_of(x, first), board.planes, tile, (backdrop, one, two, three))
            continue
        for line in range(first, end):
            row = (y + line - first) & 7
            low, high = board.planes[tile, 0, row], board.planes[tile, 1, row]
            store_word(
                canvas, place_of(x, line), _colour_word(low, high, backdrop, one, two, three)
            )
    if not mask & ppu.BACKGROUND_AT_LEFT:
        for line in range(first, end):
            store_word(canvas, place_of(0, line), backdrop)


@kernel
def _paint_sprites(console: Record, board: Record, inks: np.ndarray, canvas: np.ndarray) -> None:
    _, ctrl, _ = ppu.line_setting(console, 0)
    height = ppu.sprite_height(ctrl)
    rivals = np.zeros(HEIGHT, np.uint8)
    for sprite in range(64):
        top = console.oam[sprite * 4] + 1
        for line in range(top, min(top + height, HEIGHT)):
            rivals[line] += 1
    # The first sprite wins a pixel, and only the first eight on a line are shown.
    for sprite in range(63, -1, -1):
        top = console.oam[sprite * 4] + 1
        for line in range(top, min(top + height, HEIGHT)):
            rivals[line] -= 1
            if rivals[line] < _SPRITES_PER_LINE:
                _paint_sprite_row(console, board, inks, ctrl, sprite, line, canvas)


@kernel(inline="always")
def _paint_sprite_row(
    console: Record,
    board: Record,
    inks: np.ndarray,
    ctrl: int,
    sprite: int,
    line: int,
    canvas: np.ndarray,
) -> None:
    _, _, mask = ppu.line_setting(console, line)
    top, attributes, left = (
        console.oam[sprite * 4] + 1,
        console.oam[sprite * 4 + 2],
        console.oam[sprite * 4 + 3],
    )
    tile, row = ppu.sprite_row(console, ctrl, sprite, line - top)
    low, high = board.planes[tile, 0, row], board.planes[tile, 1, row]
    if not mask & ppu.SPRITES_ON or not low | high:
        return
    if attributes & ppu.FLIP_ACROSS:
        low, high = reverse_bytes(low), reverse_bytes(high)
    if left < 8 and not mask & ppu.SPRITES_AT_LEFT:
        shown = ~(~np.uint64(0) >> np.uint64(8 * left))
        low, high = low & shown, high & shown
    at, ink = place_of(left, line), 16 + (attributes & 3) * 4
    under = load_word(canvas, at)
    store_word(
        canvas, at, _colour_word(low, high, under, inks[ink + 1], inks[ink + 2], inks[ink + 3])
    )
    if attributes & ppu.BEHIND:
        # Where it is hidden, it still hides the sprites after it.
        for column in range(8):
            if (low | high) >> np.uint64(8 * column) & np.uint64(1):
                entry = ppu.background_entry(console, board, left + column, line)
                if entry:
                    canvas[at + column] = np.uint8(inks[entry])
