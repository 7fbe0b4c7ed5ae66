"""What import-linter cannot see: a game that is named without being imported."""

import re
from pathlib import Path

import warpzone

PACKAGE = Path(warpzone.__file__).parent


def test_outside_the_games_and_the_command_two_files_name_a_game():
    files = [file for kind in ("py", "yaml", "html", "js") for file in PACKAGE.rglob(f"*.{kind}")]
    naming = {
        file.relative_to(PACKAGE).as_posix()
        for file in files
        if re.search("mario|kart", file.read_text(encoding="utf-8"), re.IGNORECASE)
    }
    outside = {name for name in naming if not name.startswith(("mario/", "kart/", "cli/"))}
    assert outside == {"__init__.py", "envs/registry.py"}
