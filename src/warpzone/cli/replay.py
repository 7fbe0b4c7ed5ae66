"""`warpzone replay`."""

import functools
from pathlib import Path
from typing import Annotated

import typer

from warpzone.cli.game_options import Rom


def replay(
    movie: Annotated[Path, typer.Argument(help="An .fm2 file, or a zip file that holds one.")],
    video: Annotated[Path | None, typer.Option(help="Write an .mp4 or a .gif.")] = None,
    ram: Annotated[
        Path | None, typer.Option(help="Write an .npy file whose row n is RAM after n frames.")
    ] = None,
    rom: Rom = None,
    timing: Annotated[
        str | None, typer.Option(help="ntsc, pal or pal-fceux. By default the movie decides.")
    ] = None,
) -> None:
    """Play an FCEUX movie of Super Mario Bros."""
    from warpzone.mario.movies import replay as workflow
    from warpzone.viewer.video import check_video_path, write_video

    if video:
        check_video_path(video)
    film = functools.partial(write_video, video) if video else None
    result = workflow.replay(movie, film, ram, rom, timing)
    typer.echo(
        f"Played {result.frames:,} frames with {result.timing.name} timing. "
        f"The movie ends in {result.last_level} with {result.score:,} points."
    )
    for path in filter(None, (video, ram)):
        typer.echo(f"Wrote {path}")
