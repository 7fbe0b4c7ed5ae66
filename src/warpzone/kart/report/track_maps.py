"""The kart's line on each track, coloured by speed."""

from collections.abc import Sequence

import numpy as np

from warpzone.report.chart import Chart, Figure, View, compact, figure
from warpzone.report.table import to_csv
from warpzone.report.variants import Trial, Variant
from warpzone.runs.result import Drive

_KM_AN_HOUR = 3.6
_HEIGHT = 350


def track_maps(variants: Sequence[Variant]) -> dict[str, list[Chart]]:
    """A chart for each track, for the first judged run of each variant."""
    drives = {}
    for variant in variants:
        if trial := next(filter(_drives, variant.trials), None):
            drives[trial.name, variant.name] = _drives(trial)
    fastest = max((max(drive.speeds) for own in drives.values() for drive in own), default=0)
    return {run: [_chart(name, d, fastest) for d in own] for (run, name), own in drives.items()}


def _drives(trial: Trial) -> list[Drive]:
    verdicts = trial.result.verdicts.values() if trial.result else []
    return [drive for verdict in verdicts for drive in verdict.drives]


def _chart(name: str, drive: Drive, fastest: float) -> Chart:
    line, speeds = np.array(drive.line), np.array(drive.speeds) * _KM_AN_HOUR
    left, right = np.array(drive.left_edge), np.array(drive.right_edge)
    # A track is turned so that it lies along the page.
    turn = np.linalg.svd(left - left.mean(0), full_matrices=False)[2].T
    turn[:, 1] *= np.linalg.det(turn)
    line, left, right = line @ turn, left @ turn, right @ turn

    steps = np.arange(len(line))
    drifts, boosts, hits = (
        np.isin(steps, s) for s in (drive.drifts, drive.boosts, drive.wall_hits)
    )
    edges = np.concatenate([left, left[:1], [[np.nan, np.nan]], right, right[:1]])
    scale = {"title": {"text": "km/h"}, "thickness": 10, "len": 0.7, "outlinewidth": 0}
    by_speed: Figure = {
        "color": compact(speeds.round()),
        "colorscale": "Viridis",
        "colorbar": scale,
    }
    by_speed |= {"cmin": 0, "cmax": max(fastest * _KM_AN_HOUR, 1), "size": 5}
    traces = [
        _trace(
            np.where(drifts[:, None], line, np.nan),
            name="Drift",
            line={"color": "#dcc6f2", "width": 13},
        ),
        _trace(edges, showlegend=False, line={"color": "#8a93a0", "width": 1}),
        _trace(np.array([left[0], right[0]]), name="Start", line={"color": "black", "width": 4}),
        _trace(
            line,
            showlegend=False,
            marker=by_speed,
            hovertemplate="%{marker.color} km/h<extra></extra>",
        ),
        _trace(line[boosts], name="Boost", marker=_mark("triangle-up", "#d81b9a")),
        _trace(line[hits], name="Wall hit", marker=_mark("x", "#e01b24")),
    ]
    drawn = figure(
        traces,
        xaxis={"visible": False},
        yaxis={"visible": False, "scaleanchor": "x"},
        showlegend=True,
        legend={"orientation": "h", "x": 0, "y": 0},
    )
    flags = (flag.astype(int) for flag in (drifts, boosts, hits))
    rows = zip(*np.array(drive.line).T, speeds.round(1), *flags, strict=True)
    csv = to_csv([("x", "y", "km/h", "drifting", "boost", "wall hit"), *rows])
    ending = f"Finished in {drive.seconds:.2f} s" if drive.seconds else "Did not finish"
    caption = f"{ending}. Boosts: {boosts.sum()}. Wall hits: {hits.sum()}."
    return Chart(f"{drive.track}: {name}", caption, {"map": View(drawn, csv)}, _HEIGHT)


def _mark(symbol: str, colour: str) -> Figure:
    return {"symbol": symbol, "color": colour, "size": 10, "line": {"color": "white", "width": 1}}


def _trace(points: np.ndarray, **style: object) -> Figure:
    x, y = (compact(column.round(1)) for column in points.T)
    mode = "markers" if "marker" in style else "lines"
    hover = {} if "hovertemplate" in style else {"hoverinfo": "skip"}
    return {"x": x, "y": y, "mode": mode, **hover, **style}
