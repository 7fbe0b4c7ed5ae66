"""The part of the screen that lies round Mario. He is found by his colours, and not from RAM."""

import numpy as np

from warpzone.jit.intrinsics import copy_bytes, load_word
from warpzone.jit.kernels import Record, kernel
from warpzone.nes.colours import GREYS, NUMBERS
from warpzone.nes.picture import paint, place_of
from warpzone.nes.state import HEIGHT, WIDTH

IS_MARIOS = np.isin(NUMBERS, (0x18, 0x37))  # olive and cream, which only he wears
_SKY = 0x22  # in grey, it is as bright as a koopa or a piranha plant
# Only Mario's shade is odd, so one bit of each pixel tells where he is.
_SHADES = np.where(IS_MARIOS, 255, np.where(NUMBERS == _SKY, 0, GREYS & 0xFE))
_LOW_BITS = np.uint64(0x0101010101010101)
_SIDE, _BEHIND, _ABOVE = 168, 56, 72  # in the screen's pixels
_UNSEEN = 120, 100


@kernel
def draw_closeup(console: Record, board: Record, out: np.ndarray) -> None:
    """Fill uint8 [84, 84] or [42, 42]. What lies beyond the screen is black."""
    canvas = paint(console, board, _SHADES)
    x, y = _find_feet(canvas)
    left, top = x - _BEHIND, y - _ABOVE
    first, end = max(left, 0), min(left + _SIDE, WIDTH)
    window = np.zeros((_SIDE, _SIDE), np.uint8)
    for line in range(max(top, 0), min(top + _SIDE, HEIGHT)):
        copy_bytes(canvas[place_of(first, line) :], window[line - top, first - left : end - left])
    while len(window) > 2 * len(out):
        window = _halve(window, np.empty((len(window) // 2, len(window) // 2), np.uint8))
    _halve(window, out)


@kernel
def _find_feet(canvas: np.ndarray) -> tuple[int, int]:
    """The middle of the lower edge of the box round Mario's colours."""
    left, right, bottom = WIDTH, 0, -1
    for line in range(HEIGHT):
        bits = np.uint64(0)
        for word in range(WIDTH // 8):
            bits |= load_word(canvas, place_of(8 * word, line))
        if bits & _LOW_BITS:
            bottom = line
            for x in range(WIDTH):
                if canvas[np.uint64(place_of(x, line))] & 1:
                    left, right = min(left, x), max(right, x + 1)
    return _UNSEEN if bottom < 0 else ((left + right) // 2, bottom)


@kernel
def _halve(picture: np.ndarray, out: np.ndarray) -> np.ndarray:
    pairs = picture.view(np.uint16)
    for row in range(len(out)):
        for x in range(len(out)):
            upper, lower = pairs[2 * row, x], pairs[2 * row + 1, x]
            out[row, x] = (upper & 255) + (upper >> 8) + (lower & 255) + (lower >> 8) + 2 >> 2
    return out
