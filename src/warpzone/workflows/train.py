"""Starting a run, and going on with one."""

import itertools
import logging
import os
import shutil
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from warpzone.any_env import Preparation, is_registered
from warpzone.demos.environment import Environment
from warpzone.demos.store import load_demonstrations
from warpzone.errors import InputError, Stopped
from warpzone.runs.folder import Run
from warpzone.trees import merged
from warpzone.workflows.config import Config, read_recipe, with_changes
from warpzone.workflows.episodes import TRAINING, stream_seed
from warpzone.workflows.games import MARIO, env_overrides, game_of, playing_settings
from warpzone.workflows.stages import earlier_stages, last_stage

if TYPE_CHECKING:
    from warpzone.workflows.trainer import Report, Trainer

_log = logging.getLogger(__name__)


def train(
    recipe: str | Path,
    *,
    out: str | Path | None = None,
    seed: int | None = None,
    steps: int | None = None,
    minutes: float | None = None,
    levels: str | Sequence[str] | None = None,
    track: str | Path | Sequence[str | Path] | None = None,
    env: str | None = None,
    behavior: str | None = None,
    demos: str | Path | None = None,
    start_from: str | Path | None = None,
    device: str | None = None,
    checkpoint_seconds: float | None = None,
    rom: str | Path | None = None,
    set: Mapping[str, Any] | None = None,
    on_report: Callable[["Report"], None] = lambda report: None,
) -> Run:
    """Train a preset or a YAML file into a new run folder. `set` changes any setting by name."""
    began = time.monotonic()
    set = dict(set or {})
    values = read_recipe(recipe, behavior)
    if given := set.pop("demos", demos):
        demos = _whole_path(given)
    elif values.get("demos"):
        demos = _whole_path(str(values["demos"]))
        if not Path(demos).exists():
            raise InputError(f"{recipe} wants demonstrations at {demos}; give others with --demos")

    # The folder appears only once everything has been accepted.
    with tempfile.TemporaryDirectory() as scratch:
        lessons = _as_ours(Path(demos), Path(scratch)) if demos else None
        env = set.get("env_id", env)
        recorded = None
        if lessons and values.get("env_from_demos") and not env:
            recorded = load_demonstrations(lessons).episodes[0].environment
        if lessons and (steps == 0 or (recorded and not is_registered(recorded.id))):
            values = read_recipe(recipe, behavior, cloning_only=True)
        if env:
            values = in_other_env(values, env)
        elif recorded:
            values = _in_recorded_env(values, recorded)
        flags = env_overrides(str(values.get("env_id")), levels, tracks=track, rom=rom)
        changes = {f"env.{key}": value for key, value in flags.items()} | _budget(steps, minutes)
        changes |= _given(seed=seed, device=device, checkpoint_seconds=checkpoint_seconds)
        changes |= _given(demos=demos, start_from=start_from and _whole_path(start_from))
        config = with_changes(values, changes | set)
        run = Run(Path(out).expanduser()) if out else _fresh_run(Path(recipe).stem)
        run.check_unused()
        _check_rom(config)
        if config.stages:
            list(earlier_stages(run, config))  # refuse a bad one before any has begun
            with run.locked():
                run.check_unused()
                run.write_config(config.as_dict())
            return resume(run, on_report=on_report)

        lessons = lessons or _make_demos(config, Path(scratch))
        trainer = _trainer(run, config, lessons, resuming=False)
        with run.locked():
            run.check_unused()
            if lessons:  # its own copy, so that recording more does not change a resumed run
                copy = shutil.copytree if lessons.is_dir() else shutil.copy
                copy(lessons, run.demos_folder)
            run.write_config(config.as_dict())
            _log.info("Training on %s into %s.", config.env_id, run.path)
            for note in config.notes:
                _log.info("Note: %s", note)
            trainer.train(began, on_report)
    return run


def resume(
    path: str | os.PathLike[str],
    *,
    steps: int | None = None,
    minutes: float | None = None,
    device: str | None = None,
    rom: str | Path | None = None,
    on_report: Callable[["Report"], None] = lambda report: None,
) -> Run:
    """Go on from the last checkpoint. `steps` or `minutes` is a new total for the whole run."""
    began = time.monotonic()
    run = Run(Path(path).expanduser())
    values = run.config()
    budget = _budget(steps, minutes)
    flags = env_overrides(str(values.get("env_id")), rom=rom)
    changes = {f"env.{key}": value for key, value in flags.items()} | _given(device=device)
    config = with_changes(values, changes | budget)
    _check_rom(config)
    with run.locked():
        saved = run.checkpoint_file.exists()
        if config.stages and not saved:
            run.write_config(config.as_dict())
            _train_earlier_stages(run, config, device=device, rom=rom, on_report=on_report)
            began = time.monotonic()
        trainer = _trainer(run, config, run.demos_folder if config.imitates else None, saved)
        if saved:
            trainer.load_checkpoint()
        if budget and trainer.reached_goal:  # more is wanted, so the goal must not end it again
            trainer.reached_goal = False
            config = with_changes(config.as_dict(), {"validation.stop_at": None})
            trainer.config = last_stage(run, config)
        if saved and trainer.is_finished:
            spent = f"{trainer.steps:,} steps and {trainer.seconds / 60:.1f} minutes"
            if budget:
                raise InputError(f"{run.path} has had {spent} already; give a larger total")
            _log.info("%s finished after %s. --steps or --minutes extends it.", run.path, spent)
            return run
        run.write_config(config.as_dict())
        if saved:
            _log.info("Resuming %s from step %s.", run.path, f"{trainer.steps:,}")
        else:
            _log.info("Training on %s into %s.", config.env_id, run.path)
        trainer.train(began, on_report)
    return run


def _train_earlier_stages(run: Run, config: Config, **options: Any) -> None:
    stages = list(earlier_stages(run, config))
    begun = sum(stage.config_file.exists() for stage, _ in stages)
    for stage, own in stages[max(0, begun - 1) :]:
        if not stage.config_file.exists():
            stage.write_config(own.as_dict())
        try:
            resume(stage, **options)
        except Stopped:
            raise Stopped(run.path) from None


def _as_ours(demos: Path, scratch: Path) -> Path:
    """Unity's .demo files, one or a folder of them, are imported on the way."""
    files = demos.iterdir() if demos.is_dir() else [demos]
    unitys = sorted(file for file in files if file.suffix.lower() == ".demo")
    if not unitys or any(demos.glob("*.safetensors")):
        return demos
    from warpzone.workflows.exchange import import_demonstrations

    return import_demonstrations(unitys, scratch).path


def in_other_env(values: dict[str, Any], env_id: str) -> dict[str, Any]:
    """A recipe's keywords are for its own environment, but its wrapping suits any but ours."""
    values = values | {"env_from_demos": False}
    if env_id == values.get("env_id"):
        return values
    own = values.get("env")
    is_wrapped = isinstance(own, dict) and not game_of(env_id).settings
    kept = Preparation.model_fields if is_wrapped else ()
    wrapping = {key: values["env"][key] for key in kept if key in values["env"]}
    return values | {"env_id": env_id, "env": wrapping, "own_demos": None}


def _in_recorded_env(values: dict[str, Any], recorded: Environment) -> dict[str, Any]:
    own = values.get("env", {}) if values.get("env_id") == recorded.id else {}
    env = merged(playing_settings(recorded.id, recorded.settings), own)
    return values | {"env_id": recorded.id, "env": env, "own_demos": None}


def _given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def _budget(steps: int | None, minutes: float | None) -> dict[str, Any]:
    if steps is not None and minutes is not None:
        raise InputError("give --steps or --minutes, not both")
    return _given(steps=steps, minutes=minutes)


def _whole_path(name: str | Path) -> str:
    path = Path(name).expanduser()
    return str(path.resolve() if path.exists() else name)


def _fresh_run(name: str) -> Run:
    names = (name if number == 1 else f"{name}-{number}" for number in itertools.count(1))
    return Run(next(path for path in map(Path("runs").joinpath, names) if not path.exists()))


def _check_rom(config: Config) -> None:
    """Refuse a bad ROM before the seconds that torch takes to load."""
    if config.env_id == MARIO and not config.needs_no_env:
        from warpzone.mario.rom import read_rom

        read_rom(config.env["rom"])


def _make_demos(config: Config, out: Path) -> Path | None:
    if not (config.imitates and config.own_demos):
        return None
    from warpzone.workflows.demonstrate import make_demonstrations

    _log.info(
        "Making %d demonstrations with %s.", config.own_demos.episodes, config.own_demos.agent
    )
    seed = stream_seed(TRAINING, config.seed, 1)
    make_demonstrations(
        out=out, seed=seed, env_settings=config.env, **config.own_demos.model_dump()
    )
    return out


def _trainer(run: Run, config: Config, demos: Path | None, resuming: bool) -> "Trainer":
    from warpzone.workflows.assembly import assemble
    from warpzone.workflows.trainer import Trainer

    own = last_stage(run, config)
    return Trainer(run, own, *assemble(own, demos, resuming))
