"""Nested dictionaries of settings."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

Name = tuple[str, ...]
_DEEPEST = 6  # no setting lies deeper, and YAML's aliases can nest for ever


def merged(
    base: Any,
    change: Any,
    spell_out: Callable[[Any, Mapping[str, Any], Name], Any] = lambda base, change, name: base,
    name: Name = (),
) -> Any:
    """A mapping changes only the keys that it names, and anything else takes the place of `base`.

    `spell_out` gives what a mapping's keys are to change, from what stands at its name.
    """
    if not isinstance(change, Mapping) or len(name) > _DEEPEST:
        return change
    base = spell_out(base, change, name)
    base = base if isinstance(base, dict) else {}
    return base | {k: merged(base.get(k), one, spell_out, (*name, k)) for k, one in change.items()}


def nested(name: Sequence[str], value: Any) -> Any:
    for key in reversed(name):
        value = {key: value}
    return value


def settings_in(tree: Any, name: Name = ()) -> Iterator[tuple[Name, Any]]:
    """The name and the value of each leaf."""
    if isinstance(tree, Mapping) and tree and len(name) <= _DEEPEST:
        for key, value in tree.items():
            yield from settings_in(value, (*name, str(key)))
    elif name:
        yield name, tree


def value_at(tree: Any, name: Name) -> Any:
    """None if there is none."""
    for key in name:
        tree = tree.get(key) if isinstance(tree, Mapping) else None
    return tree
