"""What a run's agent did when it was judged. A study keeps this in each run's result.json."""

import json
from typing import Any, Literal, Self

from pydantic import model_validator

from warpzone.common.storage import check_version, replacing
from warpzone.errors import InputError
from warpzone.runs.folder import Run
from warpzone.settings import Settings

FORMAT = 1
Figures = dict[str, float | tuple[float, float] | None]
"""One level's or track's entry in `warpzone eval --json`."""
Point = tuple[float, float]


class Ending(Settings):
    """Where an episode of Mario ended, in pixels of that area's map."""

    level: str
    area: int
    x: int
    y: int
    kind: Literal["cleared", "died", "ran out of time", "warped"]


class Drive(Settings):
    """One race of the kart, in metres, with a place in `line` for every step."""

    track: str
    left_edge: list[Point]
    right_edge: list[Point]
    line: list[Point]
    speeds: list[float]
    drifts: list[int]
    """The steps spent drifting. `boosts` and `wall_hits` are the steps at which those began."""
    boosts: list[int]
    wall_hits: list[int]
    seconds: float | None
    """None if it did not finish."""

    @model_validator(mode="after")
    def _check_lengths(self) -> Self:
        if not (self.left_edge and self.right_edge and 0 < len(self.line) == len(self.speeds)):
            raise ValueError("a drive needs two edges, and a speed for each place")
        return self


class Verdict(Settings):
    asked: dict[str, Any]
    """The keywords of `evaluate`."""
    places: dict[str, Figures]
    """By level or track."""
    overall: Figures
    endings: list[Ending]
    drives: list[Drive]


class Result(Settings):
    steps: int
    """How long the agent had trained."""
    verdicts: dict[str, Verdict]
    """By the name of the test."""


def write_result(run: Run, result: Result) -> None:
    with replacing(run.result_file) as draft:
        draft.write_text(json.dumps({"format": FORMAT, **result.model_dump()}), encoding="utf-8")


def read_result(run: Run) -> Result | None:
    """None if the run has not been judged, or has trained more since."""
    if not run.result_file.is_file():
        return None
    try:
        values = dict(json.loads(run.result_file.read_bytes()))
    except (ValueError, TypeError, RecursionError):
        raise InputError(f"{run.result_file} is damaged; delete it to judge again") from None
    check_version(run.result_file, values.pop("format", None), FORMAT)
    try:
        result = Result.parse(values)
    except InputError as error:
        raise InputError(f"{run.result_file} is damaged: {error}") from None
    return result if result.steps == run.steps() else None
