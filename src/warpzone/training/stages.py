"""A recipe in stages. Each earlier stage is a whole run, kept inside the last one's folder."""

from collections.abc import Iterator

from warpzone.common.trees import merged
from warpzone.errors import InputError
from warpzone.runs.folder import Run
from warpzone.training.config import Config

_NOT_INHERITED: dict[str, object] = {
    "description": "",
    "notes": [],
    "stages": [],
    "start_from": None,
    "distil": None,
}


def earlier_stages(run: Run, config: Config) -> Iterator[tuple[Run, Config]]:
    for stage in config.stages:
        values = config.as_dict() | _NOT_INHERITED | _budget(config, stage.share)
        try:
            own = Config.parse(merged(values, stage.settings))
        except InputError as error:
            raise InputError(f"in the stage {stage.name}: {error}") from None
        if own.imitates or own.stages:
            raise InputError(f"the stage {stage.name} cannot have demonstrations or stages")
        yield Run(run.path / "stages" / stage.name), own


def last_stage(run: Run, config: Config) -> Config:
    """What `run` itself trains: with its share of the budget, and its agents found."""
    changes = _budget(config, 1 - sum(stage.share for stage in config.stages))
    if config.start_from:
        changes["start_from"] = _found(run, config.start_from)
    if config.distil:
        teacher = _found(run, config.distil.teacher)
        changes["distil"] = config.distil.model_copy(update={"teacher": teacher})
    return config.model_copy(update=changes)


def _budget(config: Config, share: float) -> dict[str, object]:
    if config.minutes:
        return {"minutes": config.minutes * share}
    return {"steps": round((config.steps or 0) * share)}


def _found(run: Run, agent: str) -> str:
    """Stages name each other from their own folders, so that a run can be moved."""
    beside = Run(run.path / agent)
    return str(beside.path.resolve()) if beside.config_file.is_file() else agent
