"""From what seeds scored, to one number with its interval and its counts."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from warpzone.envs.game import Game, Measure
from warpzone.evaluation.intervals import share_interval
from warpzone.report.seeds import over_seeds
from warpzone.report.table import Number
from warpzone.runs.result import Figures, Verdict


def measure_keys(figures: Figures) -> list[str]:
    return [key for key in figures if not key.endswith(("_interval", "episodes"))]


def measures_in(game: Game, all_figures: Iterable[Figures]) -> list[Measure]:
    """Those that have a column. No other rate may stand first in place of the game's own."""
    keys = list(dict.fromkeys(key for figures in all_figures for key in measure_keys(figures)))
    known = {measure.key: measure for measure in game.measures}
    if not known.keys() >= set(keys):  # a user's game whose code was not given
        style = {key: ".1%" if key.endswith("_rate") else ",.2f" for key in keys}
        return [known.get(key) or Measure(key, key, style=style[key]) for key in keys]
    shown = [measure for measure in game.measures if measure.key in keys]
    lead = game.measures[0]
    return [lead, *shown] if lead not in shown and any(m.is_rate for m in shown) else shown


def lacks_the_lead(game: Game, verdict: Verdict) -> bool:
    """Whether it is of format 1, and from before the game's first measure was."""
    return verdict.actions is None and game.measures[0].key not in verdict.overall


def trusted(game: Game, verdict: Verdict, figures: Figures) -> Figures:
    """Format 1 let every episode count in some figures, so they hold only if every one should."""
    if verdict.actions is not None:
        return figures
    shares = {measure.of: figures.get(measure.key) for measure in game.measures if measure.is_rate}
    mixed = [m.key for m in game.measures if m.among and shares.get(m.among) != 1]
    return figures | {key: None for key in mixed if key in figures}


def over_places(places: Sequence[Figures]) -> Figures:
    """Means over the places. Each needs a value in every place, or it would flatter."""
    if len(places) == 1:
        return places[0]
    episodes = _values("episodes", places).sum()
    overall: Figures = {"episodes": episodes}
    for key in dict.fromkeys(key for place in places for key in measure_keys(place)):
        mean, count = _values(key, places).mean(), _counts(key, places).sum()
        overall[key] = None if np.isnan(mean) else mean
        if np.isnan(mean):
            continue
        if count < episodes:
            overall[f"{key}_episodes"] = count
        intervals = (place.get(f"{key}_interval") for place in places)
        spans = [span for span in intervals if isinstance(span, tuple | list)]
        if key.endswith("_rate"):
            low, high = share_interval(round(mean * count), int(count))
            overall[f"{key}_interval"] = low, high
        elif len(spans) == len(places):  # whose errors are independent
            margin = float(np.linalg.norm(np.ptp(spans, axis=1) / 2)) / len(places)
            overall[f"{key}_interval"] = mean - margin, mean + margin
    return overall


def pooled(measure: Measure, seeds: Sequence[Figures]) -> Number | None:
    """The interval is over seeds, or over episodes if there is only one seed."""
    key, values = measure.key, _values(measure.key, seeds)
    spread = over_seeds(values[:, None], measure.is_rate)
    mean, low, high, count = (column.item() for column in spread)
    if not count:
        return None
    counted = _counts(key, seeds)[np.isfinite(values)].sum()
    counts = {"seeds": (count, len(seeds)), "episodes": (int(counted), episodes_in(seeds))}
    if count == 1:
        own = seeds[0].get(f"{key}_interval") if len(seeds) == 1 else None
        interval, each = own if isinstance(own, tuple) else None, "episode"
    else:
        # What was never negative is taken to be a count or a time, unless it is a reward.
        is_positive = measure.of != "reward" and np.nanmin(values) >= 0
        interval, each = (max(low, 0.0) if is_positive else low, high), "seed"
    if interval and math.isclose(*interval):  # an interval of no width would claim too much
        return Number(mean, measure.style, remark=f"in each {each}", counts=counts)
    return Number(mean, measure.style, interval, counts=counts)


def episodes_in(seeds: Sequence[Figures]) -> int:
    return int(np.nansum(_values("episodes", seeds)))


def _values(key: str, several: Sequence[Figures]) -> np.ndarray:
    values = (figures.get(key) for figures in several)
    return np.array([value if isinstance(value, int | float) else np.nan for value in values])


def _counts(key: str, several: Sequence[Figures]) -> np.ndarray:
    return np.nan_to_num(np.fmin(_values(f"{key}_episodes", several), _values("episodes", several)))
