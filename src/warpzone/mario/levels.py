"""How users name levels."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from warpzone.common.paths import user_path
from warpzone.errors import InputError

LEVELS = tuple(f"{world}-{stage}" for world in range(1, 9) for stage in range(1, 5))
MAZES = frozenset({"4-4", "7-4", "8-4"})
THROUGH_PIPES = frozenset({"8-4"})
"""These cannot be won without going down a pipe."""
LOST = tuple(f"lost-{level}" for level in LEVELS[:16])
GENERATED = "generated"
MAX_LEVELS = 1000

Names = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]

_GROUPS = {"all": LEVELS, "lost": LOST}
_ONE_GENERATED = re.compile(rf"{GENERATED}-(0|[1-9][0-9]{{0,17}})")


def parse_levels(levels: Names) -> list[str]:
    """Read "1-2", "1-1,lost,mine.txt", "all", or a list of those. A repeated level counts once.

    A file becomes its absolute path, so that a run finds it from any folder. It need not exist.
    """
    parts = _split(levels) if isinstance(levels, str) else _listed(levels)
    names = [name for part in parts for name in _names_in(part)]
    if not names:
        raise _unknown("")
    if len(names := list(dict.fromkeys(names))) > MAX_LEVELS:
        raise InputError(f"{len(names):,} levels are over the limit of {MAX_LEVELS:,}")
    return names


def is_built_in(name: str) -> bool:
    return name in (*LEVELS, *LOST, GENERATED) or generated_number(name) is not None


def generated_number(name: str) -> int | None:
    """17 for "generated-17"."""
    match = _ONE_GENERATED.fullmatch(name)
    return int(match[1]) if match else None


def title_of(name: str) -> str:
    """A level's key in results, which for a file is its stem."""
    return name if is_built_in(name) else Path(name).stem


def by_title(names: Sequence[str]) -> dict[str, str]:
    titled: dict[str, str] = {}
    for name in sorted(names, key=lambda name: not is_built_in(name)):
        if titled.setdefault(title_of(name), name) != name:
            raise InputError(f"two levels are called {title_of(name)}; rename {name}")
    return {title_of(name): name for name in names}


def _listed(levels: Names) -> list[str]:
    items = [levels] if isinstance(levels, os.PathLike) else levels
    # A stored path may hold a comma, and its file may be gone.
    return [
        part
        for item in map(str, items)
        for part in ([item] if os.path.isabs(item) else _split(item))  # noqa: PTH117
    ]


def _split(text: str) -> list[str]:
    return [text] if text and _exists(text) else [part.strip() for part in text.split(",")]


def _names_in(part: str) -> list[str]:
    words = part.lower().split()
    if all(word in _GROUPS or is_built_in(word) for word in words):
        return [name for word in words for name in _GROUPS.get(word, [word])]
    path = Path(os.path.abspath(user_path(part)))  # noqa: PTH100
    if os.path.isdir(path):  # noqa: PTH112
        if files := sorted(path.glob("[!.]*.[tT][xX][tT]")):
            return list(map(str, files))
        raise InputError(f"the folder {part} holds no .txt level")
    if _exists(part) or path.suffix[1:].isalpha() or Path(part).name != part:
        return [str(path)]
    raise _unknown(part)


def _exists(name: str) -> bool:
    return os.path.exists(user_path(name))  # noqa: PTH110  Path's raises for too long a name


def _unknown(name: str) -> InputError:
    return InputError(
        f"unknown level {name!r:.80}; levels run from 1-1 to 8-4 and from lost-1-1 to lost-4-4, "
        "or say 'all', 'lost', 'generated' or a text file"
    )
