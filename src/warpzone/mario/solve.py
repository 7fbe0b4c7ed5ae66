"""Winning levels, or the whole game, by search."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from warpzone.common.paths import user_path
from warpzone.demos.environment import Environment
from warpzone.demos.episode import Episode
from warpzone.demos.recorder import Recorder
from warpzone.demos.store import EpisodeWriter
from warpzone.envs.flags import chosen_settings
from warpzone.envs.registry import game_of
from warpzone.errors import InputError
from warpzone.mario.actions import action_buttons
from warpzone.mario.env import MarioEnv
from warpzone.mario.guide import for_each_level
from warpzone.mario.levels import LEVELS
from warpzone.mario.movies.exporting import episode_to_movie
from warpzone.mario.movies.fm2 import write_movie
from warpzone.mario.search import Search
from warpzone.mario.settings import MARIO, MarioSettings

_TRIES_PER_CELL = 3
_INEXACT = ("sticky", "noop_max", "patience", "route_starts", "variety", "snapshots")
OnWin = Callable[[str, float], None]


def solve(
    levels: str | Sequence[str] | None = None,
    *,
    full_game: bool = False,
    seed: int = 0,
    out: str | Path | None = None,
    rom: str | Path | None = None,
    set: Mapping[str, Any] | None = None,
    on_win: OnWin = lambda level, game_seconds: None,
) -> list[Episode]:
    """A winning episode for each level, or one for the full game.

    `out` is a folder of demonstrations to add them to, or for the full game an .fm2 file.
    """
    settings: dict[str, Any] = {"actions": "explorer"}
    flags = {"levels": levels, "full_game": full_game, "rom": rom}
    settings |= chosen_settings(game_of(MARIO), settings, flags, set)
    parsed = MarioSettings.parse(settings)
    if unfit := [name for name in _INEXACT if getattr(parsed, name)]:
        raise InputError(f"a search plays exactly, from a real start, so it takes no {unfit[0]}")
    if seed < 0:
        raise InputError(f"the seed must not be negative, as {seed} is")
    keep = _keeper(out and user_path(out), settings, parsed.full_game)

    def win(level: str) -> Episode:
        return _win(
            settings | {"levels": level}, LEVELS if parsed.full_game else [level], seed, on_win
        )

    episodes = for_each_level(win, ["1-1"] if parsed.full_game else parsed.levels)
    for episode in episodes:
        keep(episode)
    return episodes


def _keeper(out: Any, settings: dict[str, Any], full_game: bool) -> Callable[[Episode], object]:
    """Refuses a bad `out` before the search, and not after it."""
    if not out:
        return lambda episode: None
    if out.suffix.lower() != ".fm2":
        return EpisodeWriter(out, _environment(MarioEnv(**settings), settings)).add
    if not full_game:
        raise InputError(f"a movie starts from power-on, so {out} needs --full-game")
    if out.exists():
        raise InputError(f"{out} exists already; choose another --out")
    return lambda episode: write_movie(out, episode_to_movie(episode))


def _environment(env: MarioEnv, settings: dict[str, Any]) -> Environment:
    return Environment(MARIO, settings, env.observation_space, env.action_space)


def _win(settings: dict[str, Any], levels: Sequence[str], seed: int, on_win: OnWin) -> Episode:
    env = MarioEnv(**settings)
    simulation = env.simulation
    buttons, frame_skip = (
        action_buttons(simulation.settings.actions),
        simulation.settings.frame_skip,
    )
    recorder = Recorder(_environment(env, settings), "search", 0, env.reset(seed=0)[0])
    for level in levels:
        search = Search(simulation.machine, env.snapshot().console, buttons, frame_skip, seed)
        route = search.win(_TRIES_PER_CELL)
        for action in route:
            obs, reward, terminated, truncated, info = env.step(action)
            recorder.add(action, reward, obs)
        assert info["flag_get"], f"the route through {level} does not replay"
        on_win(level, len(route) / simulation.steps_per_second)
    return recorder.finish(terminated, truncated, info)
