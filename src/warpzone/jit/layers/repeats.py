"""A game's picture has much plain background. Equal patches have equal sums, worked out once."""

import numpy as np

from warpzone.jit.intrinsics import load_word
from warpzone.jit.kernels import kernel


@kernel
def find(
    data: np.ndarray,
    bytes_each: int,
    patches: np.ndarray,
    words: np.ndarray,
    width: int,
    sources: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Fill `sources`, and return offsets of the patches that are their own, and of their sums."""
    own, lines = np.empty_like(patches), np.empty_like(patches)
    count = background = 0
    for row, patch in enumerate(patches):
        if row and _same(data, words, bytes_each * patch, bytes_each * patches[background]):
            sources[row] = background
        elif row and _same(data, words, bytes_each * patch, bytes_each * patches[row - 1]):
            sources[row] = background = sources[row - 1]
        else:
            sources[row], own[count], lines[count] = row, patch, row * width
            count += 1
    return own[:count], lines[:count]


@kernel(inline="always")
def _same(data: np.ndarray, words: np.ndarray, one: int, other: int) -> bool:
    at = 0
    while at < len(words) and load_word(data, one + words[at]) == load_word(
        data, other + words[at]
    ):
        at += 1
    return at == len(words)


@kernel
def copy_sums(sums: np.ndarray, width: int, sources: np.ndarray) -> None:
    rows = sums.reshape(-1, width)
    for row in range(len(rows)):
        source = np.uint64(sources[row])
        if sources[row] != row:
            for i in range(width):
                rows[row, i] = rows[source, i]


@kernel
def gather_gradients(grad_sums: np.ndarray, width: int, sources: np.ndarray) -> None:
    rows = grad_sums.reshape(-1, width)
    for row in range(len(rows)):
        source = np.uint64(sources[row])
        if sources[row] != row:
            for i in range(width):
                rows[source, i] += rows[row, i]
