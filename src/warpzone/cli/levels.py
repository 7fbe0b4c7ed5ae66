"""`warpzone levels`."""

from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer(help="Make Mario levels as text, and export them.", no_args_is_help=True)

Difficulty = Annotated[
    float | None,
    typer.Option(help="Of generated levels, from 0 to 1. By default each draws its own."),
]


@app.command()
def make(
    out: Annotated[
        Path, typer.Option(metavar="FOLDER|FILE.txt", help="A folder, or a new file for one level.")
    ] = Path("levels"),
    count: Annotated[int, typer.Option(min=1, help="How many levels.")] = 1,
    seed: Annotated[int, typer.Option(min=0, help="The number of the first level.")] = 0,
    difficulty: Difficulty = None,
) -> None:
    """Write generated levels as text, to edit or to keep."""
    from warpzone.mario.courses.writing import write_generated

    for path in write_generated(out, count, seed, difficulty):
        typer.echo(f"Wrote {path}")


@app.command()
def export(
    level: Annotated[str, typer.Argument(help="A text file, or a name such as generated-7.")],
    out: Annotated[Path, typer.Option(metavar="FILE.ips", help="A new file.")],
    difficulty: Difficulty = None,
) -> None:
    """Write a level as an IPS patch, which puts it into the ROM for any emulator."""
    from warpzone.mario.courses.writing import write_patch

    typer.echo(f"Wrote {write_patch(level, out, difficulty)}")
