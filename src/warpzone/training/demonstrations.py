"""The demonstrations that a run learns from: given, imported or made, and then kept with it."""

import logging
import shutil
from pathlib import Path

from warpzone.common.storage import DRAFT
from warpzone.demos.store import episode_files
from warpzone.evaluation.episodes import TRAINING, stream_seed
from warpzone.runs.folder import Run
from warpzone.training.config import Config

_log = logging.getLogger(__name__)


def as_ours(demos: Path, scratch: Path) -> Path:
    """Unity's .demo files, one or a folder of them, are imported on the way."""
    files = demos.iterdir() if demos.is_dir() else [demos]
    unitys = sorted(file for file in files if file.suffix.lower() == ".demo")
    if not unitys or any(demos.glob("*.safetensors")):
        return demos
    from warpzone.interop.importing import import_demonstrations

    return import_demonstrations(unitys, scratch).path


def gather(config: Config, scratch: Path) -> Path | None:
    if config.demos:
        return as_ours(Path(config.demos), scratch)
    if not (config.imitates and config.own_demos):
        return None
    from warpzone.evaluation.demonstrate import make_demonstrations

    own, seed = config.own_demos, stream_seed(TRAINING, config.seed, 1)
    _log.info("Making %d demonstrations with %s.", own.episodes, own.agent)
    make_demonstrations(out=scratch, seed=seed, env_settings=config.env, **own.model_dump())
    return scratch


def keep_copy(lessons: Path, run: Run) -> None:
    """So that recording more does not change a resumed run."""
    draft = run.path / f"{DRAFT}demos"
    if lessons.is_dir():
        draft.mkdir()
        for file in episode_files(lessons):
            shutil.copyfile(file, draft / file.name)
    else:
        shutil.copyfile(lessons, draft)
    draft.replace(run.demos_folder)
