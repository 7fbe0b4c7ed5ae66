"""All that the training loop knows of a learner."""

import numpy as np
from torch import nn

from warpzone.learners.runner import EnvRunner
from warpzone.learners.settings import Progress
from warpzone.learners.state import Stateful


class Learner(Stateful):
    arena: EnvRunner
    network: nn.Module

    def advance(self, progress: Progress) -> dict[str, float]:
        """Play and learn a little, and return the metrics of that."""
        raise NotImplementedError

    def finish(self, progress: Progress) -> dict[str, float]:
        """Learn from whatever still waits. `progress` is that of the last `advance`."""
        return {}

    @property
    def is_pretraining(self) -> bool:
        """Whether the next `advance` learns without playing."""
        return False

    @property
    def steps(self) -> int:
        return self.arena.steps

    def take_endings(self) -> dict[str, np.ndarray]:
        return self.arena.take_endings()

    def close(self) -> None:
        self.arena.env.close()
