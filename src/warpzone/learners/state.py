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
    if isinstance(part, nn.Module):
        part.load_state_dict({name: torch.tensor(value) for name, value in state.items()})
    elif isinstance(part, np.random.Generator):
        part.bit_generator.state = state
    elif isinstance(part, np.ndarray):
        if state.shape != part.shape or state.dtype != part.dtype:
            raise ValueError(f"expected {part.dtype} {part.shape}, not {state.dtype} {state.shape}")
        return state
    elif hasattr(part, "restore"):
        part.restore(state)
    else:
        return state
    return part
