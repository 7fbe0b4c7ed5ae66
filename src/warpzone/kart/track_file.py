"""Reads users' tracks: CSV files of `x_m,y_m,w_tr_right_m,w_tr_left_m`, or a centre line alone."""

import csv
import re
from pathlib import Path

import numpy as np
from scipy.interpolate import CubicSpline

from warpzone.errors import InputError
from warpzone.kart.geojson import centre_line
from warpzone.kart.settings import DEFAULT_TRACK_WIDTH
from warpzone.kart.track import (
    MAX_LENGTH,
    MIN_LENGTH,
    Track,
    build_track,
    check_size,
    distances_along,
)

COLUMNS = ("x_m", "y_m", "w_tr_right_m", "w_tr_left_m")
MAX_BYTES = 8_000_000
MIN_POINTS = 4
_MAX_TITLE_LINES = 100
_MAX_VALUE = 1e9
_SAME_POINT_METRES = 0.01
_LONGEST_STEP_METRES = 20.0
_MOST_DEGREES = 0.2
_DEGREES = "its places seem to be longitude and latitude; give them in metres, or as GeoJSON"
_DEEPRACER = (
    "as DeepRacer's tracks are; save the first two columns as CSV under x_m,y_m, "
    "and set track_scale, since those tracks are model-sized"
)
_WIDTH = re.compile(r"^w(_|$)|width")
_DELIMITERS = ";\t|, "
# A spreadsheet's error values, such as #DIV/0! and #N/A, are not comments.
_COMMENT = re.compile(r"#(?!N/A$|[A-Z/0]+[!?]$)")
_NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)([eE][+-]?\d+)?")


def read_track(path: Path, scale: float = 1.0, width: float = DEFAULT_TRACK_WIDTH) -> Track:
    """`width` is for a file that gives none."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"a track file may have at most {MAX_BYTES:,} bytes")
        text = path.read_text(encoding="utf-8-sig", errors="replace")
        if text[1:].startswith("NUMPY"):
            raise InputError(f"this is a NumPy array, {_DEEPRACER}")
        is_json = text.lstrip().startswith("{")
        table = _from_geojson(text) if is_json else _read_table(text.split("\n"))
        _refuse_degrees(table, scale)
        table = table * scale
        if table.shape[1] < len(COLUMNS):
            table = np.pad(table, [(0, 0), (0, 2)], constant_values=width / 2)
        return _lay_road(path.stem, table)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except (InputError, csv.Error) as error:
        raise InputError(f"{path}: {error}") from None


def _from_geojson(text: str) -> np.ndarray:
    """A map draws a straight by its ends alone, between which a spline would bulge."""
    line = centre_line(text)
    steps = np.abs(np.diff(line))
    if steps.sum() > MAX_LENGTH:
        raise InputError(f"a lap is {steps.sum():,.0f} m and the limit is {MAX_LENGTH:,.0f} m")
    parts = np.ceil(steps / _LONGEST_STEP_METRES).astype(int)
    between = [at + np.arange(count) / count for at, count in enumerate(parts) if count]
    line = np.interp(np.concatenate([*between, [len(steps)]]), range(len(line)), line)
    return np.column_stack([line.real, line.imag])


def _refuse_degrees(table: np.ndarray, scale: float) -> None:
    places = table[:, :2]
    span = np.ptp(places, axis=0).max() if len(places) else 0
    if 0 < span < min(_MOST_DEGREES, MIN_LENGTH / 4 / scale) and np.abs(places).max() <= 180:
        raise InputError(f"the whole track spans {span:.2g}, so {_DEGREES}")


def _read_table(lines: list[str]) -> np.ndarray:
    """The values under COLUMNS, as [points, 4], or [points, 2] if there are no widths."""
    first_row, delimiter, names = _find_table(lines)
    positions = {column: names.index(column) for column in COLUMNS if column in names}
    values = []
    decimal_marks: set[str] = set()
    for number, line in enumerate(lines[first_row:], first_row + 1):
        cells = _cells(line, delimiter)
        if not any(cells) or _COMMENT.match(cells[0]):
            continue
        if len(cells) <= max(positions.values()) or any(cells[len(names) :]):
            raise InputError(f"line {number} has {len(cells)} values, not {len(names)}")
        for column in positions:
            cell = cells[positions[column]]
            if not _NUMBER.fullmatch(cell):
                raise InputError(f"line {number}: {column} is {cell!r:.40}, not a plain number")
            decimal_marks.update(mark for mark in ".," if mark in cell)
            if len(decimal_marks) > 1:
                raise InputError(
                    f"line {number}: {cell!r:.40} has another decimal mark than the numbers "
                    "before it; use one mark, and no thousands separators"
                )
            value = float(cell.replace(",", "."))
            if abs(value) > _MAX_VALUE or (column.startswith("w_") and value < 0):
                raise InputError(f"line {number}: {column} cannot be {value:g}")
            values.append(value)
    return np.reshape(values, (-1, len(positions)))


def _find_table(lines: list[str]) -> tuple[int, str, list[str]]:
    """The index of the first row of values, the delimiter, and the columns' names."""
    cause = f"found no header with the columns {','.join(COLUMNS)}, or x_m,y_m, in UTF-8 text"
    for index, line in enumerate(lines[:_MAX_TITLE_LINES]):
        for delimiter in _DELIMITERS:
            cells = _cells(line.lstrip("# "), delimiter)
            names = [re.sub(r"[\W_]+", "_", cell.lower()).strip("_") for cell in cells]
            wanted = COLUMNS if any(map(_WIDTH.search, names)) else COLUMNS[:2]
            if all(names.count(column) == 1 for column in wanted):
                return index + 1, delimiter, names
            if {"lat", "latitude"} & {*names} and {"lon", "lng", "long", "longitude"} & {*names}:
                cause = _DEGREES
            # Under a header that was not understood, the columns could be in any order.
            if all(map(_NUMBER.fullmatch, cells)) and not any(map(str.strip, lines[:index])):
                if len(cells) in (2, len(COLUMNS)):
                    return index, delimiter, list(COLUMNS[: len(cells)])
                cause = f"its rows have six numbers, {_DEEPRACER}" if len(cells) == 6 else cause
    raise InputError(cause)


def _cells(line: str, delimiter: str) -> list[str]:
    row = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    return [cell.strip().replace("\N{MINUS SIGN}", "-") for cell in row]


def _lay_road(name: str, table: np.ndarray) -> Track:
    line = table[:, 0] + 1j * table[:, 1]
    distinct = np.abs(np.roll(line, -1) - line) > _SAME_POINT_METRES
    line, (right, left) = line[distinct], table[distinct, 2:].T
    if len(line) < MIN_POINTS:
        raise InputError(f"a track needs at least {MIN_POINTS} different points, not {len(line)}")
    check_size(line, left + right)
    distances = distances_along(line)
    *steps, gap = np.diff(distances)
    if gap > max(5 * max(steps), 50):
        raise InputError(f"the last point is {gap:.0f} m from the first; a track must be a loop")

    spline = CubicSpline(distances, np.append(line, line[0]), bc_type="periodic")
    wanted = np.linspace(0, distances[-1], round(distances[-1]), endpoint=False)
    left, right = (
        np.interp(wanted, distances[:-1], side, period=distances[-1]) for side in (left, right)
    )
    # A file's line need not run down the middle of the road, and ours does.
    leftwards = 1j * np.exp(1j * np.angle(spline(wanted, 1)))
    return build_track(name, spline(wanted) + leftwards * (left - right) / 2, left + right)
