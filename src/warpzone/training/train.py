"""Starting a run, and going on with one."""

import itertools
import logging
import os
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from warpzone.common.paths import user_path
from warpzone.demos.store import load_demonstrations
from warpzone.envs.games import MARIO, env_overrides
from warpzone.envs.making import is_registered
from warpzone.errors import InputError, Stopped
from warpzone.runs.folder import Run
from warpzone.training import demonstrations as lessons
from warpzone.training.config import Config, with_changes
from warpzone.training.preset_files import configured, in_other_env, in_recorded_env, read_recipe
from warpzone.training.stages import earlier_stages, last_stage

if TYPE_CHECKING:
    from warpzone.training.trainer import Report, Trainer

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
        demos = _whole_path(values["demos"])
        if not Path(demos).exists():
            raise InputError(f"{recipe} wants demonstrations at {demos}; give others with --demos")

    # The folder appears only once everything has been accepted.
    with tempfile.TemporaryDirectory() as scratch:
        examples = lessons.as_ours(Path(demos), Path(scratch)) if demos else None
        env = set.get("env_id", env)
        recorded = None
        if examples and values.get("env_from_demos") and not env:
            recorded = load_demonstrations(examples).episodes[0].environment
        if examples and (steps == 0 or (recorded and not is_registered(recorded.id))):
            values = read_recipe(recipe, behavior, cloning_only=True)
        if env:
            values = in_other_env(values, str(env))
        elif recorded:
            values = in_recorded_env(values, recorded)
        changes = _env_changes(values, levels=levels, tracks=track, rom=rom)
        changes |= _given(seed=seed, device=device, checkpoint_seconds=checkpoint_seconds)
        changes |= _given(demos=demos, start_from=start_from and _whole_path(start_from))
        config = configured(recipe, values, changes | _budget(steps, minutes) | set)
        run = Run(user_path(out)) if out else _fresh_run(Path(recipe).stem)
        run.check_unused()
        _check_rom(config)
        list(earlier_stages(run, config))  # refuse a bad one before any has begun
        examples = examples or lessons.gather(config, Path(scratch))
        trainer = None if config.stages else _trainer(run, config, examples, resuming=False)
        with run.locked():
            run.check_unused()
            run.write_config(config.as_dict())
            if trainer:
                if examples:
                    lessons.keep_copy(examples, run)
                trainer.train(began, on_report)
                return run
    return resume(run, on_report=on_report)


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
    run = Run(user_path(path))
    values, budget = run.config(), _budget(steps, minutes)
    changes = _env_changes(values, rom=rom) | _given(device=device) | budget
    config = configured(run.config_file, values, changes)
    _check_rom(config)
    with run.locked():
        is_saved = run.has_checkpoint
        if not is_saved:
            _begin_again(run, config, device=device, rom=rom, on_report=on_report)
            began = time.monotonic()
        trainer = _trainer(run, config, run.demos_folder if config.imitates else None, is_saved)
        if is_saved:
            trainer.load_checkpoint()
        if budget and trainer.reached_goal:  # more is wanted, so the goal must not end it again
            trainer.reached_goal = False
            config = with_changes(config.as_dict(), {"validation.stop_at": None})
            trainer.config = last_stage(run, config)
        if is_saved and trainer.is_finished:
            trainer.save_agent()  # it may have been killed just after its last checkpoint
            spent = f"{trainer.steps:,} steps and {trainer.seconds / 60:.1f} minutes"
            if budget and config.as_dict() != configured(run.config_file, values).as_dict():
                raise InputError(f"{run.path} has had {spent} already; give a larger total")
            _log.info("%s finished after %s. --steps or --minutes extends it.", run.path, spent)
            return run
        run.write_config(config.as_dict())
        trainer.train(began, on_report)
    return run


def _begin_again(run: Run, config: Config, **options: Any) -> None:
    """Make what a run with no checkpoint may still lack."""
    if run.agent_file.exists():
        raise InputError(
            f"{run.path} has lost its checkpoint, and starting again would replace its agent; "
            f"go on from its weights with `warpzone train {run.config_file} --from {run.path}`"
        )
    if config.imitates and not run.demos_folder.exists():
        with tempfile.TemporaryDirectory() as scratch:
            examples = lessons.gather(config, Path(scratch))
            assert examples
            lessons.keep_copy(examples, run)
    stages = list(earlier_stages(run, config))
    if stages:
        run.write_config(config.as_dict())
    begun = sum(stage.config_file.exists() for stage, _ in stages)
    for stage, own in stages[max(0, begun - 1) :]:
        if not stage.config_file.exists():
            stage.write_config(own.as_dict())
        try:
            resume(stage, **options)
        except Stopped:
            raise Stopped(run.path) from None


def _env_changes(values: Mapping[str, Any], **flags: Any) -> dict[str, Any]:
    overrides = env_overrides(str(values.get("env_id")), **flags)
    return {f"env.{key}": value for key, value in overrides.items()}


def _given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def _budget(steps: int | None, minutes: float | None) -> dict[str, Any]:
    if steps is not None and minutes is not None:
        raise InputError("give --steps or --minutes, not both")
    return _given(steps=steps, minutes=minutes)


def _whole_path(name: object) -> str:
    path = user_path(str(name))
    return str(path.resolve() if path.exists() else name)


def _fresh_run(name: str) -> Run:
    names = (name if number == 1 else f"{name}-{number}" for number in itertools.count(1))
    return Run(next(path for path in map(Path("runs").joinpath, names) if not path.exists()))


def _check_rom(config: Config) -> None:
    """Refuse a bad ROM before the seconds that torch takes to load."""
    if config.env_id == MARIO and not config.needs_no_env:
        from warpzone.mario.rom import read_rom

        read_rom(config.env["rom"])


def _trainer(run: Run, config: Config, demos: Path | None, resuming: bool) -> "Trainer":
    from warpzone.training.assembly import assemble
    from warpzone.training.trainer import Trainer

    own = last_stage(run, config)
    return Trainer(run, own, *assemble(own, demos, resuming))
