"""The `warpzone` command."""

import atexit
import gc
import logging
import sys
from typing import Annotated

import typer

from warpzone.cli import (
    demos,
    evaluate,
    export,
    levels,
    play,
    presets,
    replay,
    report,
    solve,
    study,
    train,
    watch,
)
from warpzone.cli.pipes import surviving_closed_pipes
from warpzone.errors import EXPLAINED

app = typer.Typer(
    help="Train agents that play Super Mario Bros. and a kart racer, in minutes, on a CPU.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(train.train)
app.command()(train.resume)
app.command("eval")(evaluate.evaluate)
app.command()(watch.watch)
app.command()(play.play)
app.command()(solve.solve)
app.command()(replay.replay)
app.command()(study.study)
app.command()(report.report)
app.command()(export.export)
app.command()(presets.presets)
app.add_typer(demos.app, name="demos")
app.add_typer(levels.app, name="levels")


def _print_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        typer.echo(f"warpzone {version('warpzone')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, help="Print it and exit."
        ),
    ] = False,
) -> None:
    pass


class _Notes(logging.Handler):
    """The package's notes go to standard error, wherever a progress bar has pointed it."""

    def emit(self, record: logging.LogRecord) -> None:
        print(record.getMessage(), file=sys.stderr)


def main() -> None:
    # Searching torch's and Numba's objects for garbage, as they load and at exit, takes a second.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    logger = logging.getLogger("warpzone")
    logger.handlers = [_Notes()]
    logger.setLevel(logging.INFO)
    try:
        with surviving_closed_pipes():
            app(prog_name="warpzone")
    except EXPLAINED as error:
        sys.exit(f"Error: {str(error) or 'there is not enough memory'}")
