"""Nested dictionaries of settings."""

from typing import Any


def merged(base: Any, changes: Any) -> Any:
    """`changes` over `base`, section by section."""
    if not (isinstance(base, dict) and isinstance(changes, dict)):
        return changes
    return base | {
        key: merged(base[key], changes[key]) if key in base else changes[key] for key in changes
    }
