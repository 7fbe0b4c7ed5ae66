"""The learners, by the name of their section in a configuration. Importing this loads no torch."""

from typing import NamedTuple

from warpzone.learners.settings import DQNSettings, LearnerSettings, PPOSettings


class LearnerKind(NamedTuple):
    settings: type[LearnerSettings]


LEARNERS = {"dqn": LearnerKind(DQNSettings), "ppo": LearnerKind(PPOSettings)}


def learner_name(settings: LearnerSettings) -> str:
    return next(name for name, kind in LEARNERS.items() if type(settings) is kind.settings)
