"""`warpzone eval`."""

import json
from typing import Annotated, Any

import typer

from warpzone.cli.game_options import (
    Against,
    AgentName,
    AsJson,
    Difficulty,
    Env,
    EnvSettings,
    FullGame,
    Karts,
    Levels,
    Rom,
    Seed,
    Tracks,
    TrackScale,
    parse_assignments,
)


def evaluate(
    agent: AgentName,
    levels: Levels = None,
    full_game: FullGame = False,
    tracks: Tracks = None,
    track_scale: TrackScale = None,
    karts: Karts = None,
    against: Against = None,
    difficulty: Difficulty = None,
    episodes: Annotated[
        int | None,
        typer.Option(
            help="For each level or track. By default 100, 10 for the kart, 24 for a race."
        ),
    ] = None,
    seed: Seed = 0,
    actions: Annotated[
        str | None, typer.Option(metavar="greedy|sampled", help="By default, as the agent plays.")
    ] = None,
    env: Env = None,
    rom: Rom = None,
    assignments: EnvSettings = None,
    as_json: AsJson = False,
) -> None:
    """Measure an agent, with 95% intervals."""
    from warpzone.evaluation import evaluate as workflow
    from warpzone.learners.loading import load_agent

    player = load_agent(agent, env=env)
    typer.echo(f"Loaded {player.source}", err=as_json)
    result = workflow.evaluate(
        player,
        levels=levels,
        full_game=full_game,
        tracks=tracks,
        track_scale=track_scale,
        karts=karts,
        against=against,
        difficulty=difficulty,
        episodes=episodes,
        seed=seed,
        actions=actions,  # type: ignore[arg-type]
        rom=rom,
        set=parse_assignments(assignments),
    )
    if as_json:
        typer.echo(json.dumps(result))
        return
    typer.echo(f"Actions are {result['actions']}.")
    rows = result.get(player.game.places_are)
    rows = rows or ({"full game": result["full_game"]} if "full_game" in result else {"": result})
    for name, row in rows.items():
        figures = [_figure(key, row) for key in row if key not in ("agent", "seed", "actions")]
        typer.echo(f"{name:<{max(map(len, rows))}}  {'  '.join(filter(None, figures))}")


def _figure(key: str, row: dict[str, Any]) -> str:
    if key.endswith(("_interval", "_episodes")) or row[key] is None:
        return ""
    style = "," if key == "episodes" else ".1%" if key.endswith("_rate") else ".2f"
    text = f"{key.replace('_', ' ')} {row[key]:{style}}"
    interval = row.get(f"{key}_interval")
    text += f" ({interval[0]:{style}} to {interval[1]:{style}})" if interval else ""
    return f"{text} in {row[f'{key}_episodes']:,}" if f"{key}_episodes" in row else text
