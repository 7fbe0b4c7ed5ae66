"""A batch through a chain of layers. Each thread takes a share of the samples through them all.

The passes are called by address, or Numba would compile them again inside each function here.
"""

import numba
import numpy as np

from warpzone.jit.intrinsics import call_address
from warpzone.jit.kernels import kernel
from warpzone.jit.layers import passes


def forward(plans: np.ndarray, addresses: np.ndarray, cuts: list[int]) -> None:
    """`cuts` are where the threads' shares begin and end."""
    layers = passes.compiled(is_backward=False).address, plans, addresses
    if not (_forward(*layers, *cuts) if len(cuts) == 2 else _forward_all(*layers, np.array(cuts))):
        raise MemoryError


def backward(
    plans: np.ndarray, addresses: np.ndarray, cuts: list[int], grad_last: np.ndarray, count: int
) -> np.ndarray:
    """The `count` gradients of all the weights, from those of the last layer's outputs."""
    layers = passes.compiled(is_backward=True).address, plans, addresses
    rooms = np.empty((2, len(grad_last), max(plans["inputs"][1:].tolist(), default=0)), np.float32)
    shares = np.empty((len(cuts) - 1, count), np.float32)
    if len(cuts) == 2:
        is_done = _backward(*layers, grad_last, rooms, shares[0], *cuts)
    else:
        is_done = _backward_all(*layers, grad_last, rooms, shares, np.array(cuts))
    if not is_done:
        raise MemoryError
    total, *others = shares
    for other in others:
        total += other
    return total


@kernel
def _forward(code: int, plans: np.ndarray, addresses: np.ndarray, first: int, last: int) -> bool:
    done = 0
    for layer in range(len(plans)):
        done += call_address(code, (plans[layer], addresses[layer], first, last))
    return done == len(plans)


@kernel
def _backward(
    code: int,
    plans: np.ndarray,
    addresses: np.ndarray,
    grad_last: np.ndarray,
    rooms: np.ndarray,
    gradients: np.ndarray,
    first: int,
    last: int,
) -> bool:
    done, grad_outputs = 0, np.uint64(grad_last[first:].ctypes.data)
    for layer in range(len(plans) - 1, -1, -1):
        grad_inputs = np.uint64(rooms[layer % 2, first:].ctypes.data) * np.uint64(layer > 0)
        own = gradients[plans[layer].gradients_at :].ctypes.data
        done += call_address(
            code, (plans[layer], addresses[layer], first, last, grad_outputs, grad_inputs, own)
        )
        grad_outputs = grad_inputs
    return done == len(plans)


@kernel(parallel=True)
def _forward_all(code: int, plans: np.ndarray, addresses: np.ndarray, cuts: np.ndarray) -> bool:
    done = 0
    for part in numba.prange(len(cuts) - 1):
        done += _forward(code, plans, addresses, cuts[part], cuts[part + 1])
    return done == len(cuts) - 1


@kernel(parallel=True)
def _backward_all(
    code: int,
    plans: np.ndarray,
    addresses: np.ndarray,
    grad_last: np.ndarray,
    rooms: np.ndarray,
    shares: np.ndarray,
    cuts: np.ndarray,
) -> bool:
    done = 0
    for part in numba.prange(len(shares)):
        first, last = cuts[part], cuts[part + 1]
        done += _backward(code, plans, addresses, grad_last, rooms, shares[part], first, last)
    return done == len(shares)
