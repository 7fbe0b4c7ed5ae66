"""`warpzone demos`."""

import json
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from warpzone.cli.game_options import (
    AsJson,
    EnvSettings,
    Episodes,
    FullGame,
    Levels,
    Rom,
    Seed,
    Tracks,
    parse_assignments,
)
from warpzone.errors import InputError

app = typer.Typer(help="Make, import, export and inspect demonstrations.", no_args_is_help=True)


class Format(StrEnum):
    minari = "minari"
    fm2 = "fm2"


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
        typer.Option(help="As in `train`. For 'random' it is by default the kart."),
    ] = None,
    rom: Rom = None,
    assignments: EnvSettings = None,
) -> None:
    """Record an agent's play as demonstrations."""
    from warpzone.envs.flags import chosen_settings
    from warpzone.evaluation.demonstrate import RANDOM, demonstrate, load_demonstrator, summarise

    env = env or ("warpzone/Kart-v0" if agent == RANDOM else None)
    player = load_demonstrator(
        agent, env, reaction_seconds=reaction_seconds, mistake_rate=mistake_rate
    )
    flags = {"levels": levels, "full_game": full_game, "tracks": tracks, "rom": rom}
    overrides = chosen_settings(
        player.game, player.env_settings, flags, parse_assignments(assignments)
    )
    typer.echo(f"Loaded {player.source}")
    demonstrations = demonstrate(player, out, episodes, seed, overrides)
    typer.echo(f"Added {episodes:,} to {out}, which now holds:")
    _print_summary(summarise(demonstrations))


@app.command("import")
def import_(
    sources: Annotated[
        list[str],
        typer.Argument(
            help="FCEUX movies (.fm2, .zip), ML-Agents .demo files, or Minari folders or ids."
        ),
    ],
    out: Annotated[Path, typer.Option(help="The folder to add episodes to.")],
    like: Annotated[
        str | None,
        typer.Option(help="For movies: a preset, a YAML file or an agent to take settings from."),
    ] = None,
    assignments: EnvSettings = None,
    rom: Rom = None,
    timing: Annotated[
        str | None, typer.Option(help="For movies: ntsc, pal or pal-fceux, as in `replay`.")
    ] = None,
    env: Annotated[
        str | None,
        typer.Option(metavar="ID", help="For Minari: the environment, if the dataset names none."),
    ] = None,
    lag: Annotated[
        int | None,
        typer.Option(
            min=0,
            max=1,
            help="For .demo files: how many records late actions are. By default the file decides.",
        ),
    ] = None,
) -> None:
    """Turn other programs' recordings into demonstrations."""
    from warpzone.evaluation.demonstrate import summarise
    from warpzone.interop.importing import ImportOptions, Like, import_demonstrations

    borrowed = None
    if like is not None:
        from warpzone.training.preset_files import environment_of

        borrowed = Like(like, *environment_of(like))
    options = ImportOptions(borrowed, parse_assignments(assignments), rom, timing, env, lag)
    added = import_demonstrations(sources, out, options)
    typer.echo(f"Added to {out}:")
    _print_summary(summarise(added))


@app.command()
def export(
    path: Annotated[Path, typer.Argument(help="A folder of demonstrations, or one of its files.")],
    out: Annotated[
        Path | None, typer.Option(help="An .fm2 file, or a new folder for a Minari dataset.")
    ] = None,
    dataset_id: Annotated[
        str | None,
        typer.Option("--id", help="In place of --out: an id in Minari's store, such as a/b-v0."),
    ] = None,
    kind: Annotated[
        Format | None, typer.Option("--format", help="By default, fm2 if --out ends so.")
    ] = None,
    episode: Annotated[
        int | None,
        typer.Option(help="For a movie: which episode, from 1. By default, the best rewarded."),
    ] = None,
    rom: Rom = None,
) -> None:
    """Write demonstrations as a Minari dataset, or a game from power-on as an FCEUX movie."""
    if (out is None) == (dataset_id is None):
        raise InputError("give --out or --id, and not both")
    names_movie = out is not None and out.suffix.lower() == ".fm2"
    if kind == Format.fm2 or (kind is None and names_movie):
        from warpzone.mario.movies.exporting import export_movie

        if out is None:
            raise InputError("--id is only for Minari; give --out FILE.fm2")
        typer.echo(f"Wrote episode {export_movie(path, out, episode, rom):,} to {out}")
        return
    if episode is not None or rom:
        raise InputError("--episode and --rom are only for movies")

    from warpzone.demos.store import load_demonstrations
    from warpzone.interop.minari_dataset import write_dataset, write_local_dataset

    episodes = load_demonstrations(path).episodes
    if out is None:
        out = write_local_dataset(str(dataset_id), episodes)
    else:
        write_dataset(out, episodes)
    typer.echo(f"Wrote {len(episodes):,} episodes to the Minari dataset {out}")


@app.command()
def info(
    path: Annotated[Path, typer.Argument(help="A folder of demonstrations, or one of its files.")],
    as_json: AsJson = False,
) -> None:
    """Say what a folder of demonstrations holds."""
    from warpzone.demos.store import load_demonstrations
    from warpzone.evaluation.demonstrate import summarise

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
