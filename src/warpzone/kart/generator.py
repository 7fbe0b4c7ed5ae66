"""Random tracks, whose widths, corners and straights span those of real circuits."""

import functools

import numpy as np

from warpzone.errors import InputError
from warpzone.kart.layouts import round_corners
from warpzone.kart.track import NODE_METRES, Track

MIN_RADIUS = 6.0
_VERGE = 2.0
_HAIRPIN_CHANCE = 0.1
_CHICANE_CHANCE = 0.15


@functools.lru_cache(maxsize=4096)
def generate_track(seed: int, index: int, compound_share: float = 0) -> Track:
    """Track `index` of a seed's endless series. Even ones run anticlockwise, odd ones clockwise."""
    rng = np.random.default_rng([seed, index])
    while True:
        corners, radii = _add_features(_outline(rng), rng)
        if compound_share:
            corners, radii = _split_corners(corners, radii, compound_share, rng)
        # Most circuits are narrow, and narrow roads take the most learning.
        usual_width = 8.5 * 2.8 ** (rng.random() ** 2.5)
        widths = usual_width * rng.uniform(0.8, 1.25, len(corners))
        corners = corners.conj() if index % 2 else corners
        try:
            track = round_corners(f"generated-{seed}-{index}", corners, radii, widths)
        except InputError:
            continue
        if np.abs(track.nodes["curvature"]).max() <= 1 / MIN_RADIUS and not overlaps(track):
            return track


def overlaps(track: Track) -> bool:
    """Whether two separate stretches of road touch."""
    stride = 4
    centre, half_width = track.centre[::stride], track.nodes["half_width"][::stride]
    needed = np.add.outer(half_width, half_width) + _VERGE
    first, second = np.nonzero(np.abs(np.subtract.outer(centre, centre)) < needed)
    apart = np.abs(first - second) * stride * NODE_METRES
    return bool((np.minimum(apart, track.length - apart) > 2 * needed[first, second]).any())


def _outline(rng: np.random.Generator) -> np.ndarray:
    """A polygon around the origin whose longest side leads into its first corner."""
    count = rng.integers(6, 17)
    angles = (np.arange(count) + rng.uniform(-0.35, 0.35, count)) * 2 * np.pi / count
    corners = _log_uniform(rng, 130, 380) * rng.uniform(0.35, 1, count) * np.exp(1j * angles)
    # A few tracks are stretched a long way, for the straights.
    corners = corners.real * 5 ** (rng.random() ** 4) + 1j * corners.imag
    return np.roll(corners, -np.abs(corners - np.roll(corners, 1)).argmax())


def _add_features(outline: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Give each corner a radius, and break some of the sides with a hairpin or a chicane."""
    corners: list[complex] = []
    radii: list[float] = []
    for side, (start, end) in enumerate(zip(outline, np.roll(outline, -1), strict=True), 1):
        corners.append(start)
        radii.append(_log_uniform(rng, 9, 300))
        length, choice = abs(end - start), rng.random()
        if length < 110 or side == len(outline) or choice > _HAIRPIN_CHANCE + _CHICANE_CHANCE:
            continue
        # Shapes are drawn along the real axis, with the outside of the track below it.
        if choice < _HAIRPIN_CHANCE:
            radius, depth = _log_uniform(rng, 7, 25), rng.uniform(60, 150)
            shape = np.array([-1.5, -1, 1, 1.5]) * radius - np.array([0, 1j, 1j, 0]) * depth
            radii += [_log_uniform(rng, 12, 60), radius, radius, _log_uniform(rng, 12, 60)]
        else:
            shape = np.array([-1, 1]) * (rng.uniform(4, 16) + rng.uniform(-16, 16) * 1j)
            radii += [_log_uniform(rng, 9, 35)] * 2
        corners += list((start + end) / 2 + shape * (end - start) / length)
    return np.array(corners), np.array(radii)


def _split_corners(
    corners: np.ndarray, radii: np.ndarray, share: float, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Make some corners of two arcs, so that they tighten, open out, or have two apexes."""
    leaving = np.roll(corners, -1) - corners
    split = [(corners[0], radii[0])]
    for corner, radius, into, out in zip(
        corners[1:], radii[1:], leaving, leaving[1:], strict=False
    ):
        turn, first_part = abs(np.angle(out / into)), rng.uniform(0.25, 0.75)
        turns = turn * np.array([first_part, 1 - first_part])
        arcs = rng.permutation([_log_uniform(rng, 6.5, 25), _log_uniform(rng, 10, 60)])
        chord = arcs @ np.tan(turns / 2) + rng.uniform(1, 20)
        before, after = chord * np.sin(turns[::-1]) / np.sin(turn) / np.abs([into, out])
        if rng.random() < share and max(before, after) < 0.45:
            split += [(corner - before * into, arcs[0]), (corner + after * out, arcs[1])]
        else:
            split.append((corner, radius))
    return np.array([corner for corner, _ in split]), np.array([radius for _, radius in split])


def _log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return low * (high / low) ** rng.random()
