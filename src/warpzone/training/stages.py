"""A run in stages. Each earlier stage is a whole run, kept inside the last one's folder."""

import logging
from collections.abc import Iterator
from pathlib import PurePosixPath

from warpzone.errors import InputError
from warpzone.runs.folder import Run
from warpzone.training.config import Config, Stage
from warpzone.training.merging import changed

_NOT_INHERITED: dict[str, object] = {
    "description": "",
    "notes": [],
    "stages": [],
    "start_from": None,
    "distil": None,
    "inputs": {},
}
_log = logging.getLogger(__name__)


def stage_configs(config: Config) -> Iterator[tuple[Stage, Config]]:
    for stage in config.stages:
        values = config.as_dict() | _NOT_INHERITED | {_unit(config): _share_of(config, stage)}
        try:
            own = Config.parse(changed(values, stage.settings))
        except InputError as error:
            raise InputError(f"in the stage {stage.name}: {error}") from None
        if own.imitates or own.stages:
            raise InputError(f"the stage {stage.name} cannot have demonstrations or stages")
        yield stage, own


def stage_run(run: Run, stage: Stage) -> Run:
    return Run(run.path / "stages" / stage.name)


def names_a_stage(agent: str) -> bool:
    """As the last run names one."""
    return PurePosixPath(agent).parent == PurePosixPath("stages")


def without_unused_stages(config: Config) -> Config:
    """A stage is there to make an agent. Where nothing takes that, its share goes to the last."""
    wanted, kept = _agents_of(config, "stages"), list[Stage]()
    for stage, own in reversed(list(stage_configs(config))):
        if stage.name in wanted:
            kept.insert(0, stage)
            wanted = (wanted - {stage.name}) | _agents_of(own, "..")
    if missing := wanted & {stage.name for stage in config.stages}:
        raise InputError(f"the stage {missing.pop()} must come before the one that needs its agent")
    if skipped := [stage.name for stage in config.stages if stage not in kept]:
        _log.info("Skipping the stages whose agents nothing uses: %s.", ", ".join(skipped))
    return config.model_copy(update={"stages": kept})


def _agents_of(config: Config, folder: str) -> set[str]:
    names = config.start_from, config.distil and config.distil.teacher
    paths = (PurePosixPath(name) for name in names if name)
    return {path.name for path in paths if path.parent == PurePosixPath(folder)}


def last_stage(run: Run, config: Config) -> Config:
    """What `run` itself trains: with what its stages leave of the budget, and its agents found."""
    unit = _unit(config)
    given = sum(_given(run, config, stage) for stage in config.stages)
    changes = {unit: max(0, getattr(config, unit) - given)}
    if config.start_from:
        changes["start_from"] = _found(run, config.start_from)
    if config.distil:
        teacher = _found(run, config.distil.teacher)
        changes["distil"] = config.distil.model_copy(update={"teacher": teacher})
    return config.model_copy(update=changes)


def _unit(config: Config) -> str:
    return "minutes" if config.minutes else "steps"


def _share_of(config: Config, stage: Stage) -> float:
    if config.minutes:
        return config.minutes * stage.share
    return round((config.steps or 0) * stage.share)


def _given(run: Run, config: Config, stage: Stage) -> float:
    """A stage that has begun keeps its budget when the total changes."""
    own = stage_run(run, stage)
    if not own.config_file.is_file():
        return _share_of(config, stage)
    if (budget := getattr(Config.parse(own.config()), _unit(config))) is not None:
        return budget
    last = (own.metrics() or [{"steps": 0, "seconds": 0}])[-1]
    return last["seconds"] / 60 if config.minutes else last["steps"]


def _found(run: Run, agent: str) -> str:
    """Stages name each other from their own folders, so that a run can be moved."""
    beside = Run(run.path / agent)
    return str(beside.path.resolve()) if beside.config_file.is_file() else agent
