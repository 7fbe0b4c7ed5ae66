"""Measuring a frozen agent, on seeds that training never uses."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

from warpzone.envs.flags import chosen_settings, either, player_for
from warpzone.envs.game import Values
from warpzone.envs.player import Player, Policy
from warpzone.envs.user_code import Encoder, Env, Wrapper
from warpzone.errors import InputError
from warpzone.evaluation.episodes import EVALUATION, check_episodes, stream_seed
from warpzone.evaluation.figures import Evaluator, Figures, Observe, figures_of
from warpzone.learners.loading import as_player

Actions = Literal["greedy", "sampled"]
Tracks = str | Path | Sequence[str | Path]


class Evaluation(NamedTuple):
    places: dict[str, Figures]
    actions: Actions


def evaluate(
    agent: str | os.PathLike[str] | Policy,
    *,
    env: Env | None = None,
    wrappers: Sequence[Wrapper] = (),
    encoder: Encoder | None = None,
    levels: str | Sequence[str] | None = None,
    full_game: bool = False,
    track: Tracks | None = None,
    tracks: Tracks | None = None,
    track_scale: float | None = None,
    episodes: int | None = None,
    seed: int = 0,
    actions: Actions | None = None,
    rom: str | Path | None = None,
    set: Mapping[str, Any] | None = None,
    **flags: Any,
) -> dict[str, Any]:
    """Measure an agent, with 95% intervals. The result is what `warpzone eval --json` prints.

    Args:
        agent: A run, an agent's file or name, or anything with Stable-Baselines3's `predict`.
        env: Where it plays. Needed for another library's policy, or if it trained on your code.
        wrappers: Needed again only if they change what it sees or does.
        encoder: The one that it trained with, if that was yours.
        episodes: How many to play in each level or track.
        actions: "greedy" or "sampled". By default, as the agent plays.
        set: Changes to the environment's settings.
        flags: Any others of its game, such as a race's `against` and `difficulty`.
    """
    player = as_player(agent, env, wrappers, encoder)
    tracks = either(track, tracks, "track or tracks")
    flags |= {"levels": levels, "full_game": full_game, "rom": rom}
    flags |= {"tracks": tracks, "track_scale": track_scale}
    player = player_for(player, flags)
    measured = measure(player, flags, episodes=episodes, seed=seed, actions=actions, set=set)
    about = {"agent": player.source, "seed": seed, "actions": measured.actions}
    return about | player.game.results(measured.places)


def measure(
    player: Player,
    flags: Values,
    *,
    episodes: int | None = None,
    seed: int = 0,
    actions: str | None = None,
    set: Values | None = None,
    observe: Observe | None = None,
) -> Evaluation:
    game = player.game
    count = game.episodes if episodes is None else episodes
    check_episodes(count, seed)
    player, picked = picking(player, actions)
    chosen = chosen_settings(game, player.env_settings, flags, set)
    for name, value in game.measuring.items():
        if chosen.setdefault(name, value) != value:
            raise InputError(f"results are always measured with {name}={value}")
    settings = player.env_settings | chosen
    places = game.places(settings, chosen)
    for place in places.values():
        game.check(settings | dict(place))  # refuse a bad one before measuring any

    evaluator, figures = Evaluator(player, actions == "greedy", observe), {}
    for name, place in places.items():
        endings = evaluator.play(count, stream_seed(EVALUATION, seed), chosen | dict(place))
        figures[name] = figures_of(game, endings, settings | dict(place))
    return Evaluation(figures, picked)


def picking(player: Player, actions: str | None) -> tuple[Player, Actions]:
    """A player that picks its actions in that way, and how it then does."""
    if actions not in (None, "greedy", "sampled"):
        raise InputError(f"actions must be greedy or sampled, not {actions!r}")
    if actions == "sampled":
        player = player.sampling()
    return player, "greedy" if actions == "greedy" or player.is_deterministic else "sampled"
