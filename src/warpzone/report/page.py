"""One HTML page that holds all that it needs, and the same tables and charts as files."""

import base64
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

import jinja2
from plotly.offline import get_plotlyjs

from warpzone.common.chart import colour_of, dash_of
from warpzone.common.storage import replacing
from warpzone.errors import InputError
from warpzone.report.page_charts import page_data
from warpzone.report.sections import Section, file_names
from warpzone.report.table import is_best, small_print
from warpzone.report.variants import Subject

_MARK = b'<meta name="generator" content="warpzone'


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
    names = file_names(sections)
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    templates.filters |= {
        "base64": lambda data: base64.b64encode(data).decode(),
        "file_name": lambda item: names[id(item)],
        **{"page_data": page_data, "small_print": small_print},
        **{"colour": colour_of, "dash": dash_of},
    }
    templates.tests["best"] = is_best
    page = templates.get_template("page.html").render(
        subject=subject, sections=sections, version=version("warpzone"), plotly=get_plotlyjs()
    )
    _write(path, page)


def write_tables(folder: Path, sections: Sequence[Section]) -> None:
    names = file_names(sections)
    for table in (table for section in sections for table in section.tables()):
        for suffix, text in table.texts().items():
            _write(folder / f"{names[id(table)]}.{suffix}", text)


def write_charts(folder: Path, sections: Sequence[Section]) -> None:
    from warpzone.report.chart_files import write_chart

    names = file_names(sections)
    for chart in (chart for section in sections for chart in section.main_charts()):
        write_chart(chart, folder, names[id(chart)])


def _write(path: Path, text: str) -> None:
    with replacing(path) as draft:
        # A folder's name need not be valid Unicode.
        draft.write_text(text, encoding="utf-8", errors="replace", newline="")
