"""What a chart shows, whether it is drawn on the report's page or into a file."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

Dash = Literal["solid", "dash", "dot", "dashdot"]
Symbol = Literal["circle", "square", "diamond", "triangle", "cross"]

_COLOURS = (
    *("#1f77b4", "#ff7f0e", "#2ca02c", "#d62728", "#9467bd"),
    *("#8c564b", "#e377c2", "#17becf", "#bcbd22", "#7f7f7f"),
)
_DASHES: tuple[Dash, ...] = ("solid", "dash", "dot", "dashdot")


def colour_of(variant: int) -> str:
    return _COLOURS[variant % len(_COLOURS)]


def dash_of(variant: int) -> Dash:
    return _DASHES[variant // len(_COLOURS) % len(_DASHES)]


@dataclass(frozen=True)
class Axis:
    title: str
    """With its unit."""
    limits: tuple[float, float] | None = None
    """From left to right, or from bottom to top."""
    is_rate: bool = False
    has_ticks: bool = True


@dataclass(frozen=True)
class Series:
    """Points, with a gap at each NaN. Sizes are in pixels of the page."""

    x: np.ndarray
    y: np.ndarray
    colour: str = "black"
    name: str = ""
    """Its entry in the key, if it has one."""
    variant: int | None = None
    """It is hidden when that variant is."""
    tips: Sequence[str] = ()
    """What hovering over each point says."""


@dataclass(frozen=True)
class Line(Series):
    width: float = 2
    dash: Dash = "solid"
    has_dots: bool = False


@dataclass(frozen=True)
class Area(Series):
    """The inside of an outline."""

    opacity: float = 1


class Scale(NamedTuple):
    """A value for each mark, shown as a colour."""

    title: str
    values: np.ndarray
    highest: float


@dataclass(frozen=True)
class Marks(Series):
    symbol: Symbol = "circle"
    size: float | Sequence[float] = 10
    scale: Scale | None = None


@dataclass(frozen=True)
class Labels(Series):
    """Each text hangs below and to the right of its point."""

    texts: Sequence[str] = ()


class Row(NamedTuple):
    """A line of a chart's CSV file. It is left out if its variant or its x is not in view."""

    cells: Sequence[object]
    variant: int | None = None
    x: float | None = None


@dataclass(frozen=True)
class View:
    x: Axis
    y: Axis
    series: Sequence[Series]
    """Later ones cover earlier ones."""
    columns: Sequence[str]
    rows: Sequence[Row]
    is_map: bool = False
    """Both axes have one scale."""
    picture: np.ndarray | None = None
    """uint8 [height, width, 3] behind the series, with its top left at 0, 0 and y downwards."""


@dataclass(frozen=True)
class Chart:
    title: str
    caption: str
    views: dict[str, View]
    """The page's switch picks "steps" or "minutes". The first is shown otherwise."""
    height: int
    """In pixels of the page, where it is `width` wide."""
    is_wide: bool = False
    """It needs the page's whole width, and scrolls sideways on a narrow screen."""

    @property
    def width(self) -> int:
        return 1100 if self.is_wide else 530
