"""What an agent is shown."""

import numpy as np
from gymnasium.spaces import Box

from warpzone.jit.intrinsics import copy_bytes
from warpzone.jit.kernels import Record, kernel
from warpzone.mario.closeup import IS_MARIOS, draw_closeup
from warpzone.mario.settings import MarioSettings
from warpzone.mario.sketch import PLANES
from warpzone.mario.sketching import SKETCH, draw_sketch
from warpzone.mario.surroundings import SURROUNDINGS, describe_surroundings
from warpzone.nes.colours import GREYS, RGB
from warpzone.nes.picture import draw_colour, draw_small
from warpzone.nes.state import HEIGHT, WIDTH

_KINDS = ("grey", "tinted", "rgb", "ram", "surroundings", "sketch", "closeup")
_GREY, _TINTED, _RGB, _RAM, _SURROUNDINGS, _SKETCH, _CLOSEUP = range(7)
_WARMTH = (255 + RGB @ (1, 0, -1)) // 2  # red less blue
_SHADES = np.array([GREYS, 255 * IS_MARIOS, _WARMTH], np.uint8)
_CHOSEN = ("size", "frame_stack", "show_actions", "rough")
VIEW = np.dtype([(name, np.int64) for name in ("kind", *_CHOSEN)])


def view_of(settings: MarioSettings) -> tuple[np.ndarray, Box]:
    """A `VIEW` array for `observe`, and the space of what that fills."""
    kind = _KINDS.index(settings.observation)
    grey, tinted = (
        Box(0, 255, (planes * settings.frame_stack, settings.size, settings.size), np.uint8)
        for planes in (1, PLANES)
    )
    rgb, ram = (Box(0, 255, shape, np.uint8) for shape in [(HEIGHT, WIDTH, 3), (0x800,)])
    view = (kind, *(getattr(settings, name) for name in _CHOSEN))
    return np.array([view], VIEW), (grey, tinted, rgb, ram, SURROUNDINGS, SKETCH, grey)[kind]


@kernel
def observe(
    game: Record, board: Record, view: Record, buttons: int, afresh: bool, out: np.ndarray
) -> None:
    """Fill the bytes `out`. When `afresh`, earlier frames are forgotten."""
    if view.kind == _RAM:
        copy_bytes(game.console.ram[:], out)
    elif view.kind == _SURROUNDINGS:
        describe_surroundings(game, out.view(np.float32))
    elif view.kind == _SKETCH:
        draw_sketch(game, view.rough, out.view(np.float32))
    elif view.kind == _RGB:
        draw_colour(game.console, board, out.reshape(HEIGHT, WIDTH, 3))
    else:
        depth, size, length = view.frame_stack, view.size, out.size // view.frame_stack
        ring = game.frames[: out.size].reshape(depth, length)
        newest = game.newest_frame = (game.newest_frame + 1) % depth
        planes = ring[newest].reshape(-1, size, size)
        if view.kind == _CLOSEUP:
            draw_closeup(game.console, board, planes[0])
        else:
            for plane in range(len(planes)):
                draw_small(game.console, board, _SHADES[plane], planes[plane])
        if view.show_actions:
            _mark_buttons(planes[0], 0 if afresh else buttons)
        for place in range(depth):
            slot = (newest + 1 + place) % depth
            if afresh and slot != newest:
                copy_bytes(ring[newest], ring[slot])
            copy_bytes(ring[slot], out[place * length : (place + 1) * length])


@kernel
def _mark_buttons(frame: np.ndarray, buttons: int) -> None:
    # Mario jumps only on a new press of A, and the screen does not show whether it is held.
    size = len(frame)
    for x in range(size):
        frame[: size // 21, x] = 255 * (buttons >> (x * 8 // size) & 1)
