"""The settings in which variants differ."""

from collections.abc import Iterator, Sequence
from typing import Any

from warpzone.report.sameness import telling_settings
from warpzone.report.table import Table
from warpzone.report.variants import Variant

_ABSENT = object()
"""The setting belongs to a section that this variant lacks."""


def difference_table(variants: Sequence[Variant]) -> Table | None:
    variants = [variant for variant in variants if variant.is_trained]
    found = list(differences([telling_settings(v.trials[0].config) for v in variants]))
    if not found:
        return None
    grid = [["Setting", *(variant.name for variant in variants)]]
    grid += [[name, *values] for name, values in found]
    if len(variants) > max(len(found), 4):  # a page has more room downwards
        grid[0][0] = "Variant"
        grid = [list(column) for column in zip(*grid, strict=True)]
    return Table("Settings that differ", grid[0], grid[1:])


def differences(trees: Sequence[Any], prefix: str = "") -> Iterator[tuple[str, list[str]]]:
    """Each dotted name whose values differ, and those values as text."""
    sections = [tree for tree in trees if _is_section(tree)]
    for key in dict.fromkeys(key for section in sections for key in section):
        values = [tree.get(key) if _is_section(tree) else _ABSENT for tree in trees]
        texts = [_text(value) for value in values]
        if len({text for text, v in zip(texts, values, strict=True) if v is not _ABSENT}) > 1:
            yield f"{prefix}{key}", texts
        yield from differences(values, f"{prefix}{key}.")


def _is_schedule(value: Any) -> bool:
    return isinstance(value, dict) and {"start", "end"} <= value.keys()


def _is_section(value: Any) -> bool:
    return isinstance(value, dict) and not _is_schedule(value)


def _text(value: Any) -> str:
    if value is _ABSENT:
        return ""
    if _is_schedule(value):
        span = f"{_text(value['steps'])} steps" if value.get("steps") else "the run"
        if not value.get("steps") and value.get("share", 1) != 1:
            span = f"{_text(value['share'])} of the run"
        return f"{_text(value['start'])} to {_text(value['end'])} over {span}"
    if value is None or value is False or value == []:
        return "off"
    if value is True or isinstance(value, dict):
        return "on"
    if isinstance(value, list):
        return ", ".join(str(v) if isinstance(v, list | dict) else _text(v) for v in value)
    if isinstance(value, int | float):
        return f"{value:,}" if isinstance(value, int) else f"{value:,.12g}"
    return str(value)
