"""The chase camera's picture of a race, at any moment of the last step."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pygame

from warpzone.errors import InputError
from warpzone.jit.kernels import Record
from warpzone.kart.drawing import models
from warpzone.kart.drawing.camera import Camera, Colour, points
from warpzone.kart.drawing.dashboard import Dashboard
from warpzone.kart.drawing.scenery import Scenery, draw_backdrop
from warpzone.kart.physics import BOOST_SPEED, TOP_SPEED, boost_level
from warpzone.kart.road import next_boxes, world_position
from warpzone.kart.state import STEP_SECONDS, TICKS_A_STEP
from warpzone.kart.track import BOX_REACH, Track

DEFAULT_SIZE = (960, 540)
_MIN_SIDE, _MAX_SIDE = 64, 4096
_GHOST_OPACITY = 150
_FLAME_COLOURS = ((255, 110, 30), (255, 225, 110))


@dataclass(frozen=True)
class Pose:
    distance: float
    place: complex
    nose: float
    camera: float
    speed: float


class KartView:
    _dashboard_kind = Dashboard

    def __init__(self, simulation: Any, size: tuple[int, int] = DEFAULT_SIZE) -> None:
        if not all(_MIN_SIDE <= side <= _MAX_SIDE for side in size):
            raise InputError(f"a picture's sides must be {_MIN_SIDE} to {_MAX_SIDE}, not {size}")
        self._simulation = simulation
        self._surface = pygame.Surface(size)
        self._ghost_layer = pygame.Surface(size, pygame.SRCALPHA)
        self._ghost_layer.set_alpha(_GHOST_OPACITY)
        self._show(simulation.tracks[0])

    def draw(self, index: int = 0, moment: float = 1.0, ghost: Record = None) -> pygame.Surface:
        """Kart `index` at a `moment` from 0, before its last step, to 1, after it.

        `ghost` is a row of any simulation's `states`, on the same track. The next call draws over
        the same surface.
        """
        kart = self._simulation.states[index]
        track = self._track_of(kart)
        pose = pose_of(kart, track, moment)
        seconds = max(kart["seconds"] - (1 - moment) * STEP_SECONDS, 0)
        shadow = models.SHADOW.placed(pose.place, pose.nose)
        camera, standing = self._draw_ground(kart, pose, seconds, [shadow])
        camera.fill(standing.quads, standing.colours)
        dots = [(pose.place, models.PLAYER_PAINT)]
        if ghost is not None:
            ghost_pose = pose_of(ghost, track, 1.0 if _has_stopped(ghost, kart) else moment)
            self._draw_ghost(camera, ghost_pose)
            dots.insert(0, (ghost_pose.place, models.GHOST_PAINT))
        _draw_kart(camera, models.PLAYER, pose)
        draw_effects(camera, kart, pose, seconds)
        self._dashboard.draw(kart, seconds, dots)
        return self._surface

    def picture(self, index: int = 0, moment: float = 1.0, ghost: Record = None) -> np.ndarray:
        """What `draw` draws, as a new uint8 [height, width, 3] array."""
        return pixels_of(self.draw(index, moment, ghost))

    def _track_of(self, kart: Record) -> Track:
        track = self._simulation.tracks[kart["track"]]
        if track is not self._track:
            self._show(track)
        return track

    def _draw_ground(
        self, kart: Record, pose: Pose, seconds: float, marks: list[models.Model]
    ) -> tuple[Camera, models.Model]:
        """Returns the camera, and what stands on the ground."""
        zoom = np.interp(pose.speed, (TOP_SPEED, BOOST_SPEED), (1, 0.9))
        camera = Camera(self._surface, pose.place, pose.camera, float(zoom))
        near = self._scenery.is_near(pose.distance)
        draw_backdrop(camera)
        ground = models.join(self._scenery.ground(near), *marks)
        camera.fill(ground.quads, ground.colours, far_first=False)
        return camera, models.join(self._scenery.standing(near), *self._boxes(kart, pose, seconds))

    def _show(self, track: Track) -> None:
        self._track = track
        self._scenery = Scenery(track)
        self._dashboard = self._dashboard_kind(self._surface, track, self._simulation.settings.laps)

    def _boxes(self, kart: Record, pose: Pose, seconds: float) -> list[models.Model]:
        """The row ahead, or the one just missed until the camera has passed it."""
        road = self._track.nodes
        distance, offset = next_boxes(road, pose.distance - 8)
        taken = distance <= kart["last_boxes"]
        if taken or not self._simulation.settings.items:
            return []
        offsets = offset + np.array([-0.6, 0, 0.6]) * BOX_REACH
        places = [complex(*world_position(road, distance, across)) for across in offsets]
        return [models.ITEM_BOX.placed(place, 2.5 * seconds) for place in places]

    def _draw_ghost(self, camera: Camera, pose: Pose) -> None:
        self._ghost_layer.fill((0, 0, 0, 0))
        _draw_kart(camera.onto(self._ghost_layer), models.GHOST, pose)
        self._surface.blit(self._ghost_layer)


def pixels_of(surface: pygame.Surface) -> np.ndarray:
    pixels = bytearray(pygame.image.tobytes(surface, "RGB"))
    return np.frombuffer(pixels, np.uint8).reshape(surface.get_height(), -1, 3)


def pose_of(kart: Record, track: Track, moment: float) -> Pose:
    ticks = range(TICKS_A_STEP + 1)
    distance, offset, nose, camera, speed = (
        float(np.interp(moment * TICKS_A_STEP, ticks, values)) for values in kart["trail"].T
    )
    place = complex(*world_position(track.nodes, distance, offset))
    return Pose(distance, place, nose, camera, speed)


def _has_stopped(ghost: Record, kart: Record) -> bool:
    """Whether the ghost's race ended before the step that is being drawn."""
    return bool(ghost["ticks"] <= kart["ticks"] - TICKS_A_STEP)


def _draw_kart(camera: Camera, layers: list[models.Model], pose: Pose) -> None:
    for layer in layers:
        placed = layer.placed(pose.place, pose.nose)
        camera.fill(placed.quads, placed.colours)


def draw_effects(camera: Camera, kart: Record, pose: Pose, seconds: float) -> None:
    # Seeded by the clock, so that one moment always gives one picture.
    rng = np.random.default_rng(round(seconds * 60))

    def spray(source: complex, height: float, spread: float, size: float, colour: Colour) -> None:
        age = rng.random(14)
        scatter = rng.normal(size=(2, len(age))) * spread * age
        places = pose.place + (source - 1.1 * age + 1j * scatter[0]) * np.exp(1j * pose.nose)
        seen = camera.look_at(points(places, height + np.abs(scatter[1])))
        radii = size * (1.2 - age) * camera.focal_length / seen[:, 2]
        for pixel, radius in zip(camera.pixels(seen).tolist(), radii.tolist(), strict=True):
            pygame.draw.circle(camera.surface, colour, pixel, radius)

    level = boost_level(kart["charge"])
    for side in (-1j, 1j):
        if kart["drift"]:
            spray(-0.9 + 0.6 * side, 0.05, 0.3, 0.05 + 0.025 * level, models.SPARK_COLOURS[level])
        if kart["boost_ticks"]:
            for size, colour in zip((0.14, 0.07), _FLAME_COLOURS, strict=True):
                spray(-1.1 + 0.2 * side, 0.35, 0.04, size, colour)
