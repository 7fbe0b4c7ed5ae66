"""Cells: moments of a level that count as the same place, for search and for progress."""

import numpy as np

from warpzone.compiled import kernel
from warpzone.mario import ram

_HIDDEN_BLOCK_REACH = 4  # columns
_DISTANCE_BITS = 16
UNKNOWN = 2**_DISTANCE_BITS - 1


@kernel
def cell_of(memory: np.ndarray) -> int:
    """The level, the map, Mario's tile, a maze's verdict so far, and whether a block is hidden."""
    column = ram.x_position(memory) >> 4
    key = (ram.level(memory) & 31) * ram.AREAS + ram.area(memory)
    key = key << 10 | column & 1023
    key = key << 6 | (ram.y_from_top(memory) + 256) >> 4 & 63
    key = key << 4 | (memory[ram.MAZE_CHECKS] & 3) << 2 | memory[ram.MAZE_CHECKS_PASSED] & 3
    return key << 1 | _is_near_hidden_block(memory, column)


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
    index = np.searchsorted(table, cell << _DISTANCE_BITS)
    found = index < len(table) and table[index] >> _DISTANCE_BITS == cell
    return table[index] & UNKNOWN if found else UNKNOWN
