"""Which game an environment's id stands for. Nothing is imported until it is asked for."""

import importlib
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from warpzone.envs.game import Game

BUILT_IN = {
    "warpzone/Mario-v0": ("warpzone.mario", "Mario"),
    "warpzone/Kart-v0": ("warpzone.kart", "Kart"),
    "warpzone/KartRace-v0": ("warpzone.kart.racing", "KartRace"),
}
"""By id, a package and a name. Its `game` has the class `Name`, and its `env` has `NameEnv` and
`NameVectorEnv`."""
FAMILIES = {"unity": ("warpzone.interop.unity", "Unity")}
"""The same for every id of a namespace."""

_PACKAGE = Path(__file__).parents[1]
_registered: dict[str, "Game"] = {}


def register_game(game: "Game") -> None:
    """From now on in this process, `game.id` stands for `game`, unless that id is one of ours."""
    if not _entry(game.id):
        _registered[game.id] = game


def _entry(env_id: str) -> tuple[str, str] | None:
    return BUILT_IN.get(env_id) or FAMILIES.get(env_id.partition("/")[0])


def game_of(env_id: str) -> "Game":
    """Any id has one: where nothing more is known, the interface's defaults."""
    if env_id in _registered:
        return _registered[env_id]
    if entry := _entry(env_id):
        package, name = entry
        return getattr(importlib.import_module(f"{package}.game"), name)(env_id)
    from warpzone.envs.game import Game

    return Game(env_id)


def built_in_games() -> list["Game"]:
    return [game_of(env_id) for env_id in BUILT_IN]


def shipped_files(kind: str) -> dict[str, Path]:
    """By name, the "presets", "agents" or "studies" that the packages hold."""
    return dict(sorted((file.stem, file) for file in _PACKAGE.glob(f"*/{kind}/*.*")))
