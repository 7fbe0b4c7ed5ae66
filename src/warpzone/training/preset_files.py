"""Presets and users' YAML files, on their way to a run's configuration."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from warpzone.common.paths import user_path
from warpzone.demos.environment import Environment
from warpzone.envs.flags import settings_from_flags
from warpzone.envs.game import Values
from warpzone.envs.preparation import preparation_in
from warpzone.envs.registry import game_of, shipped_files
from warpzone.errors import InputError
from warpzone.interop.unity import config as mlagents_config
from warpzone.interop.unity.sensors import UNITY
from warpzone.learners.loading import load_agent
from warpzone.runs.yaml_files import read_config
from warpzone.training.changes import with_changes
from warpzone.training.config import Config
from warpzone.training.merging import Tree, changed


class Preset(NamedTuple):
    """A preset, or a user's file."""

    name: str
    base: Tree
    own: Tree
    """What a user's file says itself, which stands over all that is filled in for it."""
    is_mlagents: bool = False

    @property
    def values(self) -> Tree:
        return changed(self.base, self.own) if self.own and self.own != self.base else self.base

    def in_env(self, env_id: str) -> "Preset":
        values = self.values
        moved = in_other_env(values, env_id)
        if env_id == values.get("env_id"):
            own = self.own and self.own | {"env_from_demos": False}
            return self._replace(base=in_other_env(self.base, env_id), own=own)
        return self._replace(base=moved, own={})

    def configured(self, *layers: Mapping[str, Any]) -> Config:
        """`with_changes`, naming the file if a fault is its own."""
        try:
            return with_changes(self.base, self.own, *layers)
        except InputError as error:
            try:
                with_changes(self.base, self.own)
            except InputError as own:
                if str(own) == str(error) and self.name not in preset_files():
                    raise InputError(f"{self.name}: {error}") from None
            raise


def preset_files() -> dict[str, Path]:
    return shipped_files("presets")


def read_preset(
    name: str | Path, behavior: str | None = None, cloning_only: bool = False
) -> Preset:
    """`behavior` and `cloning_only` say how to read a file of Unity ML-Agents."""
    presets = preset_files()
    file = presets.get(str(name)) or user_path(name)
    if not file.is_file():
        raise InputError(f"{name} is neither a file nor a preset ({', '.join(presets)})")
    values = read_config(file)
    try:
        if mlagents_config.is_mlagents(values):
            values = mlagents_config.translate(values, behavior, cloning_only)
            env_id = UNITY + str(values.get("env", {}).get("behavior") or "")
            return Preset(str(name), {"env_id": env_id, "env_from_demos": True} | values, {}, True)
        base = values
        if "extends" in values:
            if (extended := str(values.pop("extends"))) not in presets:
                raise InputError(
                    f"it extends {extended!r}, which is not a preset ({', '.join(presets)})"
                )
            base = read_preset(extended).values
            if values.get("env_id", base["env_id"]) != base["env_id"]:
                base = in_other_env(base, str(values["env_id"]))
        preset = Preset(str(name), base, values)
        whole = preset.values
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    return Preset(str(name), whole, {}) if str(name) in presets else preset


def environment_of(name: str, flags: Values | None = None) -> tuple[str, dict[str, Any]]:
    """The id and the settings that an agent plays with, or that a preset would train with."""
    if name not in preset_files() and Path(name).suffix.lower() not in (".yaml", ".yml"):
        player = load_agent(name)
        return player.env_id, player.env_settings
    values = read_preset(name).values
    # What it would imitate may be the very demonstrations that are about to be made.
    bare = {key: values[key] for key in ("env_id", "env") if key in values} | {
        "steps": 1,
        "ppo": {},
    }
    chosen = settings_from_flags(game_of(str(values.get("env_id"))), flags or {})
    config = Preset(name, bare, {}).configured({"env": chosen})
    return config.env_id, config.env


def in_other_env(values: Tree, env_id: str) -> Tree:
    """A preset's keywords are for its own environment, but its wrapping suits any ordinary one."""
    values = values | {"env_from_demos": False}
    if env_id == values.get("env_id"):
        return values
    own = values["env"] if isinstance(values.get("env"), dict) else {}
    before, after = game_of(str(values.get("env_id"))).settings, game_of(env_id).settings
    lost = sorted(own.keys() - {"behavior"}) if after is not before else []
    if lost and str(values.get("env_id")).startswith(UNITY):
        note = f"{env_id} is not a Unity game, so these are not used: {', '.join(lost)}"
        values["notes"] = [*values.get("notes", []), note]
    if after is None:
        own = preparation_in(own)
    elif after is not before:
        own = {}
    return values | {"env_id": env_id, "env": own, "own_demos": None}


def in_recorded_env(preset: Preset, recorded: Environment) -> Preset:
    """The demonstrations' settings go beneath the preset's, if it has any for that game."""
    values, game = preset.values, game_of(recorded.id)
    is_same = values.get("env_id") == recorded.id or (
        game.settings and game.settings is game_of(str(values.get("env_id"))).settings
    )
    own = (preset.own or values).get("env", {}) if is_same else {}
    base = values | {"env_id": recorded.id, "env": game.for_playing(recorded.settings)}
    return preset._replace(base=changed(base | {"own_demos": None}, {"env": own}), own={})
