"""`warpzone train` and `warpzone resume`."""

import shlex
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from warpzone.cli.game_options import (
    Behavior,
    Env,
    Levels,
    Rom,
    Tracks,
    parse_assignments,
    whole_number,
)

Steps = Annotated[
    int | None,
    typer.Option(parser=whole_number, metavar="N", help="The run's whole budget, in steps."),
]
Minutes = Annotated[float | None, typer.Option(help="Or in minutes.")]
Device = Annotated[str | None, typer.Option(help="cpu, cuda or auto.")]


def train(
    recipe: Annotated[
        str, typer.Argument(metavar="PRESET|FILE.yaml", help="See `presets`. Or an ML-Agents file.")
    ],
    out: Annotated[Path | None, typer.Option(help="A new folder. By default runs/PRESET.")] = None,
    seed: Annotated[int | None, typer.Option(help="The same seed and steps repeat a run.")] = None,
    steps: Steps = None,
    minutes: Minutes = None,
    levels: Levels = None,
    track: Tracks = None,
    env: Env = None,
    behavior: Behavior = None,
    demos: Annotated[Path | None, typer.Option(help="Demonstrations to imitate.")] = None,
    start_from: Annotated[
        str | None, typer.Option("--from", metavar="AGENT", help="Begin with its weights.")
    ] = None,
    device: Device = None,
    checkpoint_seconds: Annotated[
        float | None, typer.Option(help="The least time between checkpoints.")
    ] = None,
    rom: Rom = None,
    assignments: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Change any setting, like gamma=0.9."),
    ] = None,
) -> None:
    """Train an agent into a new run folder."""
    from warpzone.training import train as workflow

    _with_progress(
        workflow.train,
        recipe,
        out=out,
        seed=seed,
        steps=steps,
        minutes=minutes,
        levels=levels,
        track=track,
        env=env,
        behavior=behavior,
        demos=demos,
        start_from=start_from,
        device=device,
        checkpoint_seconds=checkpoint_seconds,
        rom=rom,
        set=parse_assignments(assignments),
    )


def resume(
    run: Annotated[Path, typer.Argument(help="A run folder.")],
    steps: Steps = None,
    minutes: Minutes = None,
    env: Env = None,
    device: Device = None,
    rom: Rom = None,
) -> None:
    """Go on where a run stopped, or for longer."""
    from warpzone.training import resume as workflow

    options = {"steps": steps, "minutes": minutes, "device": device, "rom": rom}
    _with_progress(workflow.resume, run, env=env, **options)


def _with_progress(workflow: Callable[..., Any], what: str | Path, **options: Any) -> None:
    from warpzone.cli.progress import showing_progress
    from warpzone.envs.registered import is_registered
    from warpzone.errors import Stopped

    env = options["env"]
    try:
        with showing_progress() as show:
            run = workflow(what, on_report=show, **options)
    except Stopped as stop:
        again = _again(str(stop), env if env and not is_registered(env) else None)
        typer.echo(f"Stopped and saved. Go on with: warpzone resume {again}")
        raise typer.Exit(130) from None
    config = run.config()
    if config.get("code", {}).get("env"):
        typer.echo(f"Done. Measure it with: warpzone eval {_again(run.path, env)}")
    elif is_registered(config["env_id"]):
        typer.echo(f"Done. Measure it with: warpzone eval {_again(run.path)}")
    else:
        folder = _again(run.path)
        typer.echo(f"Done. To play it, give eval --env. Or see: warpzone export {folder} --help")


def _again(run: str | Path, env: str | None = None) -> str:
    return shlex.join([str(run), *(["--env", env] if env else [])])
