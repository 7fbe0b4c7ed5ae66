"""A study's file, and the jobs that it stands for."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml
from pydantic import Field, NonNegativeInt, field_validator

from warpzone.common.paths import user_path
from warpzone.envs.games import MARIO, env_overrides, game_of
from warpzone.envs.registry import shipped_files
from warpzone.errors import InputError
from warpzone.evaluation.episodes import MAX_EPISODES
from warpzone.mario.rom import find_rom, read_rom
from warpzone.report.variants import MAX_RUNS
from warpzone.runs.folder import Run
from warpzone.runs.study import slug
from warpzone.runs.yaml_files import read_config
from warpzone.settings import Settings
from warpzone.studies.job import Job, map_paths
from warpzone.training.config import with_changes
from warpzone.training.preset_files import in_other_env, preset_files, read_recipe


class TestSettings(Settings):
    """The flags of `warpzone eval`."""

    levels: str | list[str] | None = None
    full_game: bool = False
    tracks: list[str] | None = None
    episodes: int | None = Field(default=None, ge=1, le=MAX_EPISODES)
    seed: int = Field(default=0, ge=0)


class Study(Settings):
    description: str = ""
    recipe: str
    """A preset or a YAML file. A variant can name its own."""
    seeds: list[NonNegativeInt] = Field(default=[0, 1, 2], min_length=1)
    """A list, or how many, counting from 0."""
    steps: int | None = Field(default=None, ge=0)
    """The budget of each run. By default the recipe's."""
    set: dict[str, Any] = Field(default={})
    """Changes for every variant, named as in `--set`."""
    variants: dict[str, dict[str, Any] | None] = Field(min_length=1)
    """By name, each one's own changes."""
    tests: dict[str, TestSettings] = Field(default={"": TestSettings()}, min_length=1)
    """By name, what each finished agent is judged on."""

    @field_validator("seeds", mode="before")
    @classmethod
    def _count_seeds(cls, seeds: Any) -> Any:
        if isinstance(seeds, int) and not 1 <= seeds <= MAX_RUNS:
            raise ValueError(f"give from 1 to {MAX_RUNS:,}, not {seeds}")
        return list(range(seeds)) if isinstance(seeds, int) else seeds


def study_files() -> dict[str, Path]:
    return shipped_files("studies")


def find_study(name: str | Path) -> Path:
    file = study_files().get(str(name), user_path(name))
    if not file.is_file():
        raise InputError(f"{name} is neither a file nor a study ({', '.join(study_files())})")
    return file


def read_study(file: Path, seeds: int | Sequence[int] | None = None) -> Study:
    values = read_config(file)
    if seeds is not None:
        values["seeds"] = seeds
    try:
        if isinstance(values.get("variants"), dict):
            names = _variant_names(file)
            values["variants"] = dict(zip(names, values["variants"].values(), strict=True))
        study = Study.parse(values)
        if len(study.variants) * len(study.seeds) > MAX_RUNS:
            raise InputError(f"a study can have at most {MAX_RUNS:,} runs")
    except ValueError as error:
        raise InputError(f"{file}: {error}") from None
    return study


def _variant_names(file: Path) -> list[str]:
    """As they were written. YAML would read `off` or `0.10` as values."""
    root: Any = yaml.compose(file.read_bytes(), yaml.SafeLoader)
    sections = {key.value: value.value for key, value in root.value}
    folders: dict[str, str] = {}
    for key, _ in sections.get("variants", []):
        if (folder := slug(key.value)) in folders:
            raise InputError(f"the variants {folders[folder]!r} and {key.value!r} need other names")
        folders[folder] = key.value
    return list(folders.values())


def plan_jobs(
    study: Study,
    file: Path,
    chosen: Sequence[str] = (),
    changes: Mapping[str, Any] | None = None,
    rom: str | Path | None = None,
) -> list[Job]:
    """A seed of every variant comes before the next seed, so a stopped study already compares."""
    by_folder = {slug(name): name for name in study.variants}
    for name in chosen:
        if slug(name) not in by_folder:
            raise InputError(f"{file} has no variant {name!r}; it has {', '.join(by_folder)}")
    variants = []
    for name in dict.fromkeys(by_folder[slug(name)] for name in chosen) or study.variants:
        try:
            variants.append(_first_job(study, name, file.parent, changes or {}, rom))
        except InputError as error:
            raise InputError(f"{file}, variant {name!r}: {error}") from None
    return [
        job._replace(config=job.config | {"seed": seed})
        for seed in dict.fromkeys(study.seeds)
        for job in variants
    ]


def _first_job(
    study: Study, name: str, folder: Path, changes: Mapping[str, Any], rom: str | Path | None
) -> Job:
    own = dict(study.variants[name] or {})
    recipe = str(own.pop("recipe", study.recipe))
    values = read_recipe(recipe if recipe in preset_files() else _whole_path(recipe, folder))
    layers = [{} if study.steps is None else {"steps": study.steps}, study.set, own, changes]
    changes = _in_order(layers)
    if "seed" in changes:
        raise InputError("`seeds` gives each run its seed, so it cannot be set")
    env_id = str(changes.get("env_id", values.get("env_id")))
    config = with_changes(in_other_env(values, env_id), changes)
    if config.steps is None:
        raise InputError("give `steps`: with a budget in minutes, results would depend on the load")

    tests = {test: asked.model_dump(exclude_defaults=True) for test, asked in study.tests.items()}
    job = map_paths(Job(name, config.as_dict(), tests), lambda path: _whole_path(path, folder))
    if config.env_id == MARIO:
        job.config["env"]["rom"] = str(find_rom(rom or job.config["env"]["rom"]).resolve())
        read_rom(job.config["env"]["rom"])
    for asked in job.tests.values():
        _check_test(job, asked)
    return job


def _in_order(layers: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """One dictionary whose changes, made in turn, leave the last layer's word standing."""
    changes: dict[str, Any] = {}
    for layer in layers:
        changes = {key: value for key, value in changes.items() if key not in layer} | dict(layer)
    return changes


def _whole_path(name: str, folder: Path) -> str:
    """Beside the study's file, or else in the current folder. Anything else is a built-in name."""
    for path in (folder / user_path(name), Path(name)):
        file = Run(path).agent_file if Run(path).config_file.exists() else path
        if file.exists():
            return str(file.resolve())
    return name


def _check_test(job: Job, asked: Mapping[str, Any]) -> None:
    """Refuse now what `evaluate` would refuse only after the training."""
    env_id, tracks = job.config["env_id"], asked.get("tracks")
    env_overrides(env_id, asked.get("levels"), asked.get("full_game", False), tracks)
    if tracks:
        from warpzone.kart.catalogue import load_tracks

        settings: Any = game_of(env_id).settings
        load_tracks(settings.parse(job.config["env"] | {"track": tracks, "generated_tracks": 1}))
