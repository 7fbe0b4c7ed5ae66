"""Perspective. A point in the world is a row of x, y and height, in metres."""

import copy
import math

import numpy as np
import pygame

Colour = tuple[int, int, int]

HAZE = (205, 228, 240)
SIGHT_METRES = 190.0
_BEHIND_METRES = 6.5
_HEIGHT_METRES = 3.0
_NEAREST_METRES = 1.0
_AT_ONCE = 48


def points(places: np.ndarray, height: float | np.ndarray = 0.0) -> np.ndarray:
    """Complex places on the ground, lifted to a height."""
    world = np.empty((*np.broadcast(places, height).shape, 3))
    world[..., 0], world[..., 1], world[..., 2] = places.real, places.imag, height
    return world


class Camera:
    """Looks level along `direction` from behind `target`, and draws on `surface`."""

    def __init__(
        self, surface: pygame.Surface, target: complex, direction: float, zoom: float
    ) -> None:
        self.surface = surface
        self.direction = direction
        width, height = surface.get_size()
        self.horizon = 0.36 * height
        self.focal_length = 0.92 * height * zoom
        self._middle = width / 2
        cosine, sine = math.cos(direction), math.sin(direction)
        self._eye = points(
            np.array(target - _BEHIND_METRES * complex(cosine, sine)), _HEIGHT_METRES
        )
        self._axes = np.array([[sine, 0, cosine], [-cosine, 0, sine], [0, -1, 0]])

    def onto(self, surface: pygame.Surface) -> "Camera":
        """The same view, drawing on another surface of the same size."""
        other = copy.copy(self)
        other.surface = surface
        return other

    def look_at(self, world: np.ndarray) -> np.ndarray:
        """Points as metres right of, below and ahead of the eye."""
        return (world - self._eye) @ self._axes

    def pixels(self, seen: np.ndarray) -> np.ndarray:
        scale = self.focal_length / np.maximum(seen[..., 2:], _NEAREST_METRES)
        return seen[..., :2] * scale + (self._middle, self.horizon)

    def remoteness(self, quads: np.ndarray) -> np.ndarray:
        """The square of each shape's distance from the eye."""
        return np.square(quads.mean(axis=1) - self._eye).sum(axis=1)

    def fill(self, quads: np.ndarray, colours: np.ndarray, far_first: bool = True) -> None:
        """Draw [n, 4, 3] flat shapes in [n, 3] colours that fade with distance."""
        seen = self.look_at(quads)
        pixels = self.pixels(seen)
        depths, across = seen[..., 2], pixels[..., 0]
        is_cut = depths.min(axis=1) < _NEAREST_METRES
        on_screen = (across.max(axis=1) > 0) & (across.min(axis=1) < 2 * self._middle)
        farthest = depths.max(axis=1)
        in_range = (farthest > _NEAREST_METRES) & (farthest < SIGHT_METRES)
        shown = np.flatnonzero(in_range & (on_screen | is_cut))
        if far_first:
            shown = shown[np.argsort(-self.remoteness(quads[shown]))]
        haze = (depths[shown].mean(axis=1, keepdims=True) / SIGHT_METRES) ** 2
        faded = (colours[shown] * (1 - haze) + haze * HAZE).astype(int)
        # A few lists at a time: thousands would set off the garbage collector, and a stutter.
        for start in range(0, len(shown), _AT_ONCE):
            some = shown[start : start + _AT_ONCE]
            outlines = pixels[some].tolist()
            for at in np.flatnonzero(is_cut[some]):
                outlines[at] = self.pixels(_in_front(seen[some[at]])).tolist()
            for colour, outline in zip(faded[start:][:_AT_ONCE].tolist(), outlines, strict=True):
                pygame.draw.polygon(self.surface, colour, outline)


def _in_front(corners: np.ndarray) -> np.ndarray:
    """The part of a polygon that is far enough ahead of the eye to be projected."""
    kept = []
    for start, end in zip(corners, np.roll(corners, -1, axis=0), strict=True):
        if start[2] >= _NEAREST_METRES:
            kept.append(start)
        if (start[2] >= _NEAREST_METRES) != (end[2] >= _NEAREST_METRES):
            kept.append(start + (end - start) * (_NEAREST_METRES - start[2]) / (end[2] - start[2]))
    return np.array(kept)
