"""`warpzone demos`."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from warpzone.cli.game_options import (
    EnvSettings,
    Episodes,
    FullGame,
    Levels,
    Rom,
    Seed,
    Tracks,
    parse_assignments,
)

app = typer.Typer(help="Make and inspect demonstrations.", no_args_is_help=True)


@app.command()
def make(
    agent: Annotated[
        str, typer.Argument(help="A run folder, an agent file, a shipped agent or 'random'.")
    ],
    out: Annotated[Path, typer.Option(help="The folder to add episodes to.")],
    episodes: Episodes = 20,
    seed: Seed = 0,
    levels: Levels = None,
    full_game: FullGame = False,
    tracks: Tracks = None,
    reaction_seconds: Annotated[
        float, typer.Option(help="How late kart-scripted's decisions reach the buttons.")
    ] = 0,
    mistake_rate: Annotated[
        float, typer.Option(help="The share of kart-scripted's decisions that steer at random.")
    ] = 0,
    env: Annotated[
        str | None,
        typer.Option(metavar="ID", help="The environment for 'random'. By default, the kart."),
    ] = None,
    rom: Rom = None,
    assignments: EnvSettings = None,
) -> None:
    """Record an agent's play as demonstrations."""
    from warpzone.workflows.demonstrate import demonstrate, load_demonstrator, summarise
    from warpzone.workflows.games import env_overrides

    demonstrator = load_demonstrator(agent, reaction_seconds, mistake_rate, env)
    flags = env_overrides(demonstrator.env_id, levels, full_game, tracks, rom)
    overrides = parse_assignments(assignments) | flags
    typer.echo(f"Loaded {demonstrator.name}")
    demonstrations = demonstrate(demonstrator, out, episodes, seed, overrides)
    typer.echo(f"Added {episodes:,} to {out}, which now holds:")
    _print_summary(summarise(demonstrations))


@app.command()
def info(
    path: Annotated[Path, typer.Argument(help="A folder of demonstrations, or one of its files.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Say what a folder of demonstrations holds."""
    from warpzone.demos.store import load_demonstrations
    from warpzone.workflows.demonstrate import summarise

    summary = summarise(load_demonstrations(path))
    if as_json:
        typer.echo(json.dumps(summary))
    else:
        _print_summary(summary)


def _print_summary(summary: dict[str, Any]) -> None:
    for name, value in summary.items():
        if isinstance(value, dict):
            value = ", ".join(f"{key}={item}" for key, item in value.items())
        if value not in (None, ""):
            typer.echo(f"{name.replace('_', ' '):<19}{value}")
