"""The 32 levels, and how users name them."""

from collections.abc import Sequence

from warpzone.errors import InputError

LEVELS = tuple(f"{world}-{stage}" for world in range(1, 9) for stage in range(1, 5))
MAZES = frozenset({"4-4", "7-4", "8-4"})
THROUGH_PIPES = frozenset({"8-4"})
"""These cannot be won without going down a pipe."""


def parse_levels(levels: str | Sequence[str]) -> list[str]:
    """Read "1-2", "1-1,4-2", "all", or a list of those. A repeated level counts once."""
    text = levels if isinstance(levels, str) else ",".join(map(str, levels))
    names = text.lower().replace(",", " ").split()
    for name in names or [""]:
        if name != "all" and name not in LEVELS:
            raise InputError(f"unknown level {name!r}; levels run from 1-1 to 8-4, or say 'all'")
    return list(LEVELS if "all" in names else dict.fromkeys(names))
