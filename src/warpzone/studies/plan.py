"""A study's file, and the jobs that it stands for."""

import functools
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml
from pydantic import ConfigDict, Field, NonNegativeInt, field_validator

from warpzone.common.paths import user_path
from warpzone.envs.flags import chosen_settings, settings_from_flags
from warpzone.envs.game import Game
from warpzone.envs.registry import game_of, shipped_files
from warpzone.envs.sources import source_of
from warpzone.envs.user_code import CodeNames
from warpzone.errors import InputError
from warpzone.evaluation.episodes import MAX_EPISODES
from warpzone.evaluation.evaluate import Actions
from warpzone.report.judge import flags_of, places_played
from warpzone.report.variants import MAX_RUNS
from warpzone.runs.folder import Run
from warpzone.runs.study import slug
from warpzone.runs.yaml_files import read_config
from warpzone.settings import Settings
from warpzone.studies.job import Job, map_paths, with_paths
from warpzone.training.inputs import files_named
from warpzone.training.merging import changed
from warpzone.training.preset_files import preset_files, read_preset
from warpzone.training.train import env_keywords, planned


class TestSettings(Settings):
    """The flags of `warpzone eval`. The game checks any that are not declared here."""

    model_config = ConfigDict(extra="allow")

    levels: str | list[str] | None = None
    full_game: bool = False
    tracks: list[str] | None = None
    track_scale: float | None = None
    against: list[str] | None = None
    actions: Actions | None = None
    episodes: int | None = Field(default=None, ge=1, le=MAX_EPISODES)
    seed: int = Field(default=0, ge=0)


class Study(Settings):
    description: str = ""
    recipe: str
    """A preset or a YAML file. A variant can name its own."""
    seeds: list[NonNegativeInt] = Field(default=[0, 1, 2], min_length=1)
    """A list, or how many, counting from 0."""
    steps: int | None = Field(default=None, ge=0)
    """The budget of each run. By default the preset's."""
    set: dict[str, Any] = Field(default={})
    """Changes for every variant, named as in `--set`."""
    variants: dict[str, dict[str, Any] | None] = Field(min_length=1)
    """By name, each one's own changes."""
    tests: dict[str, TestSettings] = Field(default={"": TestSettings()}, min_length=1)
    """By name, what each finished agent is judged on."""
    baselines: list[str] = Field(default=[])
    """Agents and folders of demonstrations that stand in the tables."""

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
    env: str | None = None,
) -> list[Job]:
    """A seed of every variant comes before the next seed, so a stopped study already compares."""
    by_folder = {slug(name): name for name in study.variants}
    for name in chosen:
        if slug(name) not in by_folder:
            raise InputError(f"{file} has no variant {name!r}; it has {', '.join(by_folder)}")
    variants = []
    for name in dict.fromkeys(by_folder[slug(name)] for name in chosen) or study.variants:
        try:
            variants.append(_first_job(study, name, file.parent, changes or {}, rom, env))
        except InputError as error:
            raise InputError(f"{file}, variant {name!r}: {error}") from None
    return [
        job._replace(config=job.config | {"seed": seed})
        for seed in dict.fromkeys(study.seeds)
        for job in variants
    ]


def _first_job(
    study: Study,
    name: str,
    folder: Path,
    changes: Mapping[str, Any],
    rom: str | Path | None,
    env: str | None,
) -> Job:
    own, found = dict(study.variants[name] or {}), functools.partial(whole_path, folder=folder)
    preset_name = str(own.pop("recipe", study.recipe))
    preset = read_preset(preset_name if preset_name in preset_files() else found(preset_name))
    layers = [{} if study.steps is None else {"steps": study.steps}, study.set, own, changes]
    if any("seed" in layer for layer in layers):
        raise InputError("`seeds` gives each run its seed, so it cannot be set")
    env_ids = [str(layer["env_id"]) for layer in layers if "env_id" in layer]
    if env and env_ids:
        raise InputError("give --env or env_id, not both")
    layers = [{key: layer[key] for key in layer if key != "env_id"} for layer in layers]

    source = source_of(env, env_keywords(preset.values, *layers))
    env_id = source.env_id or (env_ids[-1] if env_ids else None)
    preset = preset.in_env(env_id) if env_id else preset
    game = source.code.game or game_of(str(preset.values.get("env_id")))
    if "rom" in game.flags:
        layers.append({"env": settings_from_flags(game, {"rom": rom})})
    named = files_named(functools.reduce(changed, layers, preset.values), game)
    whole = {key: with_paths(game, key, value, found) for key, value in named.items()}
    paths = {key: value for key, value in whole.items() if value != named[key]}
    config = planned(preset, source, *layers, paths)
    if config.steps is None:
        raise InputError("give `steps`: with a budget in minutes, results would depend on the load")
    needed = CodeNames.parse(preset.values.get("code") or {})
    source.code.require(needed, preset.name, "env", "reward", "wrappers", "encoder")

    values = config.as_dict() | {"env": game.located(config.env)}
    tests = {test: asked.model_dump(exclude_defaults=True) for test, asked in study.tests.items()}
    job = map_paths(Job(name, values, tests, source.code.env and env), found)
    for asked in job.tests.values():
        _check_test(game, job.config["env"], asked)
    return job


def whole_path(name: str, folder: Path) -> str:
    """Beside the study's file, or else in the current folder. Anything else is a built-in name."""
    for path in (folder / user_path(name), Path(name)):
        file = Run(path).agent_file if Run(path).config_file.exists() else path
        if file.exists():
            return str(file.resolve())
    return name


def _check_test(game: Game, settings: Mapping[str, Any], asked: Mapping[str, Any]) -> None:
    """Refuse now what `evaluate` would refuse only after the training."""
    chosen_settings(game, game.for_playing(settings), flags_of(asked))
    for place in places_played(game, settings, asked).values():
        game.check({**settings, **place})
