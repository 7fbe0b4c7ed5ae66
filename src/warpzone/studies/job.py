"""One run of a study: train it or go on with it, and then judge it."""

import copy
import tempfile
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from warpzone.common.trees import value_at
from warpzone.envs.game import Game
from warpzone.envs.registry import game_of
from warpzone.envs.sources import source_of
from warpzone.errors import EXPLAINED
from warpzone.learners.loading import load_agent
from warpzone.report.judge import judge
from warpzone.runs.folder import Run
from warpzone.runs.result import Result, read_result, write_result
from warpzone.runs.yaml_files import to_yaml
from warpzone.training.inputs import files_named, may_be_a_file
from warpzone.training.resume import resume
from warpzone.training.train import train

ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "MKL", "OPENBLAS", "NUMBA")}
"""The environment of every job. Sums come out differently on another number of threads."""
_SECONDS_TO_WAIT_FOR_LOCK = 60


class Job(NamedTuple):
    variant: str
    config: dict[str, Any]
    tests: dict[str, dict[str, Any]]
    env: str | None = None
    """What `--env` said, if that was more than an id."""

    @property
    def game(self) -> Game:
        own = source_of(self.env, self.config["env"]).code.game
        return own or game_of(self.config["env_id"])

    @property
    def seed(self) -> int:
        return self.config["seed"]

    def __str__(self) -> str:
        return f"{self.variant}, seed {self.seed}"


Ended = list[tuple[Job, str | None]]
"""Jobs that have just ended, each with what went wrong."""


def with_paths(game: Game, setting: str, value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, list):
        return [with_paths(game, setting, name, change) for name in value]
    return (
        change(value) if isinstance(value, str) and may_be_a_file(game, setting, value) else value
    )


def map_paths(job: Job, change: Callable[[str], str]) -> Job:
    """Change every setting that can name a file."""
    job, game = copy.deepcopy(job), job.game
    for dotted, value in files_named(job.config, game).items():
        *section, key = dotted.split(".")
        value_at(job.config, tuple(section))[key] = with_paths(game, dotted, value, change)
    for asked in job.tests.values():
        for key in asked.keys() & set(game.file_settings):
            asked[key] = with_paths(game, f"env.{key}", asked[key], change)
    return job


def attempt(
    job: Job, run: Run, on_report: Callable[[Any], None] = lambda report: None
) -> str | None:
    """Returns what went wrong, with the cause on its last line."""
    try:
        _train(job, run, on_report)
        write_result(run, _judged(job, run))
    except EXPLAINED as error:
        return str(error)
    except Exception:
        return traceback.format_exc()
    return None


def _train(job: Job, run: Run, on_report: Callable[[Any], None]) -> None:
    # The worker of a study that was just killed may still be saving.
    with run.locked(_SECONDS_TO_WAIT_FOR_LOCK):
        has_begun, game = run.config_file.exists(), job.game
        if has_begun and files_named(run.config(), game) != files_named(job.config, game):
            run.write_config(job.config)  # the same files, which have moved
    if has_begun:
        if not read_result(run):
            resume(run, env=job.env, on_report=on_report)
        return
    # A user's function can choose a game's settings, and the variant has the last word on them.
    settings = job.config["env"]
    kept = {f"env.{name}": settings[name] for name in source_of(job.env, settings).settings}
    with tempfile.TemporaryDirectory() as scratch:
        preset = Path(scratch, "variant.yaml")
        preset.write_text(to_yaml(job.config), encoding="utf-8")
        train(preset, out=run.path, env=job.env, set=kept, on_report=on_report)


def _judged(job: Job, run: Run) -> Result:
    player, settings = load_agent(run, env=job.env), job.config["env"]
    files = {name: settings[name] for name in player.game.file_settings if name in settings}
    player.env_settings |= player.game.for_playing(files)
    rom = settings.get("rom") if "rom" in player.game.flags else None
    verdicts = {name: judge(player, asked, rom) for name, asked in job.tests.items()}
    return Result(steps=run.steps(), verdicts=verdicts)
