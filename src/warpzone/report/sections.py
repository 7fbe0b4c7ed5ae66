"""All that the report shows of one environment."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from warpzone.common.chart import Chart
from warpzone.envs.game import Game
from warpzone.envs.report_part import Gallery, Traced
from warpzone.report.curves import Curves, curves
from warpzone.report.differences import difference_table
from warpzone.report.results import names_of_tests, place_tables, result_tables, run_table, titled
from warpzone.report.table import Table
from warpzone.report.variants import Variant
from warpzone.runs.study import slug


class Clip(NamedTuple):
    mp4: bytes
    caption: str


@dataclass(frozen=True)
class Section:
    title: str
    variants: Sequence[Variant]
    results: list[Table]
    details: list[Table]
    curves: Curves
    galleries: list[Gallery]
    differences: Table | None
    clip: Clip | None

    def tables(self) -> list[Table]:
        tables = [*self.results, *self.details, self.curves.logged_once, self.differences]
        return [table for table in tables if table]

    def main_charts(self) -> list[Chart]:
        folds = [charts for gallery in self.galleries for charts in gallery.folds.values()]
        return [*self.curves.main, *itertools.chain(*folds)]


def lay_out(
    variants: Sequence[Variant],
    game: Game,
    galleries: Sequence[Gallery] = (),
    clip: Clip | None = None,
) -> Section:
    runs = [run_table(variants, game)] if any(variant.is_trained for variant in variants) else []
    return Section(
        game.title,
        variants,
        result_tables(variants, game),
        [*place_tables(variants, game), *runs],
        curves(variants, game),
        list(galleries),
        difference_table(variants),
        clip,
    )


def galleries_of(
    variants: Sequence[Variant], game: Game, flags: Mapping[str, Any] | None
) -> Iterator[Gallery]:
    """The game's own maps, for each test."""
    for test in names_of_tests(variants):
        runs = [
            Traced(index, variant.name, run_name, verdict.traces)
            for index, variant in enumerate(variants)
            for run_name, name, verdict in variant.verdicts()
            if name == test and verdict.traces
        ]
        if runs and (gallery := game.report_part().gallery(runs, flags)):
            yield gallery._replace(title=titled(gallery.title, test))


def file_names(sections: Sequence[Section]) -> dict[int, str]:
    """By the `id` of each table and chart, a name that no other has."""
    names: dict[str, int] = {}
    for section in sections:
        items: list[Table | Chart] = [*section.tables(), *section.main_charts()]
        for item in [*items, *section.curves.others]:
            stem = slug(f"{section.title} {item.title}")
            numbered = (f"{stem}-{n}" if n > 1 else stem for n in itertools.count(1))
            names[next(name for name in numbered if name not in names)] = id(item)
    return {item: name for name, item in names.items()}
