"""The chase camera's picture of a race of several karts, from behind the first."""

import dataclasses
import math
from collections.abc import Iterator, Sequence

import numpy as np
import pygame

from warpzone.jit.kernels import Record
from warpzone.kart.drawing import models
from warpzone.kart.drawing.camera import SIGHT_METRES, Camera, points
from warpzone.kart.drawing.view import KartView, Pose, draw_effects, pose_of
from warpzone.kart.physics import KART_RADIUS
from warpzone.kart.racing import items
from warpzone.kart.racing.contact import gap
from warpzone.kart.racing.dashboard import RaceDashboard
from warpzone.kart.racing.state import OIL, ROCKET
from warpzone.kart.road import shape_at, world_position
from warpzone.kart.state import TICK_SECONDS, TICKS_A_STEP

_PARTS = [models.kart_parts(paint, models.SUIT) for _, paint in models.PAINTS]
_KARTS = [models.join(*parts) for parts in _PARTS]
_LAYERS = np.repeat(range(len(_PARTS[0])), [len(part.quads) for part in _PARTS[0]])
_EFFECTS_METRES = 40.0
_MOST_GLOWING = 4
_BEHIND_METRES = 4.5
_GONE_SECONDS = 3.0
_GO_SECONDS = 0.8


class RaceView(KartView):
    _dashboard_kind = RaceDashboard
    _dashboard: RaceDashboard

    def draw(self, index: int = 0, moment: float = 1.0, ghost: Record = None) -> pygame.Surface:
        return self.draw_race(self._simulation.states[index], moment)

    def draw_race(
        self, race: Record, moment: float = 1.0, countdown: int = 0, names: Sequence[str] = ()
    ) -> pygame.Surface:
        """At a `moment` of its latest step, which may be under way. With `names`, its results."""
        karts = race["karts"][: self._simulation.karts]
        road = self._track_of(race).nodes
        ticks = max((race["ticks"] - 1) // TICKS_A_STEP + moment, 0) * TICKS_A_STEP
        seconds, ticks_ago = ticks * TICK_SECONDS, race["ticks"] - ticks
        poses = [self._pose(kart, moment, seconds, ticks_ago) for kart in karts]
        gaps = [gap(road, poses[0].distance, pose.distance) for pose in poses]
        sizes = [1.0, *(_size(kart, seconds) for kart in karts[1:])]
        shown = [
            n for n, size in enumerate(sizes) if size and -_BEHIND_METRES < gaps[n] < SIGHT_METRES
        ]

        marks = [models.SHADOW.placed(poses[n].place, poses[n].nose, sizes[n]) for n in shown]
        marks[:0] = self._hazards(race, OIL, poses[0], ticks_ago)
        camera, standing = self._draw_ground(karts[0], poses[0], seconds, marks)
        standing = models.join(standing, *self._hazards(race, ROCKET, poses[0], ticks_ago))
        bodies = {n: _KARTS[n].placed(poses[n].place, poses[n].nose, sizes[n]) for n in shown}
        glowing = [n for n in shown if -2 < gaps[n] < _EFFECTS_METRES and _has_effects(karts[n])]
        # Sparks are slow to draw, so only the nearest karts have them, and any with a shield.
        glowing.sort(key=lambda n: (not karts[n]["shield_ticks"]) * abs(gaps[n]))
        for n in _draw_far_first(camera, standing, bodies, glowing[:_MOST_GLOWING]):
            draw_effects(camera, karts[n], poses[n], seconds)
            _draw_shield(camera, karts[n], poses[n])

        if names:
            self._dashboard.draw_results(karts, names)
            return self._surface
        dots = [(pose.place, paint) for pose, (_, paint) in zip(poses, models.PAINTS, strict=False)]
        self._dashboard.draw(karts[0], seconds, dots[::-1])
        self._dashboard.draw_standings(karts)
        if countdown or 0 < seconds < _GO_SECONDS:
            self._dashboard.draw_countdown(countdown)
        if _is_chased(race, road):
            self._dashboard.draw_warning()
        return self._surface

    def _pose(self, kart: Record, moment: float, seconds: float, ticks_ago: float) -> Pose:
        pose, since = pose_of(kart, self._track, moment), seconds - kart["seconds"]
        if kart["finished"] and since > 0:
            return self._rolled_on(pose_of(kart, self._track, 1.0), kart, since)
        spin = (kart["spin_ticks"] + ticks_ago - items.SAFE_TICKS) / items.SPIN_TICKS
        turned = 2 * math.tau * spin**2 if 0 < spin < 1 else 0.0
        return dataclasses.replace(pose, nose=pose.nose + turned)

    def _rolled_on(self, pose: Pose, kart: Record, seconds: float) -> Pose:
        """A finisher is out of the race. It is shown slowing down along the road."""
        road = self._track.nodes
        distance = pose.distance + pose.speed * _GONE_SECONDS * -math.expm1(
            -seconds / _GONE_SECONDS
        )
        heading, _, half_width = shape_at(road, distance)
        offset = np.clip(kart["offset"], KART_RADIUS - half_width, half_width - KART_RADIUS)
        turn = (heading - pose.camera + math.pi) % math.tau - math.pi
        direction = pose.camera + turn * min(2 * seconds, 1)
        place = complex(*world_position(road, distance, offset))
        return Pose(distance, place, direction, direction, pose.speed)

    def _hazards(self, race: Record, kind: int, own: Pose, ticks_ago: float) -> list[models.Model]:
        road, placed = self._track.nodes, []
        model, speed = (models.OIL, 0.0) if kind == OIL else (models.ROCKET, items.ROCKET_SPEED)
        for hazard in _live(race, kind):
            distance = hazard["distance"] - speed * ticks_ago * TICK_SECONDS
            if abs(gap(road, own.distance, distance)) < SIGHT_METRES:
                place = complex(*world_position(road, distance, hazard["offset"]))
                placed.append(model.placed(place, shape_at(road, distance)[0]))
        return placed


def _live(race: Record, kind: int) -> np.ndarray:
    hazards = race["hazards"]
    return hazards[(hazards["ticks"] > 0) & (hazards["kind"] == kind)]


def _has_stopped(kart: Record) -> bool:
    return bool(kart["finished"] or kart["out_of_time"])


def _has_effects(kart: Record) -> bool:
    return not _has_stopped(kart) and any(kart[x] for x in ("drift", "boost_ticks", "shield_ticks"))


def _size(kart: Record, seconds: float) -> float:
    """One that has stopped is no longer solid, so it shrinks away."""
    left = _GONE_SECONDS * kart["finished"] + 0.3 - (seconds - kart["seconds"])
    return float(np.clip(left / 0.3, 0, 1)) if _has_stopped(kart) else 1.0


def _is_chased(race: Record, road: np.ndarray) -> bool:
    own = race["karts"][0]
    return not _has_stopped(own) and any(
        rocket["owner"]
        and 0 < gap(road, rocket["distance"], own["distance"]) < items.ROCKET_SIGHT_METRES
        for rocket in _live(race, ROCKET)
    )


def _draw_far_first(
    camera: Camera, standing: models.Model, karts: dict[int, models.Model], pauses: list[int]
) -> Iterator[int]:
    """Each kart comes whole, at its own distance. Those in `pauses` are yielded once drawn."""
    parts, nearest = [camera.remoteness(standing.quads)], {}
    for number, kart in karts.items():
        own = camera.remoteness(kart.quads)
        parts.append(own.mean() + 1e-6 * (own - own.mean()) - 0.01 * _LAYERS)
        nearest[number] = parts[-1].min()
    keys = np.concatenate(parts)
    order, everything, done = np.argsort(-keys), models.join(standing, *karts.values()), 0
    for pause in [*sorted(pauses, key=lambda number: -nearest[number]), None]:
        end = len(keys) if pause is None else int((keys >= nearest[pause]).sum())
        some, done = everything.part(order[done:end]), end
        camera.fill(some.quads, some.colours, far_first=False)
        if pause is not None:
            yield pause


def _draw_shield(camera: Camera, kart: Record, pose: Pose) -> None:
    """It blinks in its last second."""
    ticks = kart["shield_ticks"]
    seen = camera.look_at(points(np.array(pose.place), 0.6))
    if ticks and (ticks > 50 or ticks // 10 % 2) and seen[2] > 2:
        radius = 1.35 * camera.focal_length / seen[2]
        middle, width = camera.pixels(seen).tolist(), max(1, round(radius / 22))
        pygame.draw.aacircle(camera.surface, models.SHIELD_COLOUR, middle, radius, width)
