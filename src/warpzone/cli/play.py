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
    from warpzone.envs.games import KART, MARIO, env_overrides
    from warpzone.learners.loading import load_agent
    from warpzone.viewer import play as workflow

    env_id = KART if game == Game.KART else MARIO
    settings = workflow.settings_that_fit(env_id, learner) if learner else {}
    settings |= parse_assignments(assignments)
    settings |= env_overrides(env_id, levels, full_game, tracks, rom)
    ghost = load_agent(against) if against else None
    if ghost:
        typer.echo(f"Loaded {ghost.source}")
    workflow.play(env_id, settings, record, ghost, seed, typer.echo)
