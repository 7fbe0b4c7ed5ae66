"""The Gymnasium spaces that warpzone handles, and how its files describe them.

`Dict` and `Tuple` spaces are trees. Code that must reach the arrays goes through their leaves.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Annotated, Any, Literal

import numpy as np
from gymnasium import Space
from gymnasium.spaces import Box, Dict, Discrete, MultiBinary, MultiDiscrete, Tuple
from pydantic import Field, PositiveInt

from warpzone.common.storage import Stored
from warpzone.errors import InputError, call_parser

Leaf = Box | Discrete | MultiDiscrete | MultiBinary
ActionSpace = Discrete | MultiDiscrete | Box
MAX_NUMBERS = 2**26
"""In one observation or action."""
MAX_CHOICES = 2**20
MAX_LEAVES = 1024


def leaves(space: Space) -> list[Any]:
    """The spaces of arrays that it is made of, in order."""
    if isinstance(space, Dict | Tuple):
        return [leaf for _, part in _parts(space) for leaf in leaves(part)]
    return [space]


def leaf_names(space: Space) -> list[str]:
    """Such as "camera" or "arms.0". A space that is a leaf itself has the name ""."""
    if not isinstance(space, Dict | Tuple):
        return [""]
    return [
        f"{key}.{n}" if n else str(key) for key, part in _parts(space) for n in leaf_names(part)
    ]


def leaf_values(space: Space, value: Any) -> list[Any]:
    """The arrays of one value or a batch, in the order of `leaves`."""
    if isinstance(space, Dict | Tuple):
        return [one for key, part in _parts(space) for one in leaf_values(part, value[key])]
    return [value]


def from_leaves(space: Space, values: Iterable[Any]) -> Any:
    """The inverse of `leaf_values`."""
    values = iter(values)
    if isinstance(space, Dict):
        return {key: from_leaves(part, values) for key, part in space.items()}
    if isinstance(space, Tuple):
        return tuple([from_leaves(part, values) for part in space])
    return next(values)


def mapped(function: Callable[..., Any], *values: Any) -> Any:
    """`function` of each leaf of values that are nested alike, as dictionaries and tuples."""
    if isinstance(first := values[0], dict):
        return {key: mapped(function, *(value[key] for value in values)) for key in first}
    if isinstance(first, tuple):
        return tuple(mapped(function, *parts) for parts in zip(*values, strict=True))
    return function(*values)


def take(batch: Any, rows: Any) -> Any:
    return mapped(lambda array: array[rows], batch)


def stack(values: Sequence[Any]) -> Any:
    return mapped(lambda *arrays: np.stack(arrays), *values)


def choice_sizes(actions: Space) -> list[int]:
    """How many choices each discrete branch has. An action mask is these, end to end."""
    sizes: list[int] = []
    for leaf in leaves(actions):
        if isinstance(leaf, MultiBinary):
            sizes += [2] * math.prod(leaf.shape)
        elif not isinstance(leaf, Box):
            sizes += np.ravel(leaf.n if isinstance(leaf, Discrete) else leaf.nvec).tolist()
    return sizes


def _parts(space: Dict | Tuple) -> Iterator[tuple[Any, Space]]:
    return iter(space.items()) if isinstance(space, Dict) else enumerate(space.spaces)


def checked_spaces(observations: Space, actions: Space) -> tuple[Any, Any]:
    for role, space in (("observations", observations), ("actions", actions)):
        if not 1 <= len(own := leaves(space)) <= MAX_LEAVES:
            raise InputError(f"{role} must have 1 to {MAX_LEAVES:,} parts, not {len(own):,}")
        for leaf in own:
            if not isinstance(leaf, Leaf):
                raise InputError(
                    f"{role} must be a Box, Discrete, MultiDiscrete or MultiBinary, "
                    f"or a Dict or Tuple of those, not {leaf}"
                )
            _check_size(leaf.shape or ())
        _check_size([sum(math.prod(leaf.shape) for leaf in own)])
    sizes = choice_sizes(actions)
    if len(sizes) * max(sizes, default=0) > MAX_CHOICES:
        raise InputError(f"actions can have at most {MAX_CHOICES:,} choices in all")
    return observations, actions


def _check_size(shape: Sequence[int]) -> None:
    if not 1 <= math.prod(map(int, shape)) <= MAX_NUMBERS:
        raise InputError(f"a space must hold 1 to {MAX_NUMBERS:,} numbers, not the shape {shape}")


def is_picture(space: Space) -> bool:
    return (
        isinstance(space, Box)
        and space.dtype == np.uint8
        and len(space.shape) in (2, 3)
        and min(sorted(space.shape)[-2:]) >= 16
    )


def space_to_tree(space: Space) -> dict[str, Any]:
    if isinstance(space, Dict | Tuple):
        parts = {str(n): space_to_tree(part) for n, (_, part) in enumerate(_parts(space))}
        if isinstance(space, Dict):
            return {"kind": "dict", "keys": list(space.keys()), "parts": parts}
        return {"kind": "tuple", "parts": parts}
    if isinstance(space, Discrete):
        narrow = {} if space.dtype == np.int64 else {"dtype": str(space.dtype)}
        return {"kind": "discrete", "n": int(space.n), "start": int(space.start), **narrow}
    if isinstance(space, MultiDiscrete):
        return {"kind": "multi-discrete", "nvec": space.nvec, "start": space.start}
    if isinstance(space, MultiBinary):
        return {"kind": "multi-binary", "n": np.array(space.n).tolist()}
    assert isinstance(space, Box)
    low, high = _shortest(space.low), _shortest(space.high)
    return {"kind": "box", "shape": list(space.shape), "low": low, "high": high}


def space_from_tree(tree: object) -> Space:
    """Raises InputError, with the reason alone, if `tree` describes no space."""
    stored = _StoredSpace.parse({"space": tree}).space
    _check_size([stored.numbers()])  # before any bounds are allocated
    return stored.space()


class _StoredLeaf(Stored):
    def numbers(self) -> int:
        return 1


class _StoredBox(_StoredLeaf):
    kind: Literal["box"]
    shape: list[PositiveInt] = Field(max_length=32)
    low: np.ndarray
    high: np.ndarray

    def numbers(self) -> int:
        return math.prod(self.shape)

    def space(self) -> Space:
        low, high = (call_parser(np.broadcast_to, one, self.shape) for one in (self.low, self.high))
        return call_parser(Box, low, high, dtype=low.dtype)


class _StoredDiscrete(_StoredLeaf):
    kind: Literal["discrete"]
    n: int
    start: int
    dtype: str = "int64"

    def space(self) -> Space:
        return call_parser(Discrete, self.n, start=self.start, dtype=self.dtype)


class _StoredMultiDiscrete(_StoredLeaf):
    kind: Literal["multi-discrete"]
    nvec: np.ndarray
    start: np.ndarray

    def space(self) -> Space:
        return call_parser(MultiDiscrete, self.nvec, start=self.start, dtype=self.nvec.dtype)


class _StoredMultiBinary(_StoredLeaf):
    kind: Literal["multi-binary"]
    n: int | list[int]

    def space(self) -> Space:
        return call_parser(MultiBinary, self.n)


class _StoredBranch(Stored):
    kind: Literal["dict", "tuple"]
    keys: list[str | int] = []  # noqa: RUF012
    parts: dict[str, "_AnyStored"] = Field(max_length=MAX_LEAVES)

    def numbers(self) -> int:
        return sum(part.numbers() for part in self.parts.values())

    def space(self) -> Space:
        numbers = [str(number) for number in range(len(self.parts))]
        has_keys = len(set(self.keys)) == len(self.keys) == len(numbers)
        if set(self.parts) != set(numbers) or not (has_keys or self.kind == "tuple"):
            raise InputError(f"a {self.kind} space does not name each of its parts")
        parts = [self.parts[number].space() for number in numbers]
        if self.kind == "tuple":
            return Tuple(parts)
        return Dict(list(zip(self.keys, parts, strict=True)))  # type: ignore[arg-type]


_AnyStored = Annotated[
    _StoredBox | _StoredDiscrete | _StoredMultiDiscrete | _StoredMultiBinary | _StoredBranch,
    Field(discriminator="kind"),
]


class _StoredSpace(Stored):
    space: _AnyStored


def _shortest(bound: np.ndarray) -> np.ndarray:
    """One number for a bound that is the same everywhere, as a picture's is."""
    return np.array(bound.flat[0]) if (bound == bound.flat[0]).all() else bound
