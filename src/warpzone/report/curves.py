"""Learning curves, against steps and against time."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from warpzone.report.chart import Chart, Figure, View, as_text, colour, compact, dash, figure
from warpzone.report.seeds import Spread, aligned, over_seeds
from warpzone.report.table import to_csv
from warpzone.report.variants import Trial, Variant

Metric = tuple[str, str]
"""An event and one of its keys."""

_MAIN: dict[Metric, tuple[str, str]] = {
    ("validation", "total_reward"): ("Total evaluation reward", "The frozen agent, for set steps"),
    ("validation", "reward"): ("Evaluation reward", "An episode of the frozen agent"),
    ("validation", "clear_rate"): ("Clear rate", "The frozen agent, from the level's start"),
    ("validation", "finish_rate"): ("Evaluation finish rate", "The frozen agent"),
    ("validation", "mean_q"): ("Mean Q in evaluation", "The highest Q of each step"),
    ("training", "reward"): ("Cumulative reward", "An episode of training, while exploring"),
    ("training", "mean_q"): ("Mean Q", "Of the actions sampled from replay"),
    ("training", "entropy"): ("Entropy", "Of the policy, in nats"),
    ("training", "gail_expert_estimate"): (
        "GAIL expert estimate",
        "How sure the discriminator is of a demonstrated step",
    ),
    ("training", "lap_seconds"): ("Lap time", "Seconds, in the training races that were finished"),
    ("training", "finish_rate"): ("Finish rate", "In training, while exploring"),
    ("training", "clear_rate"): ("Clear rate in training", "While exploring"),
    ("training", "x_pos"): ("Distance", "Pixels into the level when a training episode ends"),
}
_AXES = {"steps": "Steps", "minutes": "Minutes"}
_NOT_CURVES = {"event", "steps", "seconds", "episodes", "bc_epoch"}
_MOST_OTHER_CHARTS = 60
_HEIGHT = 270
_LARGEST = 1e300  # which leaves out what is not finite too


def curve_charts(variants: Sequence[Variant]) -> tuple[list[Chart], list[Chart]]:
    """The main charts, and one for everything else that was logged."""
    logged = [[_series(trial) for trial in variant.trials] for variant in variants]
    found = dict.fromkeys(metric for seeds in logged for series in seeds for metric in series)

    def chart(metric: Metric, title: str, caption: str) -> Chart:
        rows = [[series[metric] for series in seeds if metric in series] for seeds in logged]
        # Cloning plays no steps, so only time can show it.
        axes = [*_AXES] if any(one[0].any() for seeds in rows for one in seeds) else ["minutes"]
        views = {axis: _view(variants, rows, axis, metric[1]) for axis in axes}
        return Chart(title, caption, views, _HEIGHT)

    others = [metric for metric in found if metric not in _MAIN][:_MOST_OTHER_CHARTS]
    return (
        [chart(metric, *words) for metric, words in _MAIN.items() if metric in found],
        [chart((event, key), f"{key} in {event}", "") for event, key in others],
    )


def _series(trial: Trial) -> dict[Metric, np.ndarray]:
    """For each metric, rows of steps, minutes and values."""
    points = defaultdict(list)
    for line in trial.metrics:
        for key, value in line.items():
            if key not in _NOT_CURVES and isinstance(value, int | float) and abs(value) < _LARGEST:
                points[line["event"], key].append((line["steps"], line["seconds"] / 60, value))
    return {metric: np.array(rows, float).T for metric, rows in points.items()}


def _view(variants: Sequence[Variant], rows: list[list[np.ndarray]], axis: str, key: str) -> View:
    is_rate = key.endswith("_rate")
    bands, lines, extremes = [], [], []
    table: list[Sequence[object]] = [["variant", axis, key, "low", "high", "seeds"]]
    for index, (variant, seeds) in enumerate(zip(variants, rows, strict=True)):
        if not seeds:
            continue
        x, values = aligned([(one[list(_AXES).index(axis)], one[2]) for one in seeds])
        spread = over_seeds(values, is_rate)
        bands += _band(index, x, spread)
        lines.append(_line(index, variant.name, x, spread, is_rate))
        extremes += [np.nanmin(values), np.nanmax(values)]
        numbers = zip(x, *map(compact, spread), strict=True)
        table += [[variant.name, *row] for row in numbers]

    # With few seeds an interval can be far wider than the data, which would flatten every curve.
    low, high = (0.0, 1.0) if is_rate else (float(min(extremes)), float(max(extremes)))
    room = (high - low) * (0.03 if is_rate else 0.08) or 1.0
    grid = {"gridcolor": "#e9ecf0", "zeroline": False, "automargin": True}
    x_axis = grid | {"title": {"text": _AXES[axis], "standoff": 6}, "rangemode": "tozero"}
    y_axis = grid | {"range": [low - room, high + room], "tickformat": ".0%" if is_rate else ""}
    margin = {"l": 48, "r": 12, "t": 6, "b": 40}
    return View(figure(bands + lines, xaxis=x_axis, yaxis=y_axis, margin=margin), to_csv(table))


def _line(index: int, name: str, x: np.ndarray, spread: Spread, is_rate: bool) -> Figure:
    value = "%{y:.1%}" if is_rate else "%{y:,.4~r}"
    return {
        "name": as_text(name),
        "meta": index,
        "x": compact(x),
        "y": compact(spread.mean),
        "customdata": spread.seeds.tolist(),
        "mode": "lines" if len(x) > 8 else "lines+markers",
        "line": {"color": colour(index), "dash": dash(index), "width": 2},
        "hovertemplate": value + " at %{x}<br>seeds: %{customdata}",
    }


def _band(index: int, x: np.ndarray, spread: Spread) -> list[Figure]:
    known = spread.seeds > 1
    outline = {
        "meta": index,
        "x": compact(np.concatenate([x[known], x[known][::-1]])),
        "y": compact(np.concatenate([spread.low[known], spread.high[known][::-1]])),
        "mode": "none",
        "fill": "toself",
        "fillcolor": colour(index),
        "opacity": 0.13,
        "hoverinfo": "skip",
        "showlegend": False,
    }
    return [outline] if known.any() else []
