"""The learners, by the name of their section in a configuration. Importing this loads no torch."""

import importlib
from typing import Any, NamedTuple

from warpzone.learners.settings import DQNSettings, LearnerSettings, PPOSettings


class LearnerKind(NamedTuple):
    settings: type[LearnerSettings]
    module: str
    network_name: str
    learner_name: str

    @property
    def network(self) -> Any:
        """A class of `networks.Network`, made from both spaces, the settings and an encoder."""
        return getattr(importlib.import_module(self.module), self.network_name)

    @property
    def learner(self) -> Any:
        """A class of `learner.Learner`, made from a runner, a network, the settings, a generator
        and, if it imitates, `Examples` and a `MakeEncoder` for networks of its own."""
        return getattr(importlib.import_module(self.module), self.learner_name)


LEARNERS = {
    "dqn": LearnerKind(DQNSettings, "warpzone.learners.dqn", "QNetwork", "DQN"),
    "ppo": LearnerKind(PPOSettings, "warpzone.learners.ppo", "ActorCritic", "PPO"),
}


def learner_name(settings: LearnerSettings) -> str:
    return next(name for name, kind in LEARNERS.items() if type(settings) is kind.settings)


def kind_of(settings: LearnerSettings) -> LearnerKind:
    return LEARNERS[learner_name(settings)]
