"""Self-play: any learner, whose opponents include frozen snapshots of itself.

Playing only its current self, a learner forgets how to beat the ways that it has left behind.
"""

import copy
from typing import Any

from warpzone.learners.agent import Agent
from warpzone.learners.learner import Learner
from warpzone.learners.networks import copy_weights
from warpzone.learners.settings import Progress, SelfPlaySettings
from warpzone.learners.state import entry, restored, state_of


class SelfPlay(Learner):
    """Snapshots are taken at even shares of the budget. One not yet due is a copy of the latest."""

    def __init__(self, learner: Learner, agent: Agent, settings: SelfPlaySettings) -> None:
        self._learner, self.runner, self.network = learner, learner.runner, learner.network
        self.past_selves = [copy.copy(agent) for _ in range(settings.snapshots)]
        for past in self.past_selves:
            past.network = copy.deepcopy(self.network).requires_grad_(False)
        self._latest = 0

    @property
    def is_pretraining(self) -> bool:
        return self._learner.is_pretraining

    def advance(self, progress: Progress) -> dict[str, float]:
        due = int(progress.share * len(self.past_selves))
        if due != self._latest:  # it is less when a finished run is given a larger budget
            self._latest = due
            for past in self.past_selves[due:]:
                copy_weights(self.network, past.network)
        return self._learner.advance(progress)

    def finish(self, progress: Progress) -> dict[str, float]:
        return self._learner.finish(progress)

    def state(self) -> dict[str, Any]:
        past = {"past_selves": state_of(self._networks), "latest_snapshot": self._latest}
        return self._learner.state() | past

    def restore(self, state: dict[str, Any]) -> None:
        self._learner.restore(state)
        restored(self._networks, entry(state, "past_selves"))
        self._latest = restored(0, entry(state, "latest_snapshot"))

    @property
    def _networks(self) -> tuple[Any, ...]:
        return tuple(past.network for past in self.past_selves)
