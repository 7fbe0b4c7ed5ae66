"""A chart: Plotly figures as plain data, and the numbers behind them."""

import html
from dataclasses import dataclass
from typing import Any

import numpy as np
from plotly.colors import qualitative

Figure = dict[str, Any]
_COLOURS = [qualitative.D3[index] for index in (0, 1, 2, 3, 4, 5, 6, 9, 8, 7)]
_DASHES = ("solid", "dash", "dot", "dashdot")


@dataclass(frozen=True)
class View:
    figure: Figure
    csv: str


@dataclass(frozen=True)
class Chart:
    title: str
    caption: str
    views: dict[str, View]
    """A curve has "steps" and "minutes", and a map has one view."""
    height: int


def colour(index: int) -> str:
    return _COLOURS[index % len(_COLOURS)]


def dash(index: int) -> str:
    return _DASHES[index // len(_COLOURS) % len(_DASHES)]


def as_text(name: str) -> str:
    """Plotly reads tags and entities in every label."""
    return html.escape(name, quote=False)


def compact(values: np.ndarray) -> list[float | None]:
    """Short in JSON, which has no NaN. Plotly leaves a gap at None."""
    return [float(f"{value:.6g}") if np.isfinite(value) else None for value in values]


def figure(traces: list[Figure], **layout: Any) -> Figure:
    plain = {
        "font": {"family": "system-ui, sans-serif", "size": 12, "color": "#39414d"},
        "margin": {"l": 0, "r": 0, "t": 0, "b": 0},
        "showlegend": False,
        "hoverlabel": {"namelength": -1},
    }
    return {"data": traces, "layout": plain | layout}
