"""Paths as users give them."""

import hashlib
import os
from pathlib import Path

from warpzone.errors import InputError


def user_path(name: str | os.PathLike[str]) -> Path:
    """`~` is the home folder. Unlike `Path.expanduser`, an unknown `~name` stays as it is."""
    if "\0" in os.fspath(name):
        raise InputError(f"{name!r:.80} cannot be the name of a file")
    return Path(os.path.expanduser(name))  # noqa: PTH111


def digest(path: Path) -> str:
    """Of a file's contents, or of those of the files in a folder, whatever they are called."""
    if path.is_dir():
        parts = sorted(digest(file) for file in path.glob("[!.]*") if file.is_file())
        return hashlib.sha256("".join(parts).encode()).hexdigest()[:16]
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]
