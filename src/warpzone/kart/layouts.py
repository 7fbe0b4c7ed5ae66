"""Tracks described as polygons with rounded corners, and the built-in ones."""

import functools
from importlib.resources import files

import numpy as np
import yaml

from warpzone.kart.track import Track, build_track

_ARC_POINTS = 24


def round_corners(name: str, corners: np.ndarray, radii: np.ndarray, widths: np.ndarray) -> Track:
    """Join complex `corners` by straights and arcs, shrinking the radii that do not fit.

    The start line is halfway along the straight into the first corner.
    """
    leaving = np.roll(corners, -1) - corners
    arriving = np.roll(leaving, 1)
    turns = np.angle(leaving / arriving)
    cut_per_radius = np.tan(np.abs(turns) / 2)
    cuts = radii * cut_per_radius
    room = np.abs(leaving) / (cuts + np.roll(cuts, -1) + 1e-9)
    radii = radii * np.minimum(0.99 * np.minimum(room, np.roll(room, 1)), 1)

    direction = arriving / np.abs(arriving)
    entries = corners - direction * radii * cut_per_radius
    to_pivot = 1j * direction * radii * np.sign(turns)
    sweep = np.exp(1j * np.outer(turns, np.linspace(0, 1, _ARC_POINTS)))
    arcs = (entries[:, None] + to_pivot[:, None] * (1 - sweep)).ravel()
    centre = np.append((arcs[-1] + arcs[0]) / 2, arcs)
    start_width = (widths[-1] + widths[0]) / 2
    return build_track(name, centre, np.append(start_width, widths.repeat(_ARC_POINTS)))


@functools.cache
def built_in_tracks() -> dict[str, Track]:
    layouts = yaml.safe_load(files("warpzone.kart").joinpath("tracks.yaml").read_text("utf-8"))
    tracks = {}
    for name, corners in layouts.items():
        x, y, radii, widths = np.array(corners, float).T
        tracks[name] = round_corners(name, x + 1j * y, radii, widths)
    return tracks
