"""`warpzone watch`."""

from pathlib import Path
from typing import Annotated

import typer

from warpzone.cli.game_options import (
    AgentName,
    Episodes,
    FullGame,
    Levels,
    Rom,
    Seed,
    Tracks,
    TrackScale,
)


def watch(
    agent: AgentName,
    video: Annotated[
        Path | None, typer.Option(help="Write an .mp4 or a .gif instead of opening a window.")
    ] = None,
    levels: Levels = None,
    full_game: FullGame = False,
    tracks: Tracks = None,
    track_scale: TrackScale = None,
    episodes: Episodes = 1,
    until_clear: Annotated[
        bool, typer.Option("--until-clear", help="Show the first success in up to 50 attempts.")
    ] = False,
    seed: Seed = 0,
    rom: Rom = None,
) -> None:
    """Watch an agent play, in a window or as a video."""
    from warpzone.envs.games import env_overrides
    from warpzone.learners.loading import load_agent
    from warpzone.viewer import watch as workflow

    player = load_agent(agent)
    overrides = env_overrides(player.env_id, levels, full_game, tracks, rom, track_scale)
    typer.echo(f"Loaded {player.source}")
    workflow.watch(player, overrides, video, episodes, seed, until_clear, typer.echo)
