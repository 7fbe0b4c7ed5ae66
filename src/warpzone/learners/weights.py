"""Making layers: their first weights, and the limit on how many there are."""

import functools
import math
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

import numpy as np
import torch
from torch import nn

from warpzone.errors import InputError

MAX_WEIGHTS = 200_000_000
ACTIVATIONS: dict[str, Callable[[], nn.Module]] = {
    "relu": functools.partial(nn.ReLU, inplace=True),
    "leaky_relu": nn.LeakyReLU,
    "swish": nn.SiLU,
    "tanh": nn.Tanh,
}


class Head(nn.Linear):
    """A last layer, which Muon leaves to Adam."""


@contextmanager
def seeded(seed: int, device: torch.device | None = None) -> Iterator[None]:
    """What torch draws inside follows from `seed`, and leaves its own stream be."""
    gpus = [device] if device and device.type == "cuda" else []
    with torch.random.fork_rng(devices=gpus):
        torch.default_generator.manual_seed(seed)
        if gpus:
            torch.cuda.manual_seed(seed)
        yield


def weights_from(rng: np.random.Generator) -> AbstractContextManager[None]:
    """Layers made inside take their first weights from `rng`."""
    return seeded(int(rng.integers(2**63)))


def check_size(new_weights: int, so_far: nn.Module | None = None) -> None:
    if new_weights + sum(map(torch.numel, so_far.parameters() if so_far else ())) > MAX_WEIGHTS:
        raise InputError(f"the network is over the limit of {MAX_WEIGHTS:,} weights")


def dense(inputs: int, outputs: int, gain: float, kind: type[nn.Linear] = nn.Linear) -> nn.Linear:
    check_size(inputs * outputs)
    layer = kind(inputs, outputs)
    nn.init.normal_(layer.weight, std=gain / math.sqrt(inputs))
    nn.init.zeros_(layer.bias)
    return layer
