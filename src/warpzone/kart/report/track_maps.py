"""The kart's line on a track, coloured by speed."""

import numpy as np

from warpzone.common.chart import Axis, Chart, Line, Marks, Row, Scale, Series, Symbol, View
from warpzone.kart.report.drives import Drive

_KM_AN_HOUR = 3.6
_HEIGHT = 390
_GAP = [[np.nan, np.nan]]
_EVENTS: dict[str, tuple[Symbol, str]] = {
    "Drift boost": ("triangle", "#d81b9a"),
    "Boost or item": ("triangle", "#d81b9a"),
    "Item": ("diamond", "#f08c00"),
    "Wall hit": ("cross", "#e01b24"),
}


def track_map(name: str, drive: Drive, fastest: float) -> Chart:
    line, left, right = map(np.array, (drive.line, drive.left_edge, drive.right_edge))
    # A track is turned so that it lies along the page.
    turn = np.linalg.svd(left - left.mean(0), full_matrices=False)[2].T
    turn[:, 1] *= np.linalg.det(turn)
    line, left, right = ((points @ turn).round(1) for points in (line, left, right))

    speeds = (np.array(drive.speeds) * _KM_AN_HOUR).round(1)
    drifting = np.isin(np.arange(len(line)), drive.drifts)
    events = {event: np.isin(np.arange(len(line)), at) for event, at in _events(drive).items()}
    edges = np.concatenate([left, left[:1], _GAP, right, right[:1]])
    series: list[Series] = [
        Line(*_xy(np.where(drifting[:, None], line, np.nan)), "#dcc6f2", "Drift", width=13),
        Line(*_xy(edges), "#8a93a0", width=1),
        Marks(
            *_xy(line),
            tips=[f"{speed:.0f} km/h" for speed in speeds],
            size=5,
            scale=Scale("km/h", speeds, max(fastest * _KM_AN_HOUR, 1)),
        ),
        Line(*_xy(start_and_arrow(left, right)), name="Start and direction"),
    ]
    for event, happened in events.items():
        symbol, colour = _EVENTS[event]
        series.append(Marks(*_xy(line[happened]), colour, event, symbol=symbol))

    flags = (flag.astype(int) for flag in (drifting, *events.values()))
    rows = [Row(cells) for cells in zip(*line.T, speeds, *flags, strict=True)]
    columns = ("x", "y", "km/h", "drifting", *map(str.lower, events))
    view = View(Axis("x, metres"), Axis("y, metres"), series, columns, rows, is_map=True)
    ending = f"Finished in {drive.seconds:.2f} s" if drive.seconds else "Did not finish"
    counts = "".join(f" {event}: {happened.sum()}." for event, happened in events.items())
    return Chart(f"{drive.track}: {name}", f"{ending}.{counts}", {"map": view}, _HEIGHT)


def _events(drive: Drive) -> dict[str, list[int]]:
    if drive.items is None:
        return {"Boost or item": drive.boosts, "Wall hit": drive.wall_hits}
    return {"Drift boost": drive.boosts, "Item": drive.items, "Wall hit": drive.wall_hits}


def start_and_arrow(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """The start line, and an arrow along the road from beside it, sized to suit the track."""
    across = left[0] - right[0]
    sideways = across / (np.linalg.norm(across) or 1) * np.ptp(left, axis=0).max() / 50
    ahead = np.array([sideways[1], -sideways[0]])
    tail = left[0] + 1.5 * sideways
    tip = tail + 4 * ahead
    head = [tip - ahead + 0.7 * sideways, tip, tip - ahead - 0.7 * sideways]
    return np.array([left[0], right[0], *_GAP, tail, tip, *_GAP, *head])


def _xy(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return points[:, 0], points[:, 1]
