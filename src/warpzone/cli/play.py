"""`warpzone play`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from warpzone.cli.game_options import (
    EnvSettings,
    FullGame,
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
        str | None, typer.Option(metavar="AGENT", help="Race the ghost of this kart agent.")
    ] = None,
    levels: Levels = None,
    full_game: FullGame = False,
    tracks: Tracks = None,
    seed: Seed = 0,
    rom: Rom = None,
    assignments: EnvSettings = None,
) -> None:
    """Play a game yourself, by keyboard or gamepad."""
    from warpzone.envs.flags import chosen_settings
    from warpzone.envs.registry import built_in_games
    from warpzone.learners.loading import load_agent
    from warpzone.viewer import play as workflow

    chosen = next(one for one in built_in_games() if one.title.lower() == game)
    flags = {"levels": levels, "full_game": full_game, "tracks": tracks, "rom": rom}
    settings = workflow.settings_that_fit(chosen, learner, flags) if learner else {}
    settings |= chosen_settings(chosen, settings, flags, parse_assignments(assignments))
    ghost = load_agent(against) if against else None
    if ghost:
        typer.echo(f"Loaded {ghost.source}")
    workflow.play(chosen, settings, record, ghost, seed, typer.echo)
