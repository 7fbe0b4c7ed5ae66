"""Measuring a frozen agent, on seeds that training never uses."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from warpzone.envs.games import KART, MARIO, env_overrides, game_of
from warpzone.errors import InputError
from warpzone.evaluation.episodes import EVALUATION, check_episodes, play_episodes, stream_seed
from warpzone.evaluation.intervals import mean_interval, share_interval
from warpzone.learners.loading import Player, load_agent

Result = dict[str, Any]
Play = Callable[..., dict[str, np.ndarray]]


def evaluate(
    agent: str | os.PathLike[str] | Player,
    *,
    levels: str | Sequence[str] | None = None,
    full_game: bool = False,
    tracks: Sequence[str | Path] | None = None,
    track_scale: float | None = None,
    episodes: int | None = None,
    seed: int = 0,
    rom: str | Path | None = None,
) -> Result:
    """The result by level or by track, with 95% intervals, as `warpzone eval --json` prints it."""
    player = load_agent(agent) if isinstance(agent, str | os.PathLike) else agent
    count = (10 if player.env_id == KART else 100) if episodes is None else episodes
    check_episodes(count, seed)
    overrides = env_overrides(player.env_id, levels, full_game, tracks, rom, track_scale)
    overrides |= game_of(player.env_id).measuring
    settings = player.env_settings | overrides

    def play(**more: Any) -> dict[str, np.ndarray]:
        return play_episodes(player, count, stream_seed(EVALUATION, seed), overrides | more)

    result: Result = {"agent": player.source, "seed": seed}
    if player.env_id == MARIO and settings["full_game"]:
        return result | {"full_game": _full_game(play())}
    if player.env_id == MARIO:
        return result | {"levels": {name: _level(play(levels=name)) for name in settings["levels"]}}
    if player.env_id == KART:
        return result | {"tracks": _tracks(player, settings, play, chosen=bool(tracks))}
    rewards = play()["reward"]
    return result | {"episodes": count, **_mean("reward", rewards)}


def _share(name: str, flags: np.ndarray) -> Result:
    interval = share_interval(int(flags.sum()), len(flags))
    return {"episodes": len(flags), name: float(flags.mean()), f"{name}_interval": interval}


def _mean(name: str, values: np.ndarray) -> Result:
    mean = float(values.mean()) if len(values) else None
    return {name: mean, f"{name}_interval": mean_interval(values)}


def _level(endings: dict[str, np.ndarray]) -> Result:
    return _share("clear_rate", endings["flag_get"]) | _mean("x_pos", endings["x_pos"])


def _full_game(endings: dict[str, np.ndarray]) -> Result:
    cleared = endings["levels_cleared"]
    return _share("clear_rate", cleared == 32) | _mean("levels_cleared", cleared)


def _tracks(player: Player, settings: Result, play: Play, chosen: bool) -> Result:
    from warpzone.kart.layouts import built_in_tracks
    from warpzone.kart.settings import GENERATED

    names = np.atleast_1d(settings.get("track", GENERATED)).tolist()
    if GENERATED in names and not chosen:
        names = list(built_in_tracks())
    # Another seed generates other tracks, so that these are unseen.
    unseen = {"track_seed": settings.get("track_seed", 0) + 2**32}
    files: dict[str, str] = {}
    for name in names:
        if files.setdefault(Path(name).stem, name) != name:
            raise InputError(f"two tracks are called {Path(name).stem}; rename {name}")
        player.make_env(**settings | {"track": name})  # refuse a bad one before measuring any
    laps = settings.get("laps", 1)
    return {stem: _track(play(track=name, **unseen), laps) for stem, name in files.items()}


def _track(endings: dict[str, np.ndarray], laps: int) -> Result:
    finished = endings["finished"]
    counts = ("wall_hits", "drift_boosts", "items_used")
    return (
        _share("finish_rate", finished)
        | _mean("lap_seconds", endings["lap_seconds"][finished])
        | {name: float(endings[name].mean()) / laps for name in counts}
    )
