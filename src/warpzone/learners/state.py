"""Handing over what a learner holds as plain data, and taking it back.

A state may be a stranger's, and compiled code trusts shapes, so all of it is checked.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from warpzone.errors import InputError


class Stateful:
    """Saves the attributes named in `saved`: networks, generators, arrays, numbers and parts."""

    saved: tuple[str, ...] = ()

    def state(self) -> dict[str, Any]:
        return {name: state_of(getattr(self, name)) for name in self.saved}

    def restore(self, state: dict[str, Any]) -> None:
        for name in self.saved:
            setattr(self, name, restored(getattr(self, name), entry(state, name)))


def state_of(part: Any) -> Any:
    if isinstance(part, nn.Module):
        return {name: state_of(value) for name, value in part.state_dict().items()}
    if isinstance(part, Tensor):
        return part.numpy(force=True)
    if isinstance(part, tuple):
        return dict(zip(_names(part), map(state_of, part), strict=True))
    if isinstance(part, np.random.Generator):
        return part.bit_generator.state
    return part.state() if hasattr(part, "restore") else part


def restored(part: Any, state: Any) -> Any:
    """`state`, which must be of the same kind as `part`. Networks and parts are filled in place."""
    if isinstance(part, nn.Module):
        _load_weights(part, state)
    elif isinstance(part, Tensor):
        return torch.tensor(restored(state_of(part), state), device=part.device)
    elif isinstance(part, tuple):
        items = [
            restored(x, entry(state, name)) for name, x in zip(_names(part), part, strict=True)
        ]
        return getattr(type(part), "_make", tuple)(items)
    elif isinstance(part, np.random.Generator):
        try:
            part.bit_generator.state = state
        except (ArithmeticError, LookupError, TypeError, ValueError):
            raise InputError("its random generator cannot be read") from None
    elif hasattr(part, "restore"):
        part.restore(restored({}, state))
    elif _kind(state) != _kind(part):
        raise InputError(f"expected {_kind(part)}, not {_kind(state)}")
    elif isinstance(state, int | float) and not 0 <= state < 2**53:
        raise InputError(f"{state} is out of range")
    else:
        return state
    return part


def entry(state: Any, name: str) -> Any:
    if not isinstance(state, dict) or name not in state:
        raise InputError(f"it has no {name}")
    return state[name]


def is_finite(network: nn.Module) -> bool:
    return all(values.isfinite().all() for values in network.state_dict().values())


def check_range(name: str, values: np.ndarray, first: int, end: int) -> None:
    if not ((values >= first) & (values < end)).all():
        raise InputError(f"its {name} are not all from {first} to {end - 1}")


def _load_weights(network: nn.Module, state: Any) -> None:
    own = state_of(network)
    for name in sorted(own.keys() | restored({}, state).keys()):
        ours, theirs = (_kind(one[name]) if name in one else "absent" for one in (own, state))
        if ours != theirs:
            raise InputError(f"{name} is {theirs} there, and {ours} in the network")
    network.load_state_dict({name: torch.tensor(value) for name, value in state.items()})
    if not is_finite(network):
        raise InputError("a weight is not a finite number")


def _names(parts: tuple[Any, ...]) -> Any:
    return getattr(parts, "_fields", None) or map(str, range(len(parts)))


def _kind(value: Any) -> str:
    return f"{value.dtype} {value.shape}" if isinstance(value, np.ndarray) else type(value).__name__
