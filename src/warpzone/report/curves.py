"""Learning curves, against steps and against time."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from warpzone.common.chart import Area, Axis, Chart, Line, Row, Series, View, colour_of, dash_of
from warpzone.envs.game import Game, Measure
from warpzone.report.seeds import Spread, aligned, over_seeds
from warpzone.report.table import Cell, Number, Table
from warpzone.report.variants import Trial, Variant

Metric = tuple[str, str]
"""An event and one of its keys."""
Logged = dict[str, np.ndarray]
"""The values of a run's metric, and where they lie on each axis."""


class Words(NamedTuple):
    title: str
    unit: str
    caption: str


class Curves(NamedTuple):
    main: list[Chart]
    others: list[Chart]
    logged_once: Table | None
    """The metrics of which no run has the two values that a curve needs."""


_FROZEN, _EXPLORING = "The frozen agent, in validation", "In training, while exploring"
_EVENTS = {"validation": _FROZEN, "training": _EXPLORING}
_REWARD, _Q = "Reward an episode", "Q, discounted reward"
_OF_LEARNERS: dict[Metric, Words] = {
    ("validation", "total_reward"): Words("Total evaluation reward", "Total reward", _FROZEN),
    ("validation", "reward"): Words("Evaluation reward", _REWARD, _FROZEN),
    ("validation", "mean_q"): Words("Mean Q in evaluation", _Q, "The highest Q of each step"),
    ("training", "reward"): Words("Cumulative reward", _REWARD, _EXPLORING),
    ("training", "mean_q"): Words("Mean Q", _Q, "Of the actions sampled from replay"),
    ("training", "entropy"): Words("Entropy", "Entropy, nats", "Of the policy"),
    ("training", "gail_expert_estimate"): Words(
        "GAIL expert estimate",
        "Probability",
        "How sure the discriminator is of a demonstrated step",
    ),
    ("cloning", "bc_loss"): Words("Cloning loss", "Loss a step", "On the demonstrations learned"),
    ("cloning", "bc_held_out_loss"): Words(
        "Held-out cloning loss", "Loss a step", "On the demonstrations that were held out"
    ),
}
_AXES = {"steps": "Environment steps", "minutes": "Time, minutes", "epochs": "Epochs"}
_NOT_CURVES = {"event", "steps", "seconds", "episodes", "bc_epoch"}
_MAIN_MEASURES, _MOST_OTHER_CHARTS = 3, 60
_MOST_DOTS = 8
_HEIGHT = 270
_LARGEST = 1e150  # which leaves out what is not finite too


def curves(variants: Sequence[Variant], game: Game) -> Curves:
    variants = [variant for variant in variants if variant.is_trained]  # baselines come after them
    logged = [[_logged(trial) for trial in variant.trials] for variant in variants]
    found = dict.fromkeys(metric for seeds in logged for own in seeds for metric in own)
    main = {metric: words for metric, words in _main_words(game).items() if metric in found}
    headings = {measure.key: measure.heading for measure in game.measures}
    others = {
        (event, key): Words(f"{key} ({event})", headings.get(key, key), "As it was logged")
        for event, key in found
        if (event, key) not in main
    }
    charts: dict[Metric, Chart] = {}
    once: list[list[Cell]] = []
    for metric, words in [*main.items(), *list(others.items())[:_MOST_OTHER_CHARTS]]:
        runs = [[own[metric] for own in seeds if metric in own] for seeds in logged]
        if any(len(run["values"]) > 1 for seeds in runs for run in seeds):
            charts[metric] = _chart(metric, words, variants, runs)
        else:
            once.append([words.title, *(_only_value(metric, seeds) for seeds in runs)])
    names = [variant.name for variant in variants]
    return Curves(
        [chart for metric, chart in charts.items() if metric in main],
        [chart for metric, chart in charts.items() if metric not in main],
        Table("Logged only once", ["Metric", *names], once, "Means over seeds.") if once else None,
    )


def _main_words(game: Game) -> dict[Metric, Words]:
    """The game's measures lead, and the frozen agent comes before the one that explores."""
    words = {}
    for event in _EVENTS:
        for measure in game.measures[:_MAIN_MEASURES]:
            words[event, measure.key] = _measures_words(event, measure)
        words |= {metric: own for metric, own in _OF_LEARNERS.items() if metric[0] == event}
    return words | _OF_LEARNERS


def _measures_words(event: str, measure: Measure) -> Words:
    unit = f"{measure.heading}, % of episodes" if measure.is_rate else measure.heading
    only = f", in {measure.among} episodes" if measure.among else ""
    return Words(f"{measure.heading.partition(',')[0]} ({event})", unit, _EVENTS[event] + only)


def _logged(trial: Trial) -> dict[Metric, Logged]:
    points = defaultdict(list)
    epoch = 0
    for line in trial.metrics:
        epoch += line["event"] == "cloning"
        for key, value in line.items():
            if key not in _NOT_CURVES and isinstance(value, int | float) and abs(value) < _LARGEST:
                place = line["steps"], line["seconds"] / 60, epoch
                points[line["event"], key].append((*place, value))
    return {
        metric: dict(zip([*_AXES, "values"], np.array(rows, float).T, strict=True))
        for metric, rows in points.items()
    }


def _only_value(metric: Metric, seeds: Iterable[Logged]) -> Number | None:
    values = [run["values"][0] for run in seeds]
    style = ".1%" if metric[1].endswith("_rate") else ",.4g"
    return Number(float(np.mean(values)), style) if values else None


def _chart(
    metric: Metric, words: Words, variants: Sequence[Variant], runs: list[list[Logged]]
) -> Chart:
    # Cloning plays no steps, and its epochs are too short for clocks to line seeds up.
    axes = ["epochs"] if metric[0] == "cloning" else ["steps", "minutes"]
    views = {axis: _view(axis, metric[1], words.unit, variants, runs) for axis in axes}
    has_bands = any(len(seeds) > 1 for seeds in runs)
    legend = "Means over seeds, with 95% intervals." if has_bands else "One seed."
    return Chart(words.title, f"{words.caption}. {legend}", views, _HEIGHT)


def _view(
    axis: str, key: str, unit: str, variants: Sequence[Variant], runs: list[list[Logged]]
) -> View:
    is_rate = key.endswith("_rate") and all(
        0 <= run["values"].min() <= run["values"].max() <= 1 for seeds in runs for run in seeds
    )
    bands: list[Series] = []
    lines: list[Series] = []
    rows, extremes = [], []
    for index, (variant, seeds) in enumerate(zip(variants, runs, strict=True)):
        if not seeds:
            continue
        x, values = aligned([(run[axis], run["values"]) for run in seeds])
        spread = over_seeds(values, is_rate)
        bands += _band(index, x, spread)
        lines.append(_line(index, variant.name, x, spread, is_rate))
        extremes += [np.nanmin(values), np.nanmax(values)]
        for at, *numbers in zip(x, *spread, strict=True):
            rows.append(Row([variant.name, at, *(float(f"{n:.6g}") for n in numbers)], index, at))

    # With few seeds an interval can be far wider than the data, which would flatten every curve.
    low, high = (0.0, 1.0) if is_rate else (float(min(extremes)), float(max(extremes)))
    room = (high - low) * (0.03 if is_rate else 0.08) or 1.0
    last = max(float(line.x.max()) for line in lines) or 1.0
    return View(
        Axis(_AXES[axis], (0, 1.02 * last)),
        Axis(unit, (low - room, high + room), is_rate),
        bands + lines,
        ["variant", axis, key, "low", "high", "seeds"],
        rows,
    )


def _line(index: int, name: str, x: np.ndarray, spread: Spread, is_rate: bool) -> Line:
    style = ".1%" if is_rate else ",.4g"
    tips = [
        f"{name}: {mean:{style}} at {at:,.{0 if at >= 100 else 2}f}, seeds: {seeds}"
        for at, mean, seeds in zip(x, spread.mean, spread.seeds, strict=True)
    ]
    dash, has_dots = dash_of(index), len(x) <= _MOST_DOTS
    return Line(x, spread.mean, colour_of(index), name, index, tips, dash=dash, has_dots=has_dots)


def _band(index: int, x: np.ndarray, spread: Spread) -> list[Area]:
    known = spread.seeds > 1
    there_and_back = np.concatenate([x[known], x[known][::-1]])
    edges = np.concatenate([spread.low[known], spread.high[known][::-1]])
    band = Area(there_and_back, edges, colour_of(index), variant=index, opacity=0.13)
    return [band] if known.any() else []
