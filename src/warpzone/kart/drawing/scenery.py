"""Everything that stands still: sky, hills, road, walls and trees."""

import functools

import numpy as np
import pygame
from scipy.spatial import KDTree

from warpzone.kart.drawing.camera import HAZE, SIGHT_METRES, Camera, Colour, points
from warpzone.kart.drawing.models import TREE, Model, join, start_gate
from warpzone.kart.track import CORNER_CURVATURE, NODE_METRES, Track

_SKY = (70, 150, 235)
_GRASS = (96, 178, 84)
_TARMAC = ((88, 91, 102), (83, 86, 97))
_WHITE = (240, 240, 240)
_BLACK = (30, 30, 34)
_CORNER_WALL = (228, 62, 58)
_STRAIGHT_WALL = (52, 104, 205)
_WALL_METRES = 0.8
_NODES_A_TREE = 7
# Colour, height as a share of the picture, and how many peaks go round the horizon.
_HILLS = (((168, 198, 226), 0.075, 9), ((146, 194, 186), 0.036, 14))


def draw_backdrop(camera: Camera) -> None:
    width, height = camera.surface.get_size()
    camera.surface.blit(_sky_and_grass(width, height, camera.horizon))
    across = np.linspace(0, width, 96)
    compass = camera.direction - np.arctan((across - width / 2) / camera.focal_length)
    for colour, size, peaks in _HILLS:
        ridge = 1.2 + 0.6 * np.sin(peaks * compass) + 0.45 * np.sin(4 * compass + peaks)
        ridge += 0.15 * np.sin((3 * peaks + 2) * compass)
        outline = np.column_stack([across, camera.horizon - size * height * ridge]).tolist()
        base = [[width, camera.horizon], [0, camera.horizon]]
        pygame.draw.polygon(camera.surface, colour, outline + base)


@functools.lru_cache(maxsize=4)
def _sky_and_grass(width: int, height: int, horizon: float) -> pygame.Surface:
    rows = (0, horizon, horizon + 0.012 * height, horizon + 0.05 * height)
    shades = np.array([_SKY, HAZE, HAZE, _GRASS]).T
    column = np.stack([np.interp(range(height), rows, shade) for shade in shades], axis=-1)
    surface = pygame.Surface((width, height))
    pygame.surfarray.blit_array(surface, np.tile(column.astype(int), (width, 1, 1)))
    return surface


class Scenery:
    """One track's shapes, each tied to a node.

    Only the stretch around the kart is drawn. Where a track crosses itself, the other road and its
    walls would otherwise seem to block the way.
    """

    def __init__(self, track: Track) -> None:
        nodes = track.nodes
        self._centre = track.centre
        self._leftwards = 1j * np.exp(1j * nodes["heading"])
        half = nodes["half_width"]
        self._index = index = np.arange(len(nodes))
        stripe = (index // 2 % 2 == 0)[:, None]
        in_corner = (np.abs(nodes["curvature"]) > CORNER_CURVATURE)[:, None]
        wall = np.where(stripe, np.where(in_corner, _CORNER_WALL, _STRAIGHT_WALL), _WHITE)

        self._dashes = index[index % 5 == 3]
        self._flat = [
            self._strip((half, 0), (-half, 0), np.where(stripe, *_TARMAC)),
            *(
                self._strip((side * (half - 0.5), 0), (side * (half - 0.3), 0), _WHITE)
                for side in (-1, 1)
            ),
        ]
        self._dash = self._strip((0.1, 0), (-0.1, 0), (225, 215, 170))
        self._walls = [
            self._strip((side * half, 0), (side * half, _WALL_METRES), wall * shade)
            for side, shade in ((1, 1.0), (-1, 0.9))
        ]
        self._line = _start_line(half[0]).placed(self._centre[0], nodes["heading"][0])
        self._gate = start_gate(half[0]).placed(self._centre[0], nodes["heading"][0])
        self._trees, self._tree_nodes = self._plant_trees(half)

    def is_near(self, distance: float) -> np.ndarray:
        """For each node, whether it is on the stretch that is drawn."""
        count = len(self._index)
        ahead = (self._index - distance / NODE_METRES) % count
        return np.minimum(ahead, count - ahead) < SIGHT_METRES / NODE_METRES

    def ground(self, near: np.ndarray) -> Model:
        parts = [strip.part(near) for strip in self._flat]
        parts.append(self._dash.part(self._dashes[near[self._dashes]]))
        return join(*parts, self._line) if near[0] else join(*parts)

    def standing(self, near: np.ndarray) -> Model:
        parts = [
            *(wall.part(near) for wall in self._walls),
            self._trees.part(near[self._tree_nodes]),
        ]
        return join(*parts, self._gate) if near[0] else join(*parts)

    def _strip(
        self,
        first: tuple[np.ndarray | float, float],
        second: tuple[np.ndarray | float, float],
        colours: np.ndarray | Colour,
    ) -> Model:
        """A ribbon all the way round, between two edges given as offset and height."""
        one, other = (
            points(self._centre + self._leftwards * offset, height)
            for offset, height in (first, second)
        )
        quads = np.stack([one, other, np.roll(other, -1, axis=0), np.roll(one, -1, axis=0)], axis=1)
        return Model(quads, np.broadcast_to(colours, (len(quads), 3)))

    def _plant_trees(self, half_width: np.ndarray) -> tuple[Model, np.ndarray]:
        """All the trees, and the node that each of their quads belongs to."""
        rng = np.random.default_rng(0)
        beside = self._index[::_NODES_A_TREE]
        offsets = rng.choice([-1, 1], len(beside)) * (
            half_width[beside] + rng.uniform(5, 30, len(beside))
        )
        places = self._centre[beside] + self._leftwards[beside] * offsets
        gaps, nearest = KDTree(points(self._centre)).query(points(places))
        # A tree that would stand on another stretch of road shrinks to nothing.
        sizes = rng.uniform(0.7, 1.3, len(beside)) * (gaps > half_width[nearest] + 4)
        trees = [
            TREE.placed(place, size * 9, size) for place, size in zip(places, sizes, strict=True)
        ]
        return join(*trees), beside.repeat(len(TREE.quads))


def _start_line(half_width: float) -> Model:
    side = 2 * half_width / 14
    row, column = np.indices((2, 14)).reshape(2, -1)
    corners = (row - 1 + 1j * (column - 7))[:, None] + np.array([0, 1, 1 + 1j, 1j])
    return Model(points(corners * side), np.where((row + column)[:, None] % 2, _WHITE, _BLACK))
