"""`warpzone play`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from warpzone.cli.game_options import (
    Difficulty,
    EnvSettings,
    FullGame,
    Karts,
    Levels,
    Rom,
    Seed,
    Tracks,
    parse_assignments,
)


class Game(StrEnum):
    MARIO = "mario"
    KART = "kart"


def play(
    game: Annotated[Game, typer.Argument(help="The game to play.")],
    record: Annotated[
        Path | None, typer.Option(help="Add each finished episode to this folder.")
    ] = None,
    learner: Annotated[
        str | None,
        typer.Option(
            "--for", metavar="PRESET", help="Use the actions and observations of a preset or agent."
        ),
    ] = None,
    against: Annotated[
        list[str] | None,
        typer.Option(
            metavar="AGENT",
            help="Who drives the other karts of a race. Repeatable. "
            "Without --karts or --difficulty, one agent of the time trial is a ghost.",
        ),
    ] = None,
    karts: Karts = None,
    difficulty: Difficulty = None,
    levels: Levels = None,
    full_game: FullGame = False,
    tracks: Tracks = None,
    seed: Seed = 0,
    rom: Rom = None,
    assignments: EnvSettings = None,
) -> None:
    """Play a game yourself, by keyboard or gamepad."""
    from warpzone.envs.flags import chosen_settings, game_for
    from warpzone.envs.registry import built_in_games
    from warpzone.learners.loading import load_agent
    from warpzone.viewer import play as workflow

    chosen = next(one for one in built_in_games() if one.title.lower() == game)
    flags: dict[str, Any] = {"levels": levels, "full_game": full_game, "tracks": tracks, "rom": rom}
    flags |= {"karts": karts, "difficulty": difficulty}
    chosen = game_for(chosen, flags)
    ghost = load_agent(against[0]) if against and len(against) == 1 else None
    if chosen.extends or not ghost or ghost.game.extends == chosen.id:
        ghost, flags["against"] = None, against
        chosen = game_for(chosen, flags)
    settings = workflow.settings_that_fit(chosen, learner, flags) if learner else {}
    settings |= chosen_settings(chosen, settings, flags, parse_assignments(assignments))
    if ghost:
        typer.echo(f"Loaded {ghost.source}")
    workflow.play(chosen, settings, record, ghost, seed, typer.echo)
