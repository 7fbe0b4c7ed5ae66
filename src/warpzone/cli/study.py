"""`warpzone study`."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from warpzone.cli.game_options import Env, Rom, parse_assignments

if TYPE_CHECKING:
    from warpzone.studies.study import Status

_SECONDS_BETWEEN_LINES = 60


def study(
    name: Annotated[
        str,
        typer.Argument(
            metavar="NAME|FILE.yaml", help="kart-ablation, mario-ablation, mario-levels or a file."
        ),
    ],
    out: Annotated[Path | None, typer.Option(help="Its folder. By default runs/NAME.")] = None,
    workers: Annotated[
        int | None, typer.Option(help="Runs at once. By default one for each core.")
    ] = None,
    ray: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="A Ray cluster: HOST:PORT or auto.")
    ] = None,
    steps: Annotated[int | None, typer.Option(help="Another budget for each run.")] = None,
    seeds: Annotated[int | None, typer.Option(help="Another number of seeds.")] = None,
    variants: Annotated[
        list[str] | None, typer.Option("--variant", help="Run only this one. Repeatable.")
    ] = None,
    env: Env = None,
    rom: Rom = None,
    assignments: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Change a setting of every run."),
    ] = None,
) -> None:
    """Train variants times seeds, and write one report. Run it again to resume."""
    from warpzone.studies import study as workflow

    try:
        with _showing_progress() as show:
            outcome = workflow.study(
                name,
                out=out,
                workers=workers,
                ray=ray,
                steps=steps,
                seeds=seeds,
                variants=variants or (),
                env=env,
                rom=rom,
                set=parse_assignments(assignments),
                on_status=show,
            )
    except KeyboardInterrupt:
        typer.echo("Stopped. The same command goes on from here.")
        raise typer.Exit(130) from None
    typer.echo(f"Wrote {outcome.report}")
    if outcome.failures:
        typer.echo("Some runs failed. The same command tries them again. See:", err=True)
        typer.echo("\n".join(f"  {file}" for file in outcome.failures), err=True)
        raise typer.Exit(1)


@contextmanager
def _showing_progress() -> Iterator[Callable[["Status"], None]]:
    """A bar in a terminal, and a plain line now and then elsewhere."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    console = Console(markup=False, highlight=False)
    columns = BarColumn(24), TimeElapsedColumn(), TextColumn("{task.description}")
    next_line = time.monotonic() + _SECONDS_BETWEEN_LINES

    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("Getting ready", total=1)

        def show(status: "Status") -> None:
            nonlocal next_line
            text = f"{status.share:.0%} trained, {status.finished} of {status.runs} runs finished"
            text += f", {status.failed} failed" if status.failed else ""
            bar.update(task, completed=status.share, description=text)
            if not console.is_terminal and time.monotonic() >= next_line:
                next_line = time.monotonic() + _SECONDS_BETWEEN_LINES
                console.print(text)

        yield show
