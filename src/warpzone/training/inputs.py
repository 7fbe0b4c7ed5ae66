"""The files that a run reads, known by their contents."""

import logging
from collections.abc import Collection, Mapping
from os.path import exists
from pathlib import Path
from typing import Any

from warpzone.common.paths import digest
from warpzone.common.trees import value_at
from warpzone.envs.game import Game
from warpzone.envs.registry import game_of
from warpzone.envs.user_code import NO_CODE, UserCode
from warpzone.errors import InputError
from warpzone.runs.folder import Run
from warpzone.training.config import Config

_log = logging.getLogger(__name__)


def with_inputs(config: Config, code: UserCode = NO_CODE) -> Config:
    named = _named(config) | {"code.env": code.file}
    digests = {setting: " ".join(map(digest, _files(names))) for setting, names in named.items()}
    return config.model_copy(update={"inputs": {k: v for k, v in digests.items() if v}})


def check_inputs(run: Run, config: Config, code: UserCode) -> None:
    """Refuse to go on with other contents than the run began with."""
    now, spent = with_inputs(config, code).inputs, _spent(run)
    for setting, before in config.inputs.items():
        if setting in spent or now.get(setting, before) == before:
            continue
        if setting != "code.env":
            files = ", ".join(map(str, _files(_named(config)[setting])))
            raise InputError(
                f"{files} ({setting}) has changed since {run.path} began; put it back, "
                f"or start a new run with --from {run.path}"
            )
        # Mending a crash is the usual reason to resume.
        _log.info("Note: %s has changed since the run began.", code.file)


def _spent(run: Run) -> Collection[str]:
    """The settings whose files have done their work."""
    spent = ["start_from"] if run.has_checkpoint else []
    return spent + (["demos", "own_demos.agent"] if run.demos_folder.exists() else [])


def files_named(config: Mapping[str, Any], game: Game) -> dict[str, Any]:
    """By dotted name, each setting that can name a file or a list of them, if it is given."""
    names = ["demos", "start_from", "own_demos.agent", "distil.teacher"]
    names += [f"env.{name}" for name in game.file_settings]
    return {name: value for name in names if (value := value_at(config, tuple(name.split("."))))}


def may_be_a_file(game: Game, setting: str, name: str) -> bool:
    return not (setting.startswith("env.") and game.is_built_in(name))


def _named(config: Config) -> dict[str, Any]:
    game = game_of(config.env_id)
    return {
        setting: [
            name
            for name in (names if isinstance(names, list) else [names])
            if may_be_a_file(game, setting, name)
        ]
        for setting, names in files_named(config.as_dict(), game).items()
    }


def _files(names: Any) -> list[Path]:
    """Built-in names stand for none, and a run for its agent."""
    paths = [Path(name) for name in (names if isinstance(names, list) else [names]) if name]
    runs = set(filter(exists, (Run(path).config_file for path in paths)))
    paths = [Run(path).agent_file if Run(path).config_file in runs else path for path in paths]
    return list(filter(exists, paths))  # unlike Path's, it does not raise for too long a name
