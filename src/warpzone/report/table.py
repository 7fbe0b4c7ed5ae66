"""A table of text and numbers, for the page, a spreadsheet or Markdown."""

import csv
import io
import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Number:
    value: float
    style: str = ",.0f"
    interval: tuple[float, float] | None = None
    remark: str = ""

    def __str__(self) -> str:
        return format(self.value, self.style)

    @property
    def small_print(self) -> str:
        span = " to ".join(format(end, self.style) for end in self.interval or ())
        return ", ".join(filter(None, [span, self.remark]))


Cell = str | Number | None


@dataclass(frozen=True)
class Table:
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]

    def is_numeric(self, column: int) -> bool:
        return any(isinstance(row[column], Number) for row in self.rows)

    def csv(self) -> str:
        """Each interval takes two more columns."""
        columns = []
        for name, *cells in zip(self.columns, *self.rows, strict=True):
            columns.append([name, *(c.value if isinstance(c, Number) else c for c in cells)])
            intervals = [cell.interval if isinstance(cell, Number) else None for cell in cells]
            if any(intervals):
                for end, word in enumerate(("low", "high")):
                    columns.append([f"{name}, {word}", *(one and one[end] for one in intervals)])
        return to_csv(zip(*columns, strict=True))

    def markdown(self) -> str:
        rows = [[_as_markdown(cell) for cell in row] for row in [self.columns, *self.rows]]
        rows.insert(1, ["---"] * len(self.columns))
        return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def to_csv(rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows([_for_spreadsheets(cell) for cell in row] for row in rows)
    return text.getvalue()


def _for_spreadsheets(cell: object) -> object:
    if isinstance(cell, float):
        return f"{cell:.10g}" if math.isfinite(cell) else ""
    # Spreadsheets run a cell that begins like a formula. In some locales ";" also begins a cell.
    if isinstance(cell, str):
        return re.sub(r"(^|[;\t\r\n])(?=[\s\"]*[=+@-])", r"\1'", cell)
    return cell


def _as_markdown(cell: Cell) -> str:
    if isinstance(cell, Number):
        return f"{cell} ({cell.small_print})" if cell.small_print else str(cell)
    return re.sub(r"([\\`*_\[\]<>|&~$])", r"\\\1", " ".join((cell or "").split()))
