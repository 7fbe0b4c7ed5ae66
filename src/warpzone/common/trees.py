"""Nested dictionaries of settings."""

from typing import Any

_DEEPEST = 5  # no setting lies deeper, and YAML's aliases can nest for ever


def merged(base: Any, changes: Any, depth: int = _DEEPEST) -> Any:
    """`changes` over `base`, section by section."""
    if not (depth and isinstance(base, dict) and isinstance(changes, dict)):
        return changes
    return base | {key: merged(base.get(key), value, depth - 1) for key, value in changes.items()}
