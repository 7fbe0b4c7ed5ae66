"""A chart as data for the page, where Plotly draws it."""

import base64
import html
import io
from collections.abc import Iterable
from typing import Any

import numpy as np
from PIL import Image

from warpzone.common.chart import Area, Axis, Chart, Labels, Line, Marks, Series, View
from warpzone.report.table import to_csv

INK, GRID = "#39414d", "#e9ecf0"
PICTURE_OPACITY = 0.7  # so that marks stand out
_SYMBOLS = {"triangle": "triangle-up", "cross": "x"}


def page_data(chart: Chart) -> dict[str, Any]:
    return {name: _view(view) for name, view in chart.views.items()}


def _view(view: View) -> dict[str, Any]:
    layout = {
        "font": {"family": "system-ui, sans-serif", "size": 12, "color": INK},
        "margin": {"l": 8, "r": 12, "t": 6, "b": 8},
        "xaxis": _axis(view.x),
        "yaxis": _axis(view.y) | ({"scaleanchor": "x"} if view.is_map else {}),
        # The page has one key for all of its curves.
        "showlegend": view.is_map,
        "legend": {
            **{"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"},
            **{"itemclick": False, "itemdoubleclick": False},
        },
        "images": [] if view.picture is None else [_picture(view.picture)],
    }
    return {
        "data": [_trace(series) for series in view.series],
        "layout": layout,
        "heading": to_csv([view.columns]),
        "rows": [(row.variant, row.x, to_csv([row.cells])) for row in view.rows],
    }


def _axis(axis: Axis) -> dict[str, Any]:
    return {
        "title": {"text": _as_text(axis.title), "standoff": 8},
        "automargin": True,
        "zeroline": False,
        "gridcolor": GRID,
        "showgrid": axis.has_ticks,
        "showticklabels": axis.has_ticks,
        "tickformat": ".0~%" if axis.is_rate else "",
        **({"range": axis.limits, "constrain": "domain"} if axis.limits else {}),
    }


def _trace(series: Series) -> dict[str, Any]:
    trace: dict[str, Any] = {
        "x": _compact(series.x) or [None],  # or it would have no entry in the key
        "y": _compact(series.y) or [None],
        "name": _as_text(series.name),
        "showlegend": bool(series.name),
        "meta": series.variant,
        "hovertext": list(map(_as_text, series.tips)),
        "hoverinfo": "text" if series.tips else "skip",
    }
    match series:
        case Line():
            line = {"color": series.colour, "dash": series.dash, "width": series.width}
            return trace | {"mode": "lines+markers" if series.has_dots else "lines", "line": line}
        case Area():
            fill = {"fill": "toself", "fillcolor": series.colour, "opacity": series.opacity}
            return trace | {"mode": "none"} | fill
        case Marks():
            return trace | {"mode": "markers", "cliponaxis": False, "marker": _marker(series)}
        case Labels():
            texts = {"text": list(map(_as_text, series.texts)), "textfont": {"size": 10}}
            return trace | {"mode": "text", "textposition": "bottom right"} | texts
    raise TypeError(f"{type(series).__name__} cannot be drawn")


def _marker(marks: Marks) -> dict[str, Any]:
    marker = {"symbol": _SYMBOLS.get(marks.symbol, marks.symbol), "size": marks.size, "opacity": 1}
    if not marks.scale:
        return marker | {"color": marks.colour, "line": {"color": "white", "width": 1}}
    title, values, highest = marks.scale
    bar = {"title": {"text": _as_text(title)}, "thickness": 10, "len": 0.8, "outlinewidth": 0}
    scale = {"colorscale": "Viridis", "cmin": 0, "cmax": highest, "colorbar": bar}
    return marker | {"color": _compact(values)} | scale


def _picture(picture: np.ndarray) -> dict[str, Any]:
    png = io.BytesIO()
    Image.fromarray(picture).save(png, "png")
    return {
        "source": "data:image/png;base64," + base64.b64encode(png.getvalue()).decode(),
        **{"x": 0, "y": 0, "sizex": picture.shape[1], "sizey": picture.shape[0]},
        **{"xref": "x", "yref": "y", "sizing": "stretch", "layer": "below"},
        "opacity": PICTURE_OPACITY,
    }


def _as_text(words: str) -> str:
    """Plotly reads tags, entities and `%{...}` in every label."""
    return html.escape(words, quote=False).replace("%{", "%&#123;")


def _compact(values: Iterable[float]) -> list[float | None]:
    """Short in JSON, which has no NaN. Plotly leaves a gap at None."""
    return [float(f"{value:.6g}") if np.isfinite(value) else None for value in values]
