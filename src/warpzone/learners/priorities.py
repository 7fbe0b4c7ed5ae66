"""Prioritised replay (Schaul et al.): sampling in proportion to error, through a tree of sums."""

from typing import Any

import numpy as np

from warpzone.jit.kernels import kernel
from warpzone.learners.state import Stateful

_SMALLEST_ERROR = 1e-3


class Priorities(Stateful):
    saved = ("tree", "highest")

    def __init__(self, slots: int, alpha: float) -> None:
        self._alpha = alpha
        self._slots = slots
        self.tree = np.zeros(2 << (slots - 1).bit_length())
        self.highest = 1.0

    def admit(self, slots: np.ndarray) -> None:
        """New steps are sampled soon, since their error is unknown."""
        _set(self.tree, slots, np.full(len(slots), self.highest))

    def drop(self, slots: np.ndarray) -> None:
        _set(self.tree, slots, np.zeros(len(slots)))

    def update(self, slots: np.ndarray, errors: np.ndarray) -> None:
        """A slot that was dropped since it was sampled stays dropped."""
        priorities = (np.abs(errors, dtype=np.float64) + _SMALLEST_ERROR) ** self._alpha
        priorities *= self.tree[len(self.tree) // 2 + slots] > 0
        self.highest = max(self.highest, float(priorities.max()))
        _set(self.tree, slots, priorities)

    def sample(
        self, count: int, beta: float, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """Slots, and weights with a mean of 1 that undo the bias of sampling as far as `beta`."""
        slots = _find(self.tree, (np.arange(count) + rng.random(count)) / count * self.tree[1])
        weights = self.tree[len(self.tree) // 2 + slots] ** -beta
        return slots, (weights / weights.mean()).astype(np.float32)

    def restore(self, state: dict[str, Any]) -> None:
        super().restore(state)
        leaves, self.tree = self.tree[len(self.tree) // 2 :], np.zeros_like(self.tree)
        _set(self.tree, np.arange(self._slots), leaves[: self._slots])  # so that the sums are true


@kernel
def _set(tree: np.ndarray, slots: np.ndarray, priorities: np.ndarray) -> None:
    for index, slot in enumerate(slots):
        node = len(tree) // 2 + slot
        tree[node] = priorities[index]
        while node > 1:
            node //= 2
            tree[node] = tree[2 * node] + tree[2 * node + 1]


@kernel
def _find(tree: np.ndarray, masses: np.ndarray) -> np.ndarray:
    slots = np.empty(len(masses), np.int64)
    for index, mass in enumerate(masses):
        node = 1
        while node < len(tree) // 2:
            node *= 2
            # Rounding must never lead into an empty branch.
            if mass >= tree[node] and tree[node + 1] > 0:
                mass -= tree[node]
                node += 1
        slots[index] = node - len(tree) // 2
    return slots
