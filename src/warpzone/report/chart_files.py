"""A chart as files for a paper or a thesis, drawn by Matplotlib."""

import textwrap
import warnings
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, PercentFormatter

from warpzone.common.chart import Area, Axis, Chart, Labels, Line, Marks, Series
from warpzone.common.storage import replacing
from warpzone.report.page_charts import GRID, PICTURE_OPACITY

SUFFIXES = ("pdf", "png")
_PIXELS_AN_INCH, _POINTS_A_PIXEL = 88, 0.75  # which makes a curve as wide as a page's text
_PIXELS_A_LETTER = 5.8
_DASHES = {"solid": "-", "dash": "--", "dot": ":", "dashdot": "-."}
_SYMBOLS = {"circle": "o", "square": "s", "diamond": "D", "triangle": "^", "cross": "X"}
_STYLE: Any = {
    **{"font.size": 9, "text.parse_math": False, "text.usetex": False},
    **{"axes.spines.top": False, "axes.spines.right": False, "axes.axisbelow": True},
    **{"grid.color": GRID, "legend.frameon": False, "legend.fontsize": 8},
    **{"figure.constrained_layout.h_pad": 0.07, "figure.constrained_layout.w_pad": 0.07},
    "lines.solid_capstyle": "butt",
    "pdf.fonttype": 42,  # publishers refuse the default kind of font
}


def write_chart(chart: Chart, folder: Path, name: str) -> None:
    with mpl.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = draw(chart)
        for suffix in SUFFIXES:
            with replacing(folder / f"{name}.{suffix}") as draft:
                figure.savefig(draft, format=suffix, dpi=200)
            figure.set_layout_engine("none")  # which is the slow part, and has been done


def draw(chart: Chart) -> Figure:
    """Its first view, between its title and caption above and its key below."""
    view, letters = next(iter(chart.views.values())), int(chart.width / _PIXELS_A_LETTER)
    title = textwrap.wrap(chart.title, letters * 2 // 3, max_lines=3)
    caption = textwrap.wrap(chart.caption, letters)
    names = ["\n".join(textwrap.wrap(one.name, letters - 20)) for one in view.series if one.name]
    columns = max(1, min(letters // (max(map(len, names), default=0) + 10), 8))
    lines = len(title) + len(caption) + -(-len(names) // columns)
    inches = chart.width / _PIXELS_AN_INCH, chart.height / _PIXELS_AN_INCH + 0.19 * lines
    figure = Figure(inches, layout="constrained")
    figure.suptitle("\n".join(title), x=0.01, ha="left", weight="bold")

    axes = figure.add_subplot()
    axes.set_title("\n".join(caption), loc="left", size=7.5)
    if view.picture is not None:
        height, width = view.picture.shape[:2]
        axes.imshow(
            view.picture, extent=(0, width, height, 0), alpha=PICTURE_OPACITY, interpolation="none"
        )
    drawn = [_series(axes, series, order) for order, series in enumerate(view.series, start=2)]
    _axis(axes, "x", view.x)
    _axis(axes, "y", view.y)
    if view.is_map:
        axes.set_aspect("equal", "box" if view.x.limits else "datalim")
    if names:
        keys = [artist for artist, series in zip(drawn, view.series, strict=True) if series.name]
        figure.legend(keys, names, loc="outside lower center", ncols=columns)
    return figure


def _axis(axes: Axes, name: str, axis: Axis) -> None:
    if axis.limits:
        axes.set(**{f"{name}lim": axis.limits})
    ticks = getattr(axes, f"{name}axis")
    ticks.set_label_text(axis.title)
    ticks.set_major_formatter(PercentFormatter(1) if axis.is_rate else FuncFormatter(_tick))
    ticks.grid(axis.has_ticks)
    if not axis.has_ticks:
        ticks.set_ticks([])
        axes.spines["bottom" if name == "x" else "left"].set_visible(False)


def _tick(value: float, _position: int) -> str:
    unit, letter = (1e6, "M") if abs(value) >= 1e6 else (1e3, "k") if abs(value) >= 1e4 else (1, "")
    return f"{round(value / unit, 12):z,.6g}{letter}"


def _series(axes: Axes, series: Series, order: int) -> Any:
    x, y, style = series.x, series.y, dict[str, Any](color=series.colour, zorder=order)
    match series:
        case Line():
            style |= {"ls": _DASHES[series.dash], "lw": series.width * _POINTS_A_PIXEL}
            return axes.plot(x, y, marker="o" if series.has_dots else "", ms=4, **style)[0]
        case Area():
            return axes.fill(x, y, alpha=series.opacity, lw=0, **style)[0]
        case Marks():
            return _marks(axes, series, order)
        case Labels():
            for at, text in zip(zip(x, y, strict=True), series.texts, strict=True):
                axes.annotate(text, at, (1, -3), textcoords="offset points", va="top", size=7)
            return None
    raise TypeError(f"{type(series).__name__} cannot be drawn")


def _marks(axes: Axes, marks: Marks, order: int) -> Any:
    areas = np.square(np.multiply(marks.size, _POINTS_A_PIXEL))
    style = dict[str, Any](s=areas, marker=_SYMBOLS[marks.symbol], zorder=order, clip_on=False)
    if marks.scale:
        style |= {"c": marks.scale.values, "vmin": 0, "vmax": marks.scale.highest, "lw": 0}
    else:
        style |= {"color": marks.colour, "edgecolors": "white", "lw": 0.6}
    dots = axes.scatter(marks.x, marks.y, **style)
    dots.set_in_layout(False)
    if marks.scale:
        axes.figure.colorbar(dots, label=marks.scale.title, shrink=0.8, aspect=30)
    return dots
