"""The tables of results, and of the runs behind them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from warpzone.envs.game import Game, Measure
from warpzone.report.figures import episodes_in, measures_in, pooled, trusted
from warpzone.report.sameness import described, ground, same_test
from warpzone.report.standings import Scores, can_rank, standings
from warpzone.report.table import Cell, Name, Number, Table
from warpzone.report.variants import Trial, Variant
from warpzone.runs.result import Figures, Verdict

_CAPTION = (
    "Frozen agents, on episodes that training never used. Means, with 95% intervals over seeds, "
    "or over episodes where there is one seed."
)


class _Row(NamedTuple):
    variant: Variant
    where: str
    ground: str
    """Rows that share it are compared."""
    actions: str
    seeds: list[Figures]


def names_of_tests(variants: Sequence[Variant]) -> list[str]:
    return list(dict.fromkeys(test for variant in variants for _, test, _ in variant.verdicts()))


def titled(title: str, test: str) -> str:
    return f"{title}: {test}" if test else title


def result_tables(variants: Sequence[Variant], game: Game) -> list[Table]:
    """One for each test, with a row for each variant."""
    tables = []
    for test in names_of_tests(variants):
        pools = list(_pools(variants, test))
        wheres = _told_apart([verdicts[0] for _, verdicts in pools], game)
        rows = []
        for (variant, pool), where in zip(pools, wheres, strict=True):
            seeds = [trusted(game, verdict, verdict.overall) for verdict in pool]
            rows.append(_row(variant, where, ground(pool[0]), pool[0], seeds))
        tables.append(_table(titled("Results", test), rows, game))
    return tables


def place_tables(variants: Sequence[Variant], game: Game) -> list[Table]:
    """For each test in several places, with a row for each of those."""
    tables = []
    for test in names_of_tests(variants):
        by_place = defaultdict(list)
        for variant, pool in _pools(variants, test):
            first = pool[0]
            for place in first.places if len(first.places) > 1 else ():
                seeds = [trusted(game, verdict, verdict.places[place]) for verdict in pool]
                by_place[place].append(_row(variant, place, ground(first) + place, first, seeds))
        if rows := [row for own in by_place.values() for row in own]:
            tables.append(_table(titled(f"The {game.places_are} one by one", test), rows, game))
    return tables


def run_table(variants: Sequence[Variant], game: Game) -> Table:
    trials = [trial for variant in variants for trial in variant.trials]
    results = [_cells_by_column(trial, game) for trial in trials]
    columns = list(dict.fromkeys(column for result in results for column in result))
    rows: list[list[Cell]] = [
        [
            *(trial.name, str(trial.config.get("seed", "")), _budget(trial)),
            *(Number(trial.steps), Number(trial.minutes, ".1f"), *map(result.get, columns)),
        ]
        for trial, result in zip(trials, results, strict=True)
    ]
    return Table("Every run", ["Run", "Seed", "Budget", "Steps", "Minutes", *columns], rows)


def scores(measures: Sequence[Measure], seeds: Sequence[Figures]) -> Scores:
    return {measure: pooled(measure, seeds) for measure in measures}


def where_played(verdict: Verdict, game: Game) -> str:
    places = list(verdict.places)
    return ", ".join(places) if len(places) <= 2 else f"{len(places)} {game.places_are}"


def _pools(variants: Sequence[Variant], test: str) -> Iterator[tuple[Variant, list[Verdict]]]:
    """A test can change and keep its name, so its name does not settle what is pooled."""
    for variant in variants:
        pools = defaultdict(list)
        for _, name, verdict in variant.verdicts():
            if name == test:
                pools[same_test(verdict)].append(verdict)
        yield from ((variant, pool) for pool in pools.values())


def _told_apart(verdicts: Sequence[Verdict], game: Game) -> list[str]:
    """Where each was played, with more detail if that would read the same for different tests."""

    def details(verdict: Verdict) -> list[str]:
        asked = verdict.asked.items()
        plain = [f"{k} {v}" for k, v in asked if k != "episodes" and isinstance(v, int | float)]
        return [*verdict.places, *(described(*file) for file in verdict.inputs.items()), *plain]

    alike = defaultdict(list)
    for verdict in verdicts:
        alike[where_played(verdict, game)].append(set(details(verdict)))
    labels = []
    for verdict in verdicts:
        where = where_played(verdict, game)
        shared = set.intersection(*alike[where])
        own = ", ".join(detail for detail in details(verdict) if detail not in shared)
        labels.append(f"{where}: {own}" if where and own else where or own)
    return labels


def _row(variant: Variant, where: str, on: str, first: Verdict, seeds: list[Figures]) -> _Row:
    return _Row(variant, where, on, first.actions or "not recorded", seeds)


def _table(title: str, rows: Sequence[_Row], game: Game) -> Table:
    measures = measures_in(game, (figures for row in rows for figures in row.seeds))
    scored = [scores(measures, row.seeds) for row in rows]
    has_places = any(row.where for row in rows)
    cells: list[list[Cell]] = [
        [
            name,
            *[row.where] * has_places,
            *(_cell(measure, own[measure], row.seeds) for measure in measures),
            Number(len(row.seeds)) if row.variant.is_trained else None,
            Number(episodes_in(row.seeds)),
            row.actions,
        ]
        for row, own, name in zip(rows, scored, _names(rows, scored, game), strict=True)
    ]
    headings = [measure.heading for measure in measures]
    columns = ["Variant", *["Judged on"] * has_places, *headings, "Seeds", "Episodes", "Actions"]
    flags = dict.fromkeys(measure.among for measure in measures if measure.among)
    caption = _CAPTION + "".join(
        f" Only {flag} episodes count in: "
        + "; ".join(measure.heading for measure in measures if measure.among == flag)
        + "."
        for flag in flags
    )
    return Table(title, columns, cells, caption)


def _cell(measure: Measure, number: Number | None, seeds: Sequence[Figures]) -> Cell:
    return number if any(measure.key in figures for figures in seeds) else "not measured"


def _names(rows: Sequence[_Row], scored: Sequence[Scores], game: Game) -> list[Name]:
    names = [Name(row.variant.name, "" if row.variant.is_trained else "baseline") for row in rows]
    rivals = defaultdict(list)
    for index, row in enumerate(rows):
        if row.variant.is_trained:
            rivals[row.ground].append(index)
    for indices in rivals.values():
        own = [scored[index] for index in indices]
        if len({id(rows[index].variant) for index in indices}) > 1 and can_rank(game, own):
            for index, standing in zip(indices, standings(own), strict=True):
                names[index] = Name(names[index].text, *standing)
    return names


def _cells_by_column(trial: Trial, game: Game) -> dict[str, Cell]:
    cells: dict[str, Cell] = {}
    for test, verdict in trial.verdicts.items():
        seeds = [trusted(game, verdict, verdict.overall)]
        for measure, number in scores(measures_in(game, seeds), seeds).items():
            cells[titled(measure.heading, test)] = _cell(measure, number, seeds)
    return cells


def _budget(trial: Trial) -> str:
    unit = "minutes" if trial.config.get("minutes") else "steps"
    amount = trial.config.get(unit)
    return f"{amount:,} {unit}" if isinstance(amount, int | float) else ""
