"""`warpzone solve`."""

import time
from pathlib import Path
from typing import Annotated

import typer

from warpzone.cli.game_options import EnvSettings, FullGame, Levels, Rom, Seed, parse_assignments


def solve(
    levels: Levels = None,
    full_game: FullGame = False,
    seed: Seed = 0,
    out: Annotated[
        Path | None,
        typer.Option(help="A folder to add demonstrations to, or an .fm2 file for a full game."),
    ] = None,
    rom: Rom = None,
    assignments: EnvSettings = None,
) -> None:
    """Find buttons that win Mario levels, by search."""
    began = time.monotonic()
    from warpzone.mario import solve as workflow

    def say(level: str, game_seconds: float) -> None:
        typer.echo(f"{level}  won, in {game_seconds:.0f} s of play")

    settings = parse_assignments(assignments)
    workflow.solve(
        levels, full_game=full_game, seed=seed, out=out, rom=rom, set=settings, on_win=say
    )
    typer.echo(f"The search took {time.monotonic() - began:.0f} s.")
    typer.echo(f"Wrote {out}" if out else "Give --out to keep what it finds.")
