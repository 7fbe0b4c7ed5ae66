"""`warpzone report`."""

from pathlib import Path
from typing import Annotated

import typer

from warpzone.cli.game_options import Env, Rom


def report(
    runs: Annotated[
        list[str],
        typer.Argument(
            metavar="RUN...",
            help="Folders of runs or of studies. Agents and demonstrations are baselines.",
        ),
    ],
    out: Annotated[Path, typer.Option(help="The page to write.")] = Path("report.html"),
    episodes: Annotated[
        int | None,
        typer.Option(help="For each level or track. 0 plays nothing, and draws only the curves."),
    ] = None,
    env: Env = None,
    rom: Rom = None,
) -> None:
    """Write one page of curves, results and maps, which needs no network."""
    from warpzone.report import report as workflow

    typer.echo(f"Wrote {workflow.report(runs, out, episodes=episodes, env=env, rom=rom)}")
