"""The environment that an episode was played in, and whether another means the same by its data."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from gymnasium import Space

from warpzone.common.spaces import checked_spaces, leaf_names
from warpzone.envs.registry import game_of


def setting_differences(env_id: str, have: Mapping[str, Any], want: Mapping[str, Any]) -> list[str]:
    game = game_of(env_id)
    wanted = game.meaning(want)
    texts = {
        name: (json.dumps(value), json.dumps(wanted[name]))
        for name, value in game.meaning(have).items()
    }
    return [
        f"{name}={ours}, not {theirs}"
        for name, (ours, theirs) in texts.items()
        if ours.lower() != theirs.lower()
    ]


@dataclass(frozen=True)
class Environment:
    id: str
    settings: Mapping[str, Any]
    observation_space: Space
    action_space: Space

    def __post_init__(self) -> None:
        checked_spaces(self.observation_space, self.action_space)

    def difference_from(self, wanted: "Environment") -> str | None:
        """Why this one's episodes cannot teach an agent in `wanted`, if they cannot."""
        if self.id != wanted.id:
            return f"the environment {self.id}, not {wanted.id}"
        if differences := setting_differences(self.id, self.settings, wanted.settings):
            return "; ".join(differences)
        for name, ours, theirs in (
            ("observations", self.observation_space, wanted.observation_space),
            ("actions", self.action_space, wanted.action_space),
        ):
            if ours != theirs:
                return " ".join(f"{name} in {ours}, not {theirs}".split())
        # Equal dictionaries may list their keys in another order, which masks would follow.
        if (order := leaf_names(self.action_space)) != leaf_names(wanted.action_space):
            return f"actions in the order {order}, not {leaf_names(wanted.action_space)}"
        return None
