"""Level files: the Video Game Level Corpus's grid, under optional lines of `name: value`."""

import re
import textwrap
from pathlib import Path

from warpzone.errors import InputError
from warpzone.mario.courses.level import EMPTY, MAX_COLUMNS, ROWS, SYMBOLS, Level, Look

MAX_BYTES = 100_000
_SETTING = re.compile(r"\s*(\w+)\s*:\s*(.*)")
_OVERWORLD_ONLY = {"sky", "scenery"}


def read_level(path: Path) -> Level:
    """Raises InputError with the bare reason."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read it: {error.strerror}") from None
    if len(data) > MAX_BYTES:
        raise InputError(f"a level file may have at most {MAX_BYTES:,} bytes")
    if b"\0" in data:
        raise InputError("it is not UTF-8 text; save it as that")
    return parse_level(data.decode("utf-8-sig", errors="replace"))


def parse_level(text: str) -> Level:
    values: dict[str, object] = {}
    grid: dict[int, str] = {}
    for number, line in enumerate(text.splitlines(), 1):
        line = line.partition("# ")[0].rstrip()
        if match := _SETTING.fullmatch(line):
            name, value = match[1].lower(), match[2].lower()
            if name in values:
                raise InputError(f"line {number} gives {name} again")
            values[name] = int(value) if re.fullmatch("[0-9]{1,9}", value) else value
        elif line and line != "#":
            if grid and number - 1 not in grid:
                raise InputError(f"line {number - 1} breaks the grid; draw an empty row with '-'")
            grid[number] = line
    look = Look.parse(values)
    if look.area != "overworld" and (unused := _OVERWORLD_ONLY & values.keys()):
        raise InputError(f"only the overworld has a choice of {min(unused)}")
    return Level(_columns_of(grid), look)


def _columns_of(grid: dict[int, str]) -> tuple[str, ...]:
    if not grid:
        raise InputError("it has no grid")
    for number, line in grid.items():
        if unknown := set(line) - SYMBOLS - {" "}:
            at = min(map(line.index, unknown))
            raise InputError(f"line {number}, column {at + 1}: unknown symbol {line[at]!r}")
    rows = textwrap.dedent("\n".join(grid.values())).replace(" ", EMPTY).split("\n")
    for number, row in zip(grid, rows[:-ROWS], strict=False):
        if row.strip(EMPTY):
            raise InputError(f"line {number} is too high: a level has at most {ROWS} rows")
    rows = ([""] * ROWS + rows)[-ROWS:]
    width = max(map(len, rows))
    if width > MAX_COLUMNS:
        raise InputError(f"column {MAX_COLUMNS + 1}: a level has at most {MAX_COLUMNS} columns")
    return tuple(map("".join, zip(*(row.ljust(width, EMPTY) for row in rows), strict=True)))


def as_text(level: Level) -> str:
    values = {"area": level.look.area} | level.look.model_dump(exclude_defaults=True)
    lines = [f"{name}: {value}" for name, value in values.items()]
    return "\n".join([*lines, *map("".join, zip(*level.columns, strict=True)), ""])
