"""Where Mario's episodes end, on a picture of the level."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from warpzone.common.chart import Axis, Chart, Labels, Marks, Row, Series, Symbol, View, colour_of
from warpzone.mario.report.endings import Ending

_ROW_PIXELS = 1792  # a level is folded into rows, like text
_GAP = 34
_TILE = 16
_SHRUNK_TO, _KEY_AND_AXIS = 0.6, 70
_SYMBOLS: dict[str, Symbol] = {"died": "circle", "ran out of time": "square", "warped": "diamond"}
_CAPTION = "Where episodes failed. A mark's area grows with its share of that variant's episodes."
_NOWHERE = np.array([np.nan])


def level_maps(
    level: str,
    endings: Mapping[int, Sequence[Ending]],
    names: Mapping[int, str],
    pictures: Mapping[int, np.ndarray],
) -> list[Chart]:
    """A chart for each area of `pictures`. `endings` and `names` are by variant."""
    charts = []
    for number, (area, picture) in enumerate(pictures.items(), start=1):
        view = _view(area, picture, endings, names)
        assert view.picture is not None
        title = f"Level {level}" if number == 1 else f"Level {level}, area {number}"
        height = round(len(view.picture) * _SHRUNK_TO) + _KEY_AND_AXIS
        charts.append(Chart(title, _CAPTION, {"map": view}, height, is_wide=True))
    return charts


def _view(
    area: int,
    picture: np.ndarray,
    endings: Mapping[int, Sequence[Ending]],
    names: Mapping[int, str],
) -> View:
    folded, row_height = _folded(picture), len(picture) + _GAP
    series: list[Series] = [_ruler(picture.shape[1], row_height)]
    rows = []
    for variant, own in endings.items():
        series.append(Marks(_NOWHERE, _NOWHERE, colour_of(variant), names[variant], variant))
        for kind in _SYMBOLS:
            if failures := [one for one in own if one.area == area and one.kind == kind]:
                series.append(_marks(variant, names[variant], failures, len(own), row_height))
                rows += [Row((names[variant], kind, one.x, one.y), variant) for one in failures]
    series += [
        Marks(_NOWHERE, _NOWHERE, "#626c7a", kind.capitalize(), symbol=symbol)
        for kind, symbol in _SYMBOLS.items()
    ]
    return View(
        Axis("Distance, pixels. Each row goes on from the last", (0, _ROW_PIXELS), has_ticks=False),
        Axis("", (len(folded), 0), has_ticks=False),
        series,
        ("variant", "ending", "x", "y"),
        rows,
        is_map=True,
        picture=folded,
    )


def _folded(picture: np.ndarray) -> np.ndarray:
    margins = [(0, _GAP), (0, -picture.shape[1] % _ROW_PIXELS), (0, 0)]
    padded = np.pad(picture, margins, constant_values=255)
    return np.concatenate(np.hsplit(padded, padded.shape[1] // _ROW_PIXELS))


def _marks(variant: int, name: str, endings: list[Ending], total: int, row_height: int) -> Marks:
    """One mark for the endings that are close together."""
    kind, spots = endings[0].kind, defaultdict(list)
    for ending in endings:
        spots[ending.x // (2 * _TILE), ending.y // (4 * _TILE)].append(ending)
    groups = sorted(spots.values(), key=len, reverse=True)
    x, y = np.array([np.mean([(e.x, e.y) for e in group], 0) for group in groups]).round().T
    rows, across = np.divmod(x, _ROW_PIXELS)
    return Marks(
        across,
        rows * row_height + np.clip(y, 0, row_height - _GAP - _TILE // 2),
        colour_of(variant),
        variant=variant,
        tips=[
            f"{name}: {len(group)} of {total} {kind} near x = {near:,.0f}"
            for group, near in zip(groups, x, strict=True)
        ],
        symbol=_SYMBOLS[kind],
        size=[round(7 + 36 * math.sqrt(len(group) / total)) for group in groups],
    )


def _ruler(width: int, row_height: int) -> Labels:
    x = np.arange(0, width, 256)
    rows, across = np.divmod(x, _ROW_PIXELS)
    return Labels(across, (rows + 1) * row_height - _GAP + 5, texts=[f"{one:,}" for one in x])
