"""The Markdown table that the benchmark prints."""

import statistics
from collections.abc import Sequence
from typing import NamedTuple

HEAD = "| Work | warpzone | Peer | Ratio | Target |\n|---|---|---|---|---|"


class Line(NamedTuple):
    work: str
    ours: str
    target: str = ""
    peer: str = ""
    ratio: str = ""

    def __str__(self) -> str:
        return f"| {self.work} | {self.ours} | {self.peer} | {self.ratio} | {self.target} |"


def spread(values: Sequence[float], form: str) -> str:
    """The median, and the range of several."""
    median, low, high = (form.format(pick(values)) for pick in (statistics.median, min, max))
    return median if len(values) == 1 else f"{median} ({low} to {high})"
