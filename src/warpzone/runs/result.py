"""What a run's agent did when it was judged. A study keeps this in each run's result.json."""

import json
from typing import Any

from pydantic import Field

from warpzone.common.storage import check_version, replacing
from warpzone.errors import InputError
from warpzone.runs.folder import Run
from warpzone.settings import Settings

FORMAT = 2
Figures = dict[str, float | tuple[float, float] | None]
"""One place's entry in `warpzone eval --json`."""


class Verdict(Settings):
    asked: dict[str, Any]
    """The keywords of `evaluate`."""
    inputs: dict[str, str] = Field(default={})
    """By path, a digest of each file that was played."""
    actions: str | None = None
    """How they were picked. Format 1 did not say."""
    places: dict[str, Figures]
    overall: Figures
    traces: list[dict[str, Any]] = Field(default=[])
    """What the game's `ReportPart` noted."""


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
        version = values.pop("format", None)
        if version == 1:
            _migrate_format_1(values)
    except (ValueError, TypeError, LookupError, RecursionError):
        raise InputError(f"{run.result_file} is damaged; delete it to judge again") from None
    check_version(run.result_file, version, FORMAT)
    try:
        result = Result.parse(values)
    except InputError as error:
        raise InputError(f"{run.result_file} is damaged: {error}") from None
    return result if result.steps == run.steps() else None


def _migrate_format_1(values: dict[str, Any]) -> None:
    """It had a list for each game's traces."""
    for verdict in dict(values["verdicts"]).values():
        verdict["traces"] = [*verdict["endings"], *verdict["drives"]]
        del verdict["endings"], verdict["drives"]
