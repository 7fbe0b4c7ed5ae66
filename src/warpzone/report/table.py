"""A table of text and numbers, for the page, a spreadsheet, Markdown or LaTeX."""

import csv
import io
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

_LATEX = {
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
    **{sign: f"{{{sign}}}" for sign in '[]*`"'},  # or `\\` and ligatures would take them
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
}


@dataclass(frozen=True)
class Number:
    value: float
    style: str = ",.0f"
    interval: tuple[float, float] | None = None
    remark: str = ""
    counts: Mapping[str, tuple[int, int]] = field(default_factory=dict)
    """Of "seeds" and "episodes", how many it rests on, and how many its row has."""

    def __str__(self) -> str:
        return self._text(self.value)

    @property
    def small_print(self) -> list[str]:
        span = " to ".join(map(self._text, self.interval or ()))
        fewer = [f"{n:,} of {of:,} {what}" for what, (n, of) in self.counts.items() if n < of]
        return list(filter(None, [span, self.remark, *fewer]))

    def _text(self, number: float) -> str:
        """A value that its style would round to nothing gets two digits, and zero has no sign."""
        is_lost = self.value and not re.search("[1-9]", format(self.value, self.style))
        if is_lost and self.style.endswith("%"):
            return f"{100 * number:z.2g}%"
        text = format(number, ".2g" if is_lost else self.style)
        return text if re.search("[1-9]", text) else text.removeprefix("-")


@dataclass(frozen=True)
class Name:
    """A row's name, with where it stands among the others."""

    text: str
    standing: str = ""
    is_best: bool = False

    def __str__(self) -> str:
        return self.text

    @property
    def small_print(self) -> list[str]:
        return [self.standing] if self.standing else []


Cell = str | Number | Name | None


@dataclass(frozen=True)
class Table:
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    caption: str = ""

    def is_numeric(self, column: int) -> bool:
        return any(isinstance(row[column], Number) for row in self.rows)

    def texts(self) -> dict[str, str]:
        """By a file's suffix."""
        return {"csv": self.csv(), "md": self.markdown(), "tex": self.latex()}

    def csv(self) -> str:
        """Intervals, counts and standings take columns of their own."""
        columns = [
            column
            for name, *cells in zip(self.columns, *self.rows, strict=True)
            for column in _csv_columns(str(name), cells)
        ]
        return to_csv(zip(*columns, strict=True))

    def markdown(self) -> str:
        rows = [[_as_markdown(cell) for cell in row] for row in [self.columns, *self.rows]]
        rows.insert(1, ["---:" if self.is_numeric(n) else "---" for n in range(len(self.columns))])
        text = "".join(f"| {' | '.join(row)} |\n" for row in rows)
        return f"{text}\n{_as_markdown(self.caption)}\n" if self.caption else text

    def latex(self) -> str:
        sides = ["r" if self.is_numeric(n) else "l" for n in range(len(self.columns))]
        head, *body = (
            " & ".join(map(_as_latex, row, sides)) + r" \\" for row in [self.columns, *self.rows]
        )
        caption = _latex_text(f"{self.title}. {self.caption}")
        lines = [
            r"% Needs \usepackage{booktabs,graphicx}",
            r"\begin{table}\centering",
            rf"\caption{{{caption}}}",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{{''.join(sides)}}}",
            *(r"\toprule", head, r"\midrule", *body, r"\bottomrule"),
            *(r"\end{tabular}}", r"\end{table}"),
        ]
        return "".join(f"{line}\n" for line in lines)


def _csv_columns(name: str, cells: Sequence[Cell]) -> Iterator[list[object]]:
    yield [name, *(c.value if isinstance(c, Number) else c and str(c) for c in cells)]
    details = [_details(cell) for cell in cells]
    for word in dict.fromkeys(word for own in details for word in own):
        yield [f"{name}, {word}", *(own.get(word) for own in details)]


def _details(cell: Cell) -> dict[str, object]:
    if isinstance(cell, Number):
        counts = {what: count for what, (count, _) in cell.counts.items()}
        return {**dict(zip(("low", "high"), cell.interval or (), strict=False)), **counts}
    return {"standing": cell.standing} if isinstance(cell, Name) and cell.standing else {}


def to_csv(rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows([_for_spreadsheets(cell) for cell in row] for row in rows)
    return text.getvalue()


def _for_spreadsheets(cell: object) -> object:
    if isinstance(cell, float):
        return f"{cell:z.10g}" if math.isfinite(cell) else ""
    # Spreadsheets run a cell that begins like a formula. In some locales ";" also begins a cell.
    if isinstance(cell, str):
        return re.sub(r"(^|[;\t\r\n])(?=[\s\"]*[=+@-])", r"\1'", cell)
    return cell


def small_print(cell: Cell) -> list[str]:
    return cell.small_print if isinstance(cell, Number | Name) else []


def is_best(cell: Cell) -> bool:
    return isinstance(cell, Name) and cell.is_best


def _as_markdown(cell: Cell) -> str:
    text, *notes = (
        re.sub(r"([\\`*_\[\]<>|&~$])", r"\\\1", " ".join(part.split()))
        for part in [str(cell or ""), *small_print(cell)]
    )
    text = f"**{text}**" if is_best(cell) else text
    return f"{text} ({', '.join(notes)})" if notes else text


def _as_latex(cell: Cell, side: str) -> str:
    text, *notes = map(_latex_text, [str(cell or ""), *small_print(cell)])
    lines = [rf"\textbf{{{text}}}" if is_best(cell) else text]
    lines += [rf"{{\scriptsize {note}}}" for note in notes]
    stacked = r" \\ ".join(lines)
    if isinstance(cell, Number):
        stacked = re.sub(r"(?<!e)-", "$-$", stacked)
    return (
        rf"\begin{{tabular}}[t]{{@{{}}{side}@{{}}}}{stacked}\end{{tabular}}" if notes else stacked
    )


def _latex_text(text: str) -> str:
    printable = "".join(sign if sign.isprintable() else " " for sign in text)
    escaped = " ".join(printable.split()).translate(str.maketrans(_LATEX))
    return re.sub("-(?=-)", "-{}", escaped)
