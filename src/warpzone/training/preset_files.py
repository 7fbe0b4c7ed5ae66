"""Recipes: presets and users' YAML files, on their way to a run's configuration."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from warpzone.common.trees import merged
from warpzone.demos.environment import Environment
from warpzone.envs.games import KART, game_of, playing_settings
from warpzone.envs.making import Preparation
from warpzone.envs.registry import shipped_files
from warpzone.errors import InputError
from warpzone.interop.unity import config as mlagents_config
from warpzone.learners.loading import load_agent
from warpzone.runs.yaml_files import read_config
from warpzone.training.config import Config, with_changes


def preset_files() -> dict[str, Path]:
    return shipped_files("presets")


def read_recipe(
    recipe: str | Path, behavior: str | None = None, cloning_only: bool = False
) -> dict[str, Any]:
    """The settings of a preset or a YAML file, over those of the preset that it `extends`.

    `behavior` and `cloning_only` say how to read a file of Unity ML-Agents.
    """
    presets = preset_files()
    file = presets.get(str(recipe), Path(recipe))
    if not file.is_file():
        raise InputError(f"{recipe} is neither a file nor a preset ({', '.join(presets)})")
    values = read_config(file)
    if mlagents_config.is_mlagents(values):
        try:
            translated = mlagents_config.translate(values, behavior, cloning_only)
        except InputError as error:
            raise InputError(f"{file}: {error}") from None
        return {"env_id": KART, "env_from_demos": True} | translated
    if behavior:
        raise InputError(f"--behavior is for a file of Unity ML-Agents, which {recipe} is not")
    if "extends" not in values:
        return values
    base = str(values.pop("extends"))
    if base not in presets:
        raise InputError(f"{file} extends {base!r}, which is not a preset ({', '.join(presets)})")
    inherited = read_recipe(base)
    if values.keys() & {"steps", "minutes"}:
        inherited |= {"steps": None, "minutes": None}
    return merged(inherited, values)


def configured(
    recipe: str | Path, values: Mapping[str, Any], changes: Mapping[str, Any] | None = None
) -> Config:
    """`with_changes`, naming the recipe if a fault is its own."""
    try:
        return with_changes(values, changes or {})
    except InputError as error:
        try:
            Config.parse(values)
        except InputError as own:
            if str(own) == str(error) and str(recipe) not in preset_files():
                raise InputError(f"{recipe}: {error}") from None
        raise


def environment_of(name: str) -> tuple[str, dict[str, Any]]:
    """The id and the settings that a preset, a YAML file or an agent plays with."""
    if name in preset_files() or Path(name).suffix.lower() in (".yaml", ".yml"):
        values = read_recipe(name)
        # What it would imitate may be the very demonstrations that are about to be made.
        config = configured(name, values | {"demos": None, "ppo": {}, "dqn": None, "distil": None})
        return config.env_id, config.env
    player = load_agent(name)
    return player.env_id, player.env_settings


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


def in_recorded_env(values: dict[str, Any], recorded: Environment) -> dict[str, Any]:
    own = values.get("env", {}) if values.get("env_id") == recorded.id else {}
    env = merged(playing_settings(recorded.id, recorded.settings), own)
    return values | {"env_id": recorded.id, "env": env, "own_demos": None}
