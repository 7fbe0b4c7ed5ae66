"""`warpzone report`."""

from pathlib import Path
from typing import Annotated

import typer

from warpzone.cli.game_options import Rom


def report(
    runs: Annotated[
        list[Path], typer.Argument(metavar="RUN...", help="Folders of runs or of studies.")
    ],
    out: Annotated[Path, typer.Option(help="The page to write.")] = Path("report.html"),
    episodes: Annotated[
        int | None,
        typer.Option(help="For each level or track. 0 plays nothing, and draws only the curves."),
    ] = None,
    rom: Rom = None,
) -> None:
    """Write one page of curves, results and maps, which needs no network."""
    from warpzone.report import report as workflow

    typer.echo(f"Wrote {workflow.report(runs, out, episodes=episodes, rom=rom)}")
