"""`warpzone watch`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from warpzone.cli.game_options import (
    Against,
    AgentName,
    Difficulty,
    Env,
    EnvSettings,
    Episodes,
    FullGame,
    Karts,
    Levels,
    Rom,
    Seed,
    Tracks,
    TrackScale,
    parse_assignments,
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
    karts: Karts = None,
    against: Against = None,
    difficulty: Difficulty = None,
    episodes: Episodes = 1,
    until_clear: Annotated[
        bool, typer.Option("--until-clear", help="Show the first success in up to 50 attempts.")
    ] = False,
    seed: Seed = 0,
    env: Env = None,
    rom: Rom = None,
    assignments: EnvSettings = None,
) -> None:
    """Watch an agent play, in a window or as a video."""
    from warpzone.envs.flags import chosen_settings, player_for
    from warpzone.learners.loading import load_agent
    from warpzone.viewer import watch as workflow

    player = load_agent(agent, env=env)
    flags: dict[str, Any] = {"levels": levels, "full_game": full_game, "rom": rom}
    flags |= {"tracks": tracks, "track_scale": track_scale}
    flags |= {"karts": karts, "against": against, "difficulty": difficulty}
    player = player_for(player, flags)
    changes = parse_assignments(assignments)
    overrides = chosen_settings(player.game, player.env_settings, flags, changes)
    typer.echo(f"Loaded {player.source}")
    workflow.watch(player, overrides, video, episodes, seed, until_clear, typer.echo)
