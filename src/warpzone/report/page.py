"""One HTML page that holds all that it needs."""

import base64
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import jinja2
from plotly.offline import get_plotlyjs

from warpzone.common.storage import replacing
from warpzone.errors import InputError
from warpzone.kart.report.track_maps import track_maps
from warpzone.mario.report.level_maps import LevelPictures, level_maps
from warpzone.report.chart import Chart, colour, dash
from warpzone.report.curves import curve_charts
from warpzone.report.differences import difference_table
from warpzone.report.results import place_tables, result_tables, run_table
from warpzone.report.table import Number, Table
from warpzone.report.variants import Subject, Variant
from warpzone.runs.study import slug

_MARK = b'<meta name="generator" content="warpzone'
_TITLES = {"warpzone/Mario-v0": "Mario", "warpzone/Kart-v0": "Kart"}


class Clip(NamedTuple):
    mp4: bytes
    caption: str


@dataclass(frozen=True)
class Section:
    """All that is shown of one environment."""

    title: str
    variants: Sequence[Variant]
    results: list[Table]
    details: list[Table]
    curves: list[Chart]
    other_curves: list[Chart]
    levels: dict[str, list[Chart]]
    tracks: dict[str, list[Chart]]
    differences: Table | None
    clip: Clip | None

    def file_name(self, item: Table | Chart) -> str:
        return slug(f"{self.title} {item.title}")

    def tables(self) -> Iterator[Table]:
        return filter(None, [*self.results, *self.details, self.differences])


def by_environment(variants: Sequence[Variant]) -> dict[str, list[Variant]]:
    groups: dict[str, list[Variant]] = {}
    for variant in variants:
        groups.setdefault(variant.env_id, []).append(variant)
    return groups


def lay_out(subject: Subject, pictures: LevelPictures, clips: Mapping[str, Clip]) -> list[Section]:
    """`clips` are by environment id."""
    return [
        Section(
            _TITLES.get(env_id, env_id),
            variants,
            result_tables(variants),
            [*place_tables(variants), run_table(variants)],
            *curve_charts(variants),
            level_maps(variants, pictures),
            track_maps(variants),
            difference_table(variants),
            clips.get(env_id),
        )
        for env_id, variants in by_environment(subject.variants).items()
    ]


def check_page_path(path: Path) -> None:
    """Only an earlier report may be replaced."""
    if path.suffix.lower() not in (".html", ".htm") or path.is_dir():
        raise InputError(f"cannot write {path}: a report is a file whose name ends in .html")
    if path.exists():
        with path.open("rb") as file:
            start = file.read(500)
        if start and _MARK not in start:
            raise InputError(f"{path} exists and is not a report; choose another --out")


def write_page(path: Path, subject: Subject, sections: Sequence[Section]) -> None:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("warpzone.report", "template"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    templates.filters |= {"asdict": asdict, "base64": lambda data: base64.b64encode(data).decode()}
    templates.tests["figure"] = lambda cell: isinstance(cell, Number)
    page = templates.get_template("page.html").render(
        subject=subject,
        sections=sections,
        colour=colour,
        dash=dash,
        version=version("warpzone"),
        plotly=get_plotlyjs(),
    )
    with replacing(path) as draft:
        # A folder's name need not be valid Unicode.
        draft.write_text(page, encoding="utf-8", errors="replace")


def write_tables(folder: Path, sections: Sequence[Section]) -> None:
    for section in sections:
        for table in section.tables():
            for suffix, text in ((".csv", table.csv()), (".md", table.markdown())):
                with replacing(folder / (section.file_name(table) + suffix)) as draft:
                    draft.write_text(text, encoding="utf-8", newline="")
