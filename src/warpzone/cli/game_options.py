"""The flags that several commands share."""

from pathlib import Path
from typing import Annotated, Any

import typer

from warpzone.errors import InputError

AgentName = Annotated[str, typer.Argument(help="A run folder, an agent file or a shipped agent.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
Levels = Annotated[
    str | None,
    typer.Option(help="Mario levels, such as 1-2, 1-1,4-2, all, lost, generated or a text file."),
]
FullGame = Annotated[bool, typer.Option("--full-game", help="All of Mario, with three lives.")]
Tracks = Annotated[
    list[str] | None,
    typer.Option(
        "--track", help="A built-in track, a CSV or GeoJSON file, or 'generated'. Repeatable."
    ),
]
TrackScale = Annotated[float | None, typer.Option(help="Multiply every length in track files.")]
Karts = Annotated[int | None, typer.Option(help="Race with this many karts in all, up to 8.")]
Against = Annotated[
    list[str] | None,
    typer.Option(metavar="AGENT", help="Who drives the other karts of a race. Repeatable."),
]
Difficulty = Annotated[
    str | None, typer.Option(metavar="easy|normal|hard", help="Of the other karts of a race.")
]
Rom = Annotated[Path | None, typer.Option(help="The Super Mario Bros. ROM.")]
Seed = Annotated[int, typer.Option(min=0, help="Decides the starts, tracks and random choices.")]
Episodes = Annotated[int, typer.Option(min=1, help="How many episodes to play.")]
Env = Annotated[
    str | None,
    typer.Option(
        metavar="ID|FILE.py:NAME|BUILD",
        help="A Gymnasium id, your class or function, a Unity build, or 'unity' for the Editor.",
    ),
]
Behavior = Annotated[
    str | None, typer.Option(metavar="NAME", help="Which one, if a Unity game or file has several.")
]
EnvSettings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="A setting of the game. Repeatable."),
]


def whole_number(text: str) -> int:
    """Also as 1e6."""
    number = float(text)
    if not number.is_integer():
        raise typer.BadParameter(f"{text} is not a whole number")
    return int(text) if text.isdecimal() else int(number)


def parse_assignments(assignments: list[str] | None) -> dict[str, Any]:
    from warpzone.runs.yaml_files import from_yaml

    settings: dict[str, Any] = {}
    for assignment in assignments or ():
        key, equals, value = assignment.partition("=")
        if not equals:
            raise InputError(f"--set needs key=value, not {assignment!r}")
        settings.pop(key.strip(), None)  # the last word comes last
        settings[key.strip()] = from_yaml(value, f"--set {key}")
    return settings
