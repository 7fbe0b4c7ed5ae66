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
from warpzone.mario.course import start_of
from warpzone.mario.env import MarioEnv
from warpzone.mario.guide import for_each_level
from warpzone.mario.levels import GENERATED, LEVELS, MAX_LEVELS, Names, by_title
from warpzone.mario.movies.exporting import episode_to_movie
from warpzone.mario.movies.fm2 import write_movie
from warpzone.mario.search import NoWay, Search
from warpzone.mario.settings import MARIO, MarioSettings

_TRIES_PER_CELL = 3
_OF_AN_ENDLESS_SUPPLY = 10  # levels
_INEXACT = ("sticky", "noop_max", "patience", "route_starts", "variety", "snapshots")
OnWin = Callable[[str, float], None]


def solve(
    levels: Names | None = None,
    *,
    full_game: bool = False,
    seed: int = 0,
    out: str | Path | None = None,
    rom: str | Path | None = None,
    set: Mapping[str, Any] | None = None,
    shorten: bool = True,
    on_win: OnWin = lambda level, game_seconds: None,
) -> list[Episode]:
    """A winning episode for each level, or one for the full game.

    `out` is a folder of demonstrations to add them to, or for the full game an .fm2 file.
    Without `shorten`, the first route that wins is kept, which is found much sooner.
    If a level is not won, the others are still searched and kept before that is raised.
    """
    settings: dict[str, Any] = {"actions": "explorer"}
    flags = {"levels": levels, "full_game": full_game, "rom": rom}
    settings |= chosen_settings(game_of(MARIO), settings, flags, set)
    parsed = MarioSettings.parse(settings)
    if unfit := [name for name in _INEXACT if getattr(parsed, name)]:
        raise InputError(f"a search plays exactly, from a real start, so it takes no {unfit[0]}")
    if seed < 0:
        raise InputError(f"the seed must not be negative, as {seed} is")
    game_of(MARIO).check(settings)
    keep = _keeper(out and user_path(out), settings, parsed.full_game)

    tries = _TRIES_PER_CELL if shorten else 0

    def win(named: tuple[str, str]) -> Episode | NoWay:
        title, name = named
        own = settings | {"levels": name if name == title else [name]}
        try:
            return _win(own, LEVELS if parsed.full_game else [title], seed, tries, on_win)
        except NoWay as failure:
            return failure

    outcomes = for_each_level(win, list(by_title(_single_levels(parsed)).items()))
    episodes = [outcome for outcome in outcomes if isinstance(outcome, Episode)]
    for episode in episodes:
        keep(episode)
    if failures := [str(outcome) for outcome in outcomes if isinstance(outcome, NoWay)]:
        kept = [f"the other levels' wins are in {out}"] if out and episodes else []
        raise InputError("; ".join(failures + kept))
    return episodes


def _single_levels(settings: MarioSettings) -> list[str]:
    if settings.full_game:
        return ["1-1"]
    first, count = settings.first_generated, settings.generated_levels or _OF_AN_ENDLESS_SUPPLY
    if count > MAX_LEVELS:
        raise InputError(
            f"{count:,} generated_levels are over the limit of {MAX_LEVELS:,} to solve"
        )
    supply = [f"{GENERATED}-{first + index}" for index in range(count)]
    return [one for name in settings.levels for one in (supply if name == GENERATED else [name])]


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


def _win(
    settings: dict[str, Any], levels: Sequence[str], seed: int, tries_per_cell: int, on_win: OnWin
) -> Episode:
    env = MarioEnv(**settings)
    simulation, game = env.simulation, env.simulation.states[0]
    buttons, frame_skip = (
        action_buttons(simulation.settings.actions),
        simulation.settings.frame_skip,
    )
    recorder = Recorder(_environment(env, settings), "search", 0, env.reset(seed=0)[0])
    for level in levels:
        start = start_of(game["console"], game["course"])
        search = Search(simulation.machine, start, buttons, frame_skip, seed)
        route = search.win(tries_per_cell)
        for action in route:
            obs, reward, terminated, truncated, info = env.step(action)
            recorder.add(action, reward, obs)
        assert info["flag_get"], f"the route through {level} does not replay"
        on_win(level, len(route) / simulation.steps_per_second)
    return recorder.finish(terminated, truncated, info)
