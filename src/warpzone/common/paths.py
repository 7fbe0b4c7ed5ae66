"""Paths as users give them."""

import os
from pathlib import Path

from warpzone.errors import InputError


def user_path(name: str | os.PathLike[str]) -> Path:
    """`~` is the home folder. Unlike `Path.expanduser`, an unknown `~name` stays as it is."""
    if "\0" in os.fspath(name):
        raise InputError(f"{name!r:.80} cannot be the name of a file")
    return Path(os.path.expanduser(name))  # noqa: PTH111
