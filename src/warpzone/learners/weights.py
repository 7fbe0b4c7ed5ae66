"""Making layers: their first weights, and the limit on how many there are."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
from torch import nn

from warpzone.errors import InputError

MAX_WEIGHTS = 200_000_000


@contextmanager
def weights_from(rng: np.random.Generator) -> Iterator[None]:
    """Layers made inside take their first weights from `rng`, and leave torch's own stream be."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(int(rng.integers(2**63)))
        yield


def check_size(new_weights: int, so_far: nn.Module | None = None) -> None:
    if new_weights + sum(map(torch.numel, so_far.parameters() if so_far else ())) > MAX_WEIGHTS:
        raise InputError(f"the network is over the limit of {MAX_WEIGHTS:,} weights")


def dense(inputs: int, outputs: int, gain: float) -> nn.Linear:
    check_size(inputs * outputs)
    layer = nn.Linear(inputs, outputs)
    nn.init.normal_(layer.weight, std=gain / math.sqrt(inputs))
    nn.init.zeros_(layer.bias)
    return layer
