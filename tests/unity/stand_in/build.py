"""A file that a trainer takes for a Unity build, and that starts the stand-in player."""

import shlex
import sys
from pathlib import Path

ROOT = Path(__file__).parents[3]


def write_build(folder, game, *options):
    command = [sys.executable, "-m", "tests.unity.stand_in.player", game, *map(str, options)]
    path = shlex.quote(f"{ROOT}:{ROOT / 'src'}")
    build = Path(folder, f"{game.title()}.x86_64")
    build.write_text(f'#!/bin/sh\nPYTHONPATH={path} exec {shlex.join(command)} "$@"\n')
    build.chmod(0o755)
    return build


if __name__ == "__main__":
    Path(sys.argv[1]).mkdir(parents=True, exist_ok=True)
    print(write_build(*sys.argv[1:]))
