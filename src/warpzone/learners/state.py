"""Handing over what a learner holds as plain data, and taking it back."""

from typing import Any

import numpy as np
import torch
from torch import nn


class Stateful:
    """Saves the attributes named in `saved`: networks, generators, arrays, numbers and parts."""

    saved: tuple[str, ...] = ()

    def state(self) -> dict[str, Any]:
        return {name: state_of(getattr(self, name)) for name in self.saved}

    def restore(self, state: dict[str, Any]) -> None:
        for name in self.saved:
            setattr(self, name, restored(getattr(self, name), state[name]))


def state_of(part: Any) -> Any:
    if isinstance(part, nn.Module):
        return {name: value.cpu().numpy() for name, value in part.state_dict().items()}
    if isinstance(part, np.random.Generator):
        return part.bit_generator.state
    return part.state() if hasattr(part, "restore") else part


def restored(part: Any, state: Any) -> Any:
    """`state` may be a stranger's, so it must be of the same kind as `part`."""
    if isinstance(part, nn.Module):
        part.load_state_dict({name: torch.tensor(value) for name, value in state.items()})
        if not is_finite(part):
            raise ValueError("a weight is not a finite number")
    elif isinstance(part, np.random.Generator):
        part.bit_generator.state = state
    elif hasattr(part, "restore"):
        part.restore(state)
    elif _kind(state) != _kind(part):
        raise ValueError(f"expected {_kind(part)}, not {_kind(state)}")
    elif isinstance(state, int | float) and not 0 <= state < 2**53:
        raise ValueError(f"{state} is out of range")
    else:
        return state
    return part


def is_finite(network: nn.Module) -> bool:
    return all(values.isfinite().all() for values in network.state_dict().values())


def check_range(name: str, values: np.ndarray, first: int, end: int) -> None:
    if ((values < first) | (values >= end)).any():
        raise ValueError(f"its {name} are not all from {first} to {end - 1}")


def _kind(value: Any) -> str:
    return f"{value.dtype} {value.shape}" if isinstance(value, np.ndarray) else type(value).__name__
