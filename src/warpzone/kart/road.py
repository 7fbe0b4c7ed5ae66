"""Geometry on a track's nodes, here called the road.

A place is a `distance` along the centre line, which keeps growing from lap to lap, and an `offset`
to its left. So a wall is a bound on one number, which no speed can jump, and a track may cross
itself.
"""

import math

import numpy as np

from warpzone.jit.kernels import kernel
from warpzone.kart.track import CHECKPOINT_METRES, NODE_METRES

inlined = kernel(forceinline=True)
"""For small kernels that run every tick, where a call would cost more than the work."""


@inlined
def sine_cosine(angle: float) -> tuple[float, float]:
    """Both to within 1e-6, in a fraction of the library's time: a series for the half angle."""
    half = 0.5 * angle - math.pi * np.rint(angle * (0.5 / math.pi))
    square = half * half
    sine = cosine = 1.0
    for order in (12, 10, 8, 6, 4, 2):
        sine = 1 - sine * (square * (1 / (order * (order + 1))))
        cosine = 1 - cosine * (square * (1 / (order * (order - 1))))
    return 2 * half * sine * cosine, 2 * cosine * cosine - 1


@inlined
def road_of(nodes: np.ndarray, starts: np.ndarray, track: int) -> np.ndarray:
    """One track's part of the nodes of many."""
    # The index may come from a saved state, which nothing has checked.
    track %= len(starts) - 1
    return nodes[starts[track] : starts[track + 1]]


@inlined
def lap_metres(road: np.ndarray) -> float:
    return len(road) * NODE_METRES


@inlined
def locate(road: np.ndarray, distance: float) -> tuple[int, int, float]:
    """The nodes behind and ahead of a place, and the share of the way between them."""
    steps = math.floor(distance / NODE_METRES)
    # Dividing is slow, and the first lap does not need it.
    behind = steps if 0 <= steps < len(road) else steps % len(road)
    return behind, behind + 1 if behind + 1 < len(road) else 0, distance / NODE_METRES - steps


@inlined
def shape_at(road: np.ndarray, distance: float) -> tuple[float, float, float]:
    """The road's heading, curvature and half width."""
    behind, ahead, share = locate(road, distance)
    node = road[behind]
    heading = node.heading + node.curvature * share * NODE_METRES
    half_width = node.half_width + share * (road[ahead].half_width - node.half_width)
    return heading, node.curvature, half_width


@inlined
def centre_at(road: np.ndarray, distance: float) -> tuple[float, float]:
    behind, ahead, share = locate(road, distance)
    start, end = road[behind], road[ahead]
    return start.x + share * (end.x - start.x), start.y + share * (end.y - start.y)


@inlined
def world_position(road: np.ndarray, distance: float, offset: float) -> tuple[float, float]:
    x, y = centre_at(road, distance)
    sine, cosine = sine_cosine(shape_at(road, distance)[0])
    return x - offset * sine, y + offset * cosine


@inlined
def travel(
    road: np.ndarray, distance: float, offset: float, direction: float, metres: float
) -> tuple[float, float]:
    """The place that a short, straight move in a compass `direction` leads to."""
    heading, curvature, _ = shape_at(road, distance)
    sine, cosine = sine_cosine(direction - heading)
    # The inside of a corner is shorter than the centre line.
    return distance + metres / (1 - curvature * offset) * cosine, offset + metres * sine


@inlined
def checkpoints_a_lap(road: np.ndarray) -> int:
    return int(lap_metres(road) / CHECKPOINT_METRES + 0.5)


@inlined
def checkpoints_along(road: np.ndarray, distance: float) -> float:
    """A distance counted in checkpoints: they stand at the whole numbers."""
    return distance * checkpoints_a_lap(road) / lap_metres(road)


@inlined
def next_boxes(road: np.ndarray, distance: float) -> tuple[float, float]:
    """The distance and offset of the next row of item boxes."""
    behind = locate(road, distance)[0]
    lap_start = (math.floor(distance / NODE_METRES) - behind) * NODE_METRES
    return lap_start + road[behind].box_distance, road[behind].box_offset
