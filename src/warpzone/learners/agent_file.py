"""What an agent's file holds. Reading one loads no torch."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from gymnasium import Space

from warpzone.common.spaces import checked_spaces, space_from_tree, space_to_tree
from warpzone.common.storage import Archive
from warpzone.envs.user_code import CodeNames
from warpzone.errors import UNREADABLE, InputError
from warpzone.learners.registry import LEARNERS, learner_name
from warpzone.learners.settings import LearnerSettings

AGENT = Archive("agent", version=2)


class AgentFile(NamedTuple):
    env_id: str
    env_settings: dict[str, Any]
    spaces: tuple[Space, Space]
    """Of observations and of actions."""
    needs: CodeNames
    settings: LearnerSettings
    weights: dict[str, np.ndarray]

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
        }
        AGENT.save(path, contents)

    @classmethod
    def read(cls, path: Path) -> "AgentFile":
        stored = AGENT.load(path)
        try:
            spaces = (space_from_tree(stored[f"{of}_space"]) for of in ("observation", "action"))
            return cls(
                str(stored["env_id"]),
                dict(stored["env_settings"]),
                checked_spaces(*spaces),
                CodeNames.parse(stored.get("needs", {})),
                LEARNERS[stored["learner"]].settings.parse(stored["settings"]),
                dict(stored["weights"]),
            )
        except UNREADABLE as error:
            raise InputError(f"the agent {path} is damaged: {error!r:.200}") from None
