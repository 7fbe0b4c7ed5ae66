"""Going on with a run, and with its stages."""

import logging
import os
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from warpzone.common.paths import user_path
from warpzone.envs.flags import settings_from_flags
from warpzone.envs.registry import game_of
from warpzone.envs.sources import source_of
from warpzone.envs.user_code import Encoder, Env, Reward, UserCode, Wrapper
from warpzone.errors import InputError, Stopped
from warpzone.runs.folder import Run
from warpzone.training import demonstrations
from warpzone.training.config import Config
from warpzone.training.inputs import check_inputs
from warpzone.training.merging import changed
from warpzone.training.reports import OnReport
from warpzone.training.stages import last_stage, stage_configs, stage_run

if TYPE_CHECKING:
    from warpzone.training.trainer import Trainer

_log = logging.getLogger(__name__)


def resume(
    path: str | os.PathLike[str],
    *,
    steps: int | None = None,
    minutes: float | None = None,
    env: Env | None = None,
    reward: Reward | None = None,
    wrappers: Sequence[Wrapper] = (),
    encoder: Encoder | None = None,
    device: str | None = None,
    rom: str | Path | None = None,
    on_report: OnReport = lambda report: None,
) -> Run:
    """Go on from a run's last checkpoint. `steps` or `minutes` is a new total for the whole run.

    A run never loads code by itself, so give any `env`, `reward`, `wrappers` and `encoder` again.
    """
    began, run = time.monotonic(), Run(user_path(path))
    stored = _stored(run)
    env_id, _, code = source_of(env, stored.env, reward, wrappers, encoder)
    if env_id not in (None, stored.env_id):
        raise InputError(f"{run.path} trains on {stored.env_id}, not {env_id}")
    code.require(stored.code, str(run.path), "env", "reward", "wrappers", "encoder")
    for kind in ("reward", "wrappers", "encoder"):
        if getattr(code, kind) and not getattr(stored.code, kind):
            raise InputError(f"{run.path} began with no {kind}=; start a new run with start_from=")
    chosen = {"env": settings_from_flags(game_of(stored.env_id), {"rom": rom})}
    budget = budget_of(steps, minutes)
    config = Config.parse(changed(stored.as_dict(), chosen | given(device=device) | budget))
    is_new = (
        None if not budget else (config.steps, config.minutes) != (stored.steps, stored.minutes)
    )
    return go_on(run, config, code, on_report, began, is_new)


def _stored(run: Run) -> Config:
    values = run.config()
    try:
        return Config.parse(values)
    except InputError as error:
        raise InputError(f"{run.config_file}: {error}") from None


def go_on(
    run: Run,
    config: Config,
    code: UserCode,
    on_report: OnReport,
    began: float,
    has_new_total: bool | None = None,
) -> Run:
    """`has_new_total` is None if no budget was given, and false if the same one was."""
    if not config.needs_no_env:
        (code.game or game_of(config.env_id)).check(config.env)
    check_inputs(run, config, code)
    with run.locked():
        is_saved = run.has_checkpoint
        if not is_saved:
            _begin_again(run, config, code, on_report)
            began = time.monotonic()
        demos = run.demos_folder if config.imitates else None
        with open_trainer(run, config, code, demos, is_saved) as trainer:
            if has_new_total is not None and trainer.reached_goal:
                config = Config.parse(changed(config.as_dict(), {"validation.stop_at": None}))
                trainer.config, trainer.reached_goal = last_stage(run, config), False
            if is_saved and trainer.is_finished:
                trainer.save_agent()  # it may have been killed just after its last checkpoint
                spent = f"{trainer.steps:,} steps and {trainer.seconds / 60:.1f} minutes"
                if has_new_total:
                    raise InputError(f"{run.path} has had {spent} already; give a larger total")
                _log.info("%s finished after %s. --steps or --minutes extends it.", run.path, spent)
            else:
                run.write_config(config.as_dict())
                trainer.train(began, on_report)
    return run


def _begin_again(run: Run, config: Config, code: UserCode, on_report: OnReport) -> None:
    """Make what a run with no checkpoint may still lack."""
    if run.agent_file.exists():
        raise InputError(
            f"{run.path} has lost its checkpoint, and starting again would replace its agent; "
            f"go on from its weights with `warpzone train {run.config_file} --from {run.path}`"
        )
    if config.imitates and not run.demos_folder.exists():
        with tempfile.TemporaryDirectory() as scratch:
            examples = demonstrations.gather(config, code, Path(scratch))
            assert examples
            demonstrations.keep_copy(examples, run)
    stages = [(stage_run(run, stage), own) for stage, own in stage_configs(config)]
    if stages:
        run.write_config(config.as_dict())
    begun = sum(stage.config_file.exists() for stage, _ in stages)
    for stage, own in stages[max(0, begun - 1) :]:
        if stage.config_file.exists():
            kept = _stored(stage)
            own = kept.model_copy(update={"device": own.device, "env": _with_files(kept, own)})
        else:
            stage.write_config(own.as_dict())
        try:
            go_on(stage, own, code, on_report, time.monotonic())
        except Stopped:
            raise Stopped(run.path) from None


def _with_files(kept: Config, now: Config) -> dict[str, Any]:
    names = game_of(kept.env_id).file_settings
    return kept.env | {name: value for name, value in now.env.items() if name in names}


@contextmanager
def open_trainer(
    run: Run, config: Config, code: UserCode, demos: Path | None, is_saved: bool = False
) -> Iterator["Trainer"]:
    from warpzone.learners.machine import explaining_full_gpu
    from warpzone.training.assembly import assemble
    from warpzone.training.trainer import Trainer

    own = last_stage(run, config)
    with (
        explaining_full_gpu(),
        closing(Trainer(run, own, *assemble(own, demos, is_saved, code))) as trainer,
    ):
        if is_saved:
            trainer.load_checkpoint()
        yield trainer


def given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def budget_of(steps: int | None, minutes: float | None) -> dict[str, Any]:
    if steps is not None and minutes is not None:
        raise InputError("give --steps or --minutes, not both")
    return given(steps=steps, minutes=minutes)
