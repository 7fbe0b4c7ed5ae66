"""The demonstrations that a run learns from: given, imported or made, and then kept with it."""

import dataclasses
import logging
import shutil
from pathlib import Path

from warpzone.common.storage import DRAFT
from warpzone.demos.store import episode_files
from warpzone.envs.user_code import UserCode
from warpzone.evaluation.demonstrate import RANDOM, demonstrate, load_demonstrator
from warpzone.evaluation.episodes import TRAINING, stream_seed
from warpzone.evaluation.rewrapping import through_wrappers
from warpzone.interop.importing import import_demonstrations
from warpzone.runs.folder import Run
from warpzone.training.config import Config

_log = logging.getLogger(__name__)


def as_ours(demos: Path, scratch: Path) -> Path:
    """Unity's .demo files, one or a folder of them, are imported on the way."""
    files = demos.iterdir() if demos.is_dir() else [demos]
    unitys = sorted(file for file in files if file.suffix.lower() == ".demo")
    if not unitys or any(demos.glob("*.safetensors")):
        return demos
    return import_demonstrations(unitys, scratch / "imported").path


def gather(config: Config, code: UserCode, scratch: Path, found: Path | None = None) -> Path | None:
    """As the run's agent will see them. `found` are its `demos`, if those have been imported."""
    if config.demos:
        found = found or as_ours(Path(config.demos), scratch)
    elif config.imitates and config.own_demos:
        found = _make(config, code, scratch / "made")
    if found and code.all_wrappers:
        return through_wrappers(found, code, scratch / "wrapped")
    return found


def _make(config: Config, code: UserCode, out: Path) -> Path:
    own = config.own_demos
    assert own
    _log.info("Making %d demonstrations with %s.", own.episodes, own.agent)
    flaws = own.model_dump(exclude={"agent", "episodes"})
    player = load_demonstrator(own.agent, config.env_id if own.agent == RANDOM else None, **flaws)
    # An agent that never met the wrappers would not understand what they show.
    knows_wrappers = player.kind != "agent" or player.needs.wrappers
    player.code = (
        code if knows_wrappers else dataclasses.replace(code, wrappers=(), env_wrapper=None)
    )
    return demonstrate(
        player, out, own.episodes, stream_seed(TRAINING, config.seed, 1), config.env
    ).path


def keep_copy(demos: Path, run: Run) -> None:
    """So that recording more does not change a resumed run."""
    draft = run.path / f"{DRAFT}demos"
    if demos.is_dir():
        draft.mkdir()
        for file in episode_files(demos):
            shutil.copyfile(file, draft / file.name)
    else:
        shutil.copyfile(demos, draft)
    draft.replace(run.demos_folder)
