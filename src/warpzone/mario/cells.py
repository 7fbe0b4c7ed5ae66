"""Cells: moments of a level that count as the same place, for search and for progress."""

import numpy as np

from warpzone.jit.kernels import kernel
from warpzone.mario import ram

_HIDDEN_BLOCK_REACH = 4  # columns
_PIPE_BITS, _DISTANCE_BITS = 12, 16
UNKNOWN = 2**_DISTANCE_BITS - 1


@kernel
def cell_of(memory: np.ndarray) -> int:
    """Mario's tile, and in the low bits what else decides where the way leads from there."""
    column = ram.x_position(memory) >> 4
    key = (ram.level(memory) & 31) * ram.AREAS + ram.area(memory)
    key = key << 10 | column & 1023
    key = key << 6 | (ram.y_from_top(memory) + 256) >> 4 & 63
    key = key << 4 | (memory[ram.MAZE_CHECKS] & 3) << 2 | memory[ram.MAZE_CHECKS_PASSED] & 3
    # A corridor before a maze's check differs from the same one walked back into after it.
    key = key << 2 | (memory[ram.LOADING_PAGE] & 1) << 1 | (memory[ram.MAZE_CHECK_IS_DUE] > 0)
    key = key << 1 | _is_near_hidden_block(memory, column)
    return key << _PIPE_BITS | (memory[ram.PIPE_AREA] & 127) << 5 | memory[ram.PIPE_PAGE] & 31


@kernel
def _is_near_hidden_block(memory: np.ndarray, column: int) -> bool:
    for near in range(column - _HIDDEN_BLOCK_REACH, column + _HIDDEN_BLOCK_REACH + 1):
        for row in range(ram.BLOCK_ROWS):
            if ram.block(memory, near, row) == ram.HIDDEN_COIN_BLOCK:
                return True
    return False


def distance_table(cells: np.ndarray, distances: np.ndarray) -> np.ndarray:
    """What `distance_left` searches. Tables of several levels can be joined and sorted."""
    known = distances < UNKNOWN
    return np.sort(cells[known] << _DISTANCE_BITS | distances[known].astype(np.int64))


@kernel
def distance_left(table: np.ndarray, memory: np.ndarray) -> int:
    """Pixels to the level's end by the shortest way known, or `UNKNOWN`."""
    cell = cell_of(memory)
    # After a checkpoint or an earlier level, pipes can be set as they never were in the search.
    for ignored_bits in (0, _PIPE_BITS):
        wanted, shift = cell >> ignored_bits, ignored_bits + _DISTANCE_BITS
        index = np.searchsorted(table, wanted << shift)
        if index < len(table) and table[index] >> shift == wanted:
            return table[index] & UNKNOWN
    return UNKNOWN


@kernel
def rank_of(table: np.ndarray, memory: np.ndarray) -> int:
    """A number that orders moments by level, and then by the pixels left."""
    return ram.level(memory) << _DISTANCE_BITS + 1 | distance_left(table, memory)
