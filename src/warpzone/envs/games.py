"""The little that workflows must know about each game."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from warpzone.common.paths import user_path
from warpzone.errors import InputError
from warpzone.kart.settings import KartSettings
from warpzone.mario.levels import parse_levels
from warpzone.mario.settings import MarioSettings
from warpzone.settings import Settings

MARIO, KART = "warpzone/Mario-v0", "warpzone/Kart-v0"


@dataclass(frozen=True)
class Game:
    settings: type[Settings] | None = None
    success: str | None = None
    """The `info` flag that an episode must end with."""
    success_rate: str = "success_rate"
    training_only: tuple[str, ...] = ()
    """Settings that an agent leaves behind when it plays."""
    measuring: Mapping[str, Any] = field(default_factory=dict)
    """The conditions under which results are measured."""


_GAMES = {
    MARIO: Game(
        MarioSettings,
        "flag_get",
        "clear_rate",
        training_only=(
            *("practice", "drills", "focus", "route_starts", "footholds", "variety"),
            *("snapshots", "rough", "patience", "guided", "rom"),
        ),
        measuring={"sticky": 0.25, "noop_max": 30},
    ),
    KART: Game(KartSettings, "finished", "finish_rate"),
}


def game_of(env_id: str) -> Game:
    return _GAMES.get(env_id, Game())


def playing_settings(env_id: str, settings: Mapping[str, Any]) -> dict[str, Any]:
    return {
        key: value for key, value in settings.items() if key not in game_of(env_id).training_only
    }


def env_overrides(
    env_id: str,
    levels: str | Sequence[str] | None = None,
    full_game: bool = False,
    tracks: str | Path | Sequence[str | Path] | None = None,
    rom: str | Path | None = None,
    track_scale: float | None = None,
) -> dict[str, Any]:
    """The environment keywords that the commands' flags stand for."""
    given = {
        "--levels": levels is not None,
        "--full-game": full_game,
        "--rom": rom,
        "--track": tracks,
        "--track-scale": track_scale is not None,
    }
    for flag, value in given.items():
        owner = KART if flag.startswith("--track") else MARIO
        if value and env_id != owner:
            raise InputError(f"{flag} is for {owner}, but this is {env_id}")
    if levels is not None and full_game:
        raise InputError("give --levels or --full-game, not both")
    overrides: dict[str, Any] = {}
    if levels is not None:
        overrides |= {"levels": parse_levels(levels), "full_game": False}
    if full_game:
        overrides["full_game"] = True
    if rom:
        overrides["rom"] = str(user_path(rom).resolve())
    if track_scale is not None:
        overrides["track_scale"] = track_scale
    if tracks:
        names = [tracks] if isinstance(tracks, str | Path) else tracks
        # A run must still find its track when resumed from another folder.
        overrides["track"] = [str(Path(n).resolve() if Path(n).is_file() else n) for n in names]
    return overrides
