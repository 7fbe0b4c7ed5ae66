"""All that the training loop knows of a learner."""

import numpy as np

from warpzone.learners.networks import Network
from warpzone.learners.runner import EnvRunner
from warpzone.learners.settings import Progress
from warpzone.learners.state import Stateful


class Learner(Stateful):
    runner: EnvRunner
    network: Network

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
        return self.runner.steps

    def take_endings(self) -> dict[str, np.ndarray]:
        return self.runner.take_endings()

    def take_statistics(self) -> dict[str, float]:
        """The environment's own."""
        return self.runner.take_statistics()

    def close(self) -> None:
        self.runner.env.close()
