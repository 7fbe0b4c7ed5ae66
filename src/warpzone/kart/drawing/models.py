"""Our art: karts, item boxes, trees and the start gate, built from flat-shaded blocks."""

from dataclasses import dataclass

import numpy as np

from warpzone.kart.drawing.camera import Colour, points

SPARK_COLOURS = ((225, 225, 225), (70, 190, 255), (255, 150, 30))
"""For each boost level, from none."""
ITEM_COLOUR = (255, 205, 40)
PLAYER_PAINT = (20, 200, 185)
GHOST_PAINT = (205, 190, 255)
PAINTS = (
    ("Teal", PLAYER_PAINT),
    ("Red", (230, 45, 50)),
    ("Yellow", (250, 220, 50)),
    ("Blue", (50, 100, 245)),
    ("Pink", (255, 130, 200)),
    ("Orange", (255, 135, 20)),
    ("Purple", (150, 70, 220)),
    ("Lime", (150, 230, 50)),
)
"""Of the karts of a race."""
SUIT = (60, 66, 90)
ROCKET_COLOUR = (255, 70, 50)
SHIELD_COLOUR = (130, 225, 255)

_TYRE = (38, 38, 44)
_METAL = (150, 156, 168)
_WHITE = (245, 245, 245)
_CORNERS = np.array([-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j]) / 2
_SHADES = np.array([0.7, 0.9, 0.78, 0.86, 1.0])


@dataclass(frozen=True)
class Model:
    quads: np.ndarray
    """[n, 4, 3]. A model faces +x."""
    colours: np.ndarray

    def placed(self, place: complex, direction: float = 0.0, scale: float = 1.0) -> "Model":
        ground = (self.quads[..., 0] + 1j * self.quads[..., 1]) * scale * np.exp(1j * direction)
        return Model(points(place + ground, self.quads[..., 2] * scale), self.colours)

    def part(self, which: np.ndarray) -> "Model":
        return Model(self.quads[which], self.colours[which])


def join(*models: Model) -> Model:
    return Model(
        np.concatenate([model.quads for model in models]),
        np.concatenate([model.colours for model in models]),
    )


def block(
    place: complex,
    size: tuple[float, float],
    heights: tuple[float, float],
    colour: Colour,
    taper: float = 1.0,
) -> Model:
    """Four sides and a top, which is `taper` times as large as the bottom."""
    outline = _CORNERS.real * size[0] + 1j * _CORNERS.imag * size[1]
    bottom, top = points(place + outline, heights[0]), points(place + outline * taper, heights[1])
    sides = np.stack([bottom, np.roll(bottom, -1, axis=0), np.roll(top, -1, axis=0), top], axis=1)
    return Model(np.concatenate([sides, top[None]]), np.outer(_SHADES, colour))


def kart_parts(paint: Colour, suit: Colour) -> list[Model]:
    """Layers from the ground up. The camera is above, so that order hides what it should."""
    wheels = [
        block(x + side * 0.6j, (size, 0.3), (0, size * 0.85), _TYRE, 0.8)
        for x, size in ((0.7, 0.45), (-0.6, 0.6))
        for side in (-1, 1)
    ]
    pipes = [block(-0.95 + side * 0.2j, (0.3, 0.15), (0.28, 0.43), _METAL) for side in (-1, 1)]
    return [
        join(
            *wheels,
            block(1.15, (0.25, 1.2), (0.12, 0.24), _WHITE),
            block(0.65, (0.9, 0.7), (0.12, 0.42), paint, 0.75),
            block(-0.3, (1.1, 0.9), (0.12, 0.48), paint, 0.92),
        ),
        join(*pipes, block(-0.15, (0.4, 0.62), (0.48, 0.92), suit, 0.8)),
        join(
            block(-0.12, (0.44, 0.44), (0.92, 1.16), _WHITE),
            block(-0.85, (0.3, 1.3), (0.7, 0.77), paint),
        ),
        block(-0.12, (0.44, 0.44), (1.16, 1.3), paint, 0.6),
    ]


def _puddle(place: complex, radius: float, colour: Colour) -> Model:
    """Twelve sides, as six kites."""
    rim = radius * np.exp(1j * np.pi / 6 * (np.arange(0, 12, 2)[:, None] + np.arange(3)))
    return Model(points(place + np.column_stack([np.zeros(6), rim])), np.tile(colour, (6, 1)))


def start_gate(half_width: float) -> Model:
    posts = [block(side * (half_width + 0.6) * 1j, (0.6, 0.6), (0, 5), _METAL) for side in (-1, 1)]
    squares, side = np.linspace(-half_width - 0.6, half_width + 0.6, 19, retstep=True)
    banner = [
        block(y * 1j, (0.1, side), (5 + row * side, 5 + (row + 1) * side), colour)
        for column, y in enumerate(squares)
        for row, colour in enumerate((_WHITE, _TYRE) if column % 2 else (_TYRE, _WHITE))
    ]
    return join(*posts, *banner)


PLAYER = kart_parts(PLAYER_PAINT, (250, 120, 50))
GHOST = kart_parts(GHOST_PAINT, (170, 150, 240))
SHADOW = block(0.05, (2.4, 1.7), (0, 0), (52, 54, 62)).part(np.array([-1]))
ITEM_BOX = join(
    block(0, (0.02, 0.02), (0.3, 0.95), (255, 160, 30), 50),
    block(0, (1, 1), (0.95, 1.6), ITEM_COLOUR, 0.02),
)
OIL = join(
    _puddle(0, 1.0, (150, 90, 220)),
    _puddle(0, 0.88, (14, 12, 22)),
    _puddle(0.2j, 0.3, (70, 50, 110)),
)
ROCKET = join(
    block(0, (1.1, 0.4), (0.4, 0.8), ROCKET_COLOUR),
    block(0.7, (0.3, 0.28), (0.46, 0.74), _WHITE),
    block(-0.45, (0.25, 1.0), (0.56, 0.62), _WHITE),
    block(-0.8, (0.5, 0.24), (0.48, 0.72), ITEM_COLOUR),
)
TREE = join(
    block(0, (0.6, 0.6), (0, 1.6), (115, 80, 50)),
    block(0, (4, 4), (1.6, 5.5), (35, 130, 70), 0.25),
    block(0, (2.8, 2.8), (4.2, 8), (50, 155, 80), 0.02),
)
