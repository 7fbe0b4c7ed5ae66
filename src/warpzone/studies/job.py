"""One run of a study: train it or go on with it, and then judge it."""

import copy
import tempfile
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from warpzone.errors import EXPLAINED
from warpzone.report.judge import judge
from warpzone.runs.folder import Run
from warpzone.runs.result import write_result
from warpzone.runs.yaml_files import to_yaml
from warpzone.training.train import resume, train

ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "MKL", "OPENBLAS", "NUMBA")}
"""The environment of every job. Sums come out differently on another number of threads."""
_SECONDS_TO_WAIT_FOR_LOCK = 60


class Job(NamedTuple):
    variant: str
    config: dict[str, Any]
    tests: dict[str, dict[str, Any]]

    @property
    def seed(self) -> int:
        return self.config["seed"]

    def __str__(self) -> str:
        return f"{self.variant}, seed {self.seed}"


Ended = list[tuple[Job, str | None]]
"""Jobs that have just ended, each with what went wrong."""


def map_paths(job: Job, change: Callable[[str], str]) -> Job:
    """Change every setting that can name a file."""
    job = copy.deepcopy(job)
    places = [(job.config, "demos"), (job.config, "start_from")]
    places += [(job.config.get("own_demos") or {}, "agent")]
    places += [(job.config.get("distil") or {}, "teacher")]
    places += [(job.config["env"], key) for key in ("track", "snapshots", "rom")]
    places += [(asked, "tracks") for asked in job.tests.values()]
    for section, key in places:
        if isinstance(value := section.get(key), str):
            section[key] = change(value)
        elif isinstance(value, list):
            section[key] = [change(name) for name in value]
    return job


def attempt(
    job: Job, run: Run, on_report: Callable[[Any], None] = lambda report: None
) -> str | None:
    """Returns what went wrong, with the cause on its last line."""
    try:
        rom = job.config["env"].get("rom")
        _train(job, run, rom, on_report)
        write_result(run, judge(run, job.tests, rom))
    except EXPLAINED as error:
        return str(error)
    except Exception:
        return traceback.format_exc()
    return None


def _train(job: Job, run: Run, rom: str | None, on_report: Callable[[Any], None]) -> None:
    # The worker of a study that was just killed may still be saving.
    with run.locked(_SECONDS_TO_WAIT_FOR_LOCK):
        has_begun = run.config_file.exists()
    if has_begun:
        resume(run, rom=rom, on_report=on_report)
        return
    with tempfile.TemporaryDirectory() as scratch:
        recipe = Path(scratch, "recipe.yaml")
        recipe.write_text(to_yaml(job.config), encoding="utf-8")
        train(recipe, out=run.path, on_report=on_report)
