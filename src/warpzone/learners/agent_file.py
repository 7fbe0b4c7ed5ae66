"""What an agent's file holds. Reading one loads no torch."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from gymnasium import Space
from pydantic import Field

from warpzone.common.spaces import checked_spaces, space_from_tree, space_to_tree
from warpzone.common.storage import Archive, Stored, reading
from warpzone.envs.user_code import CodeNames
from warpzone.errors import InputError
from warpzone.learners.migration import upgraded_weights
from warpzone.learners.registry import LEARNERS, learner_name
from warpzone.learners.settings import LearnerSettings

AGENT = Archive("agent", version=2)


class _StoredAgent(Stored):
    env_id: str
    env_settings: dict[str, Any]
    observation_space: dict[str, Any]
    action_space: dict[str, Any]
    needs: dict[str, Any] = Field(default={})
    learner: str
    settings: dict[str, Any]
    weights: dict[str, np.ndarray]
    uses_masks: bool = False


class AgentFile(NamedTuple):
    env_id: str
    env_settings: dict[str, Any]
    spaces: tuple[Space, Space]
    """Of observations and of actions."""
    needs: CodeNames
    settings: LearnerSettings
    weights: dict[str, np.ndarray]
    uses_masks: bool = False

    def write(self, path: Path) -> None:
        contents = {
            "env_id": self.env_id,
            "env_settings": self.env_settings,
            "observation_space": space_to_tree(self.spaces[0]),
            "action_space": space_to_tree(self.spaces[1]),
            "needs": self.needs.model_dump(mode="json"),
            "learner": learner_name(self.settings),
            "settings": self.settings.model_dump(mode="json"),
            "weights": self.weights,
            "uses_masks": self.uses_masks,
        }
        AGENT.save(path, contents)

    @classmethod
    def read(cls, path: Path) -> "AgentFile":
        tree = AGENT.load(path)
        with reading(path):
            stored = _StoredAgent.parse(tree)
            if stored.learner not in LEARNERS:
                raise InputError(f"no learner is called {stored.learner!r}")
            spaces = map(space_from_tree, (stored.observation_space, stored.action_space))
            return cls(
                stored.env_id,
                stored.env_settings,
                checked_spaces(*spaces),
                CodeNames.parse(stored.needs),
                LEARNERS[stored.learner].settings.parse(stored.settings),
                upgraded_weights(stored.weights),
                stored.uses_masks,
            )
