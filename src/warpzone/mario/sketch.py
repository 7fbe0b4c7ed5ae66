"""A sketch: a screen boiled down to what is near the player, as one vector.

A game fills it from its own state, and a network's eyes learn to fill it from the pixels. First
come the grids of each window, as [layer, row, column], and then plain numbers.
"""

from typing import NamedTuple


class Window(NamedTuple):
    """Square cells that move with the player. Lengths are in the screen's pixels."""

    cell: int
    side: int
    """In cells."""
    left: int
    top: int


SCREEN_WIDTH, SCREEN_HEIGHT = 256, 240
PLANES, PLAYER_PLANE = 3, 1
"""Eyes take each frame as three planes: its greys, the player's own colours, and its warmth."""
LAYERS = 4
WIDE, NEAR = WINDOWS = Window(16, 14, left=-80, top=-96), Window(8, 8, left=-16, top=-32)
GRID_NUMBERS = LAYERS * sum(window.side**2 for window in WINDOWS)
PLAIN_NUMBERS = 16
"""The first two are the player's x and y, as shares of the screen's width and height."""
CHOICES = 32
"""The last numbers, of which one is 1 and the rest are 0."""
SIZE = GRID_NUMBERS + PLAIN_NUMBERS + CHOICES
