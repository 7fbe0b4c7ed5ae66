"""The tables of results, and of the runs behind them."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from warpzone.report.seeds import over_seeds
from warpzone.report.table import Cell, Number, Table
from warpzone.report.variants import Trial, Variant
from warpzone.runs.result import Figures, Verdict

_COLUMNS = {
    "clear_rate": ("Clears", ".1%"),
    "x_pos": ("Distance, pixels", ",.0f"),
    "levels_cleared": ("Levels cleared", ".1f"),
    "finish_rate": ("Finishes", ".1%"),
    "lap_seconds": ("Lap, s", ".2f"),
    "wall_hits": ("Wall hits a lap", ".1f"),
    "drift_boosts": ("Drift boosts", ".1f"),
    "items_used": ("Items used", ".1f"),
    "reward": ("Reward", ",.2f"),
}


def result_tables(variants: Sequence[Variant]) -> list[Table]:
    """One for each test, with a row for each variant."""
    tables = []
    for test in _test_names(variants):
        rows = []
        for variant in variants:
            if verdicts := _verdicts(variant, test):
                places = list(verdicts[0].places)
                kind = "tracks" if "finish_rate" in verdicts[0].overall else "levels"
                where = ", ".join(places) if len(places) <= 2 else f"{len(places)} {kind}"
                rows.append(([variant.name, where], [verdict.overall for verdict in verdicts]))
        title = f"Results: {test}" if test else "Results"
        tables.append(_table(title, ["Variant", "Judged on"], rows))
    return tables


def place_tables(variants: Sequence[Variant]) -> list[Table]:
    """For each test on several levels or tracks, with a row for each of those."""
    tables = []
    for test in _test_names(variants):
        judged = [(variant, _verdicts(variant, test)) for variant in variants]
        rows = [
            ([variant.name, place], [one.places[place] for one in verdicts if place in one.places])
            for variant, verdicts in judged
            if verdicts and len(verdicts[0].places) > 1
            for place in verdicts[0].places
        ]
        if rows:
            title = f"One by one: {test}" if test else "One by one"
            tables.append(_table(title, ["Variant", "Judged on"], rows))
    return tables


def run_table(variants: Sequence[Variant]) -> Table:
    trials = [trial for variant in variants for trial in variant.trials]
    results = [_figures_by_column(trial) for trial in trials]
    columns = list(dict.fromkeys(column for result in results for column in result))
    rows: list[list[Cell]] = [
        [
            *(trial.name, str(trial.config.get("seed", "")), _budget(trial)),
            *(Number(trial.steps), Number(trial.minutes, ".1f"), *map(result.get, columns)),
        ]
        for trial, result in zip(trials, results, strict=True)
    ]
    return Table("Every run", ["Run", "Seed", "Budget", "Steps", "Minutes", *columns], rows)


def _figures_by_column(trial: Trial) -> dict[str, Cell]:
    verdicts = trial.result.verdicts if trial.result else {}
    return {
        f"{heading} ({test})" if test else heading: _number(key, [verdict.overall])
        for test, verdict in verdicts.items()
        for key, (heading, _) in _COLUMNS.items()
        if key in verdict.overall
    }


def _budget(trial: Trial) -> str:
    unit = "minutes" if trial.config.get("minutes") else "steps"
    amount = trial.config.get(unit)
    return f"{amount:,} {unit}" if isinstance(amount, int | float) else ""


def _test_names(variants: Iterable[Variant]) -> list[str]:
    results = [trial.result for variant in variants for trial in variant.trials if trial.result]
    return list(dict.fromkeys(test for result in results for test in result.verdicts))


def _verdicts(variant: Variant, test: str) -> list[Verdict]:
    results = [trial.result for trial in variant.trials if trial.result]
    return [result.verdicts[test] for result in results if test in result.verdicts]


def _table(title: str, labels: list[str], rows: list[tuple[list[str], list[Figures]]]) -> Table:
    """Each row is its labels, and the figures of each of its seeds."""
    keys = [key for key in _COLUMNS if any(key in seeds[0] for _, seeds in rows)]
    shown = len(labels) if any(names[-1] for names, _ in rows) else len(labels) - 1
    cells: list[list[Cell]] = [
        [
            *names[:shown],
            Number(len(seeds)),
            Number(_values("episodes", seeds).sum()),
            *(_number(key, seeds) for key in keys),
        ]
        for names, seeds in rows
    ]
    columns = [*labels[:shown], "Seeds", "Episodes", *(_COLUMNS[key][0] for key in keys)]
    return Table(title, columns, cells)


def _values(key: str, seeds: Sequence[Mapping[str, object]]) -> np.ndarray:
    values = (figures.get(key) for figures in seeds)
    return np.array([value if isinstance(value, float) else np.nan for value in values])


def _number(key: str, seeds: Sequence[Figures]) -> Number | None:
    """The interval is over seeds, or over episodes if there is only one seed."""
    spread = over_seeds(_values(key, seeds)[:, None], key.endswith("_rate"))
    mean, low, high, count = (column.item() for column in spread)
    if not count:
        return None
    own = seeds[0].get(f"{key}_interval") if len(seeds) == 1 else None
    interval = (max(low, 0.0) if key != "reward" else low, high) if count > 1 else own
    remark = f"{count} of {len(seeds)} seeds" if count < len(seeds) else ""
    if count > 1 and np.isclose(low, high):  # an interval of no width would claim too much
        interval, remark = None, remark or "in every seed"
    return Number(mean, _COLUMNS[key][1], interval if isinstance(interval, tuple) else None, remark)
