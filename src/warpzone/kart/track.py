"""A track: a closed centre line with a width, cut into nodes at even steps."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d

from warpzone.errors import InputError

NODE_METRES = 2.0
CHECKPOINT_METRES = 40.0
CORNER_CURVATURE = 1 / 100
"""Road that bends more is a corner: it has corner walls, and drifts charge at the full rate."""
BOX_ROW_METRES = 250.0
BOX_REACH = 3.0
"""A kart within this many metres to either side of a row's middle gets its item."""

MIN_LENGTH, MAX_LENGTH = 100.0, 50_000.0
MIN_WIDTH, MAX_WIDTH = 4.0, 60.0
# Past a corner's centre, one place would lie at several distances along the road.
_MAX_HALF_WIDTH_IN_RADII = 0.85
_MAX_TAPER = 0.1

NODE = np.dtype(
    [
        ("x", "f4"),
        ("y", "f4"),
        ("heading", "f4"),  # Radians anticlockwise from +x.
        ("curvature", "f4"),  # Radians a metre up to the next node. Left is positive throughout.
        ("half_width", "f4"),
        ("box_distance", "f4"),  # Of the next row of item boxes, from this lap's start line.
        ("box_offset", "f4"),
    ]
)


@dataclass(frozen=True, eq=False)
class Track:
    name: str
    nodes: np.ndarray
    """NODE records, NODE_METRES apart. The first is on the start line."""

    @property
    def length(self) -> float:
        return len(self.nodes) * NODE_METRES

    @property
    def centre(self) -> np.ndarray:
        """The nodes' places, as complex x + iy."""
        return self.nodes["x"] + 1j * self.nodes["y"]


def build_track(name: str, centre: np.ndarray, width: np.ndarray) -> Track:
    """Lay a road along closely spaced points, given as complex x + iy, starting at the first."""
    check_size(centre, width)
    centre, width = _even_steps(centre - centre[0], width)
    # Curvature is a second derivative, so a survey's small errors would swamp it.
    centre, width = _even_steps(gaussian_filter1d(centre, 1.0, mode="wrap"), width)
    tangent = np.roll(centre, -1) - np.roll(centre, 1)
    curvature = np.angle(np.roll(tangent, -1) * tangent.conj()) / NODE_METRES
    half_width = _fit_corners(width / 2, curvature)
    if 2 * half_width.min() < MIN_WIDTH - 1e-6:
        where = half_width.argmin() * NODE_METRES
        raise InputError(
            f"the corner {where:.0f} m from the start is too sharp for the kart; "
            "check the order of the points, or raise track_scale"
        )
    nodes = np.zeros(len(centre), NODE)
    nodes["x"], nodes["y"] = centre.real, centre.imag
    nodes["heading"], nodes["curvature"] = np.angle(tangent), curvature
    nodes["half_width"] = half_width
    _place_boxes(nodes)
    nodes.flags.writeable = False
    return Track(name, nodes)


def distances_along(centre: np.ndarray) -> np.ndarray:
    """How far along the loop each point is, followed by the loop's length."""
    return np.append(0, np.abs(np.roll(centre, -1) - centre).cumsum())


def check_size(centre: np.ndarray, width: np.ndarray) -> None:
    length = distances_along(centre)[-1]
    if width.min() < MIN_WIDTH:
        problem = f"the road narrows to {width.min():.3g} m and the kart needs {MIN_WIDTH:g} m"
    elif width.max() > MAX_WIDTH:
        problem = f"the road widens to {width.max():.3g} m and the limit is {MAX_WIDTH:g} m"
    elif not MIN_LENGTH <= length <= MAX_LENGTH:
        problem = f"a lap is {length:.6g} m and must be {MIN_LENGTH:g} m to {MAX_LENGTH:,.0f} m"
    else:
        return
    raise InputError(f"{problem}; if the track is not at full size in metres, set track_scale")


def _even_steps(centre: np.ndarray, width: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Resample, stretching the lap by up to half a step so that it is a whole number of them."""
    distances = distances_along(centre)
    length = distances[-1]
    wanted, step = np.linspace(0, length, round(length / NODE_METRES), endpoint=False, retstep=True)
    centre = np.interp(wanted, distances, np.append(centre, centre[0]))
    return centre * NODE_METRES / step, np.interp(wanted, distances, np.append(width, width[0]))


def _fit_corners(half_width: np.ndarray, curvature: np.ndarray) -> np.ndarray:
    """Narrow the road, gradually, wherever a corner is too tight for its width."""
    bend = np.maximum(np.abs(curvature), np.abs(np.roll(curvature, 1)))
    fitted = np.tile(np.minimum(half_width, _MAX_HALF_WIDTH_IN_RADII / (bend + 1e-9)), 3)
    ramp = np.arange(len(fitted)) * NODE_METRES * _MAX_TAPER
    for _ in ("forwards", "backwards"):
        fitted = (np.minimum.accumulate(fitted - ramp) + ramp)[::-1]
    return fitted[len(half_width) : -len(half_width)]


def _place_boxes(nodes: np.ndarray) -> None:
    count = len(nodes)
    row_count = max(1, round(count * NODE_METRES / BOX_ROW_METRES))
    rows = ((np.arange(row_count) + 0.4) * count / row_count).astype(int)
    # Steps of the golden angle scatter the rows across the road without a pattern or a seed.
    across = 0.7 * np.sin(2.4 * np.arange(1, row_count + 1))
    offsets = across * np.maximum(nodes["half_width"][rows] - BOX_REACH, 0)
    laps_ahead, next_row = np.divmod(np.searchsorted(rows, np.arange(count), "right"), row_count)
    nodes["box_distance"] = (rows[next_row] + laps_ahead * count) * NODE_METRES
    nodes["box_offset"] = offsets[next_row]
