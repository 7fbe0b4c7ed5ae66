"""Where Mario's episodes end, on a picture of the level."""

import base64
import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

import av
import numpy as np

from warpzone.report.chart import Chart, Figure, View, as_text, colour, figure
from warpzone.report.table import to_csv
from warpzone.report.variants import Variant
from warpzone.runs.result import Ending

LevelPictures = Mapping[str, Mapping[int, np.ndarray]]
"""By level, and then by area with the first one first: uint8 [height, width, 3]."""

_ROW_PIXELS = 1792  # a level is folded into rows, like text
_GAP = 30
_PAGE_PIXELS = 1100
_TILE = 16
_SYMBOLS = {"died": "circle", "ran out of time": "square", "warped": "diamond"}


def endings_by_level(variants: Sequence[Variant]) -> dict[str, list[tuple[int, Ending]]]:
    """Each ending comes with the index of its variant."""
    levels = defaultdict(list)
    for index, variant in enumerate(variants):
        for result in filter(None, (trial.result for trial in variant.trials)):
            for verdict in result.verdicts.values():
                for ending in verdict.endings:
                    levels[ending.level].append((index, ending))
    return dict(sorted(levels.items()))


def level_maps(variants: Sequence[Variant], pictures: LevelPictures) -> dict[str, list[Chart]]:
    """A chart for each area, under a line that sums its level up."""
    return {
        _summary(level, [ending for _, ending in endings]): list(
            _area_charts(level, endings, variants, pictures[level])
        )
        for level, endings in endings_by_level(variants).items()
        if level in pictures
    }


def _summary(level: str, endings: list[Ending]) -> str:
    counts = Counter(ending.kind for ending in endings).most_common()
    return f"{level}: of {len(endings):,} episodes, " + ", ".join(f"{n:,} {k}" for k, n in counts)


def _area_charts(
    level: str,
    endings: list[tuple[int, Ending]],
    variants: Sequence[Variant],
    pictures: Mapping[int, np.ndarray],
) -> Iterator[Chart]:
    for number, (area, picture) in enumerate(pictures.items(), start=1):
        folded, row_height = _folded(picture), len(picture) + _GAP
        height, width = folded.shape[:2]
        failures = defaultdict(list)
        for index, ending in endings:
            if ending.area == area and ending.kind != "cleared":
                failures[index].append(ending)
        totals = Counter(index for index, _ in endings)
        traces = [
            _marks(index, variants[index].name, own, totals[index], row_height)
            for index, own in failures.items()
        ]
        image = {"source": _png_url(folded), "x": 0, "y": 0, "sizex": width, "sizey": height}
        image["opacity"] = 0.7  # so that the marks stand out
        axis = {"visible": False, "constrain": "domain"}
        drawn = figure(
            traces,
            images=[image | {"xref": "x", "yref": "y", "layer": "below", "sizing": "stretch"}],
            annotations=_ruler(picture.shape[1], row_height),
            xaxis=axis | {"range": [0, width]},
            yaxis=axis | {"range": [height, 0], "scaleanchor": "x"},
        )
        rows = [(variants[i].name, e.kind, e.x, e.y) for i, own in failures.items() for e in own]
        view = View(drawn, to_csv([("variant", "ending", "x", "y"), *rows]))
        title = f"Level {level}" if number == 1 else f"Level {level}, area {number}"
        yield Chart(title, "", {"map": view}, round(height * _PAGE_PIXELS / _ROW_PIXELS))


def _folded(picture: np.ndarray) -> np.ndarray:
    margins = [(0, _GAP), (0, -picture.shape[1] % _ROW_PIXELS), (0, 0)]
    padded = np.pad(picture, margins, constant_values=255)
    return np.concatenate(np.hsplit(padded, padded.shape[1] // _ROW_PIXELS))


def _marks(index: int, name: str, endings: list[Ending], total: int, row_height: int) -> Figure:
    """One mark for the endings that are close together, with an area that shows their share."""
    spots = defaultdict(list)
    for ending in endings:
        spots[ending.kind, ending.x // (2 * _TILE), ending.y // (4 * _TILE)].append(ending)
    groups = sorted(spots.values(), key=len, reverse=True)
    x, y = np.array([np.mean([(e.x, e.y) for e in group], 0) for group in groups]).round().T
    rows, across = np.divmod(x, _ROW_PIXELS)
    return {
        "name": as_text(name),
        "meta": index,
        "x": across.tolist(),
        "y": (rows * row_height + np.clip(y, 0, row_height - _GAP - _TILE // 2)).tolist(),
        "text": [
            f"{len(group)} of {total} {group[0].kind} near x = {near:,.0f}"
            for group, near in zip(groups, x, strict=True)
        ],
        "hoverinfo": "text+name",
        "mode": "markers",
        "cliponaxis": False,
        "marker": {
            "color": colour(index),
            "opacity": 0.9,
            "symbol": [_SYMBOLS[group[0].kind] for group in groups],
            "size": [round(7 + 36 * math.sqrt(len(group) / total)) for group in groups],
            "line": {"color": "white", "width": 2},
        },
    }


def _ruler(width: int, row_height: int) -> list[Figure]:
    style = {"showarrow": False, "xanchor": "left", "yanchor": "top", "font": {"size": 10}}
    return [
        style
        | {"text": f"{x:,}", "x": x % _ROW_PIXELS, "y": (x // _ROW_PIXELS + 1) * row_height - _GAP}
        for x in range(0, width, 256)
    ]


def _png_url(picture: np.ndarray) -> str:
    codec = av.CodecContext.create("png", "w")
    assert isinstance(codec, av.VideoCodecContext)
    codec.height, codec.width = picture.shape[:2]
    codec.pix_fmt = "rgb24"
    packets = codec.encode(av.VideoFrame.from_ndarray(picture, "rgb24")) + codec.encode(None)
    return "data:image/png;base64," + base64.b64encode(b"".join(map(bytes, packets))).decode()
