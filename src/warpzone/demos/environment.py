"""The environment that an episode was played in, and whether another means the same by its data."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from gymnasium import Space

from warpzone.common.spaces import checked_spaces

UNITY = "unity/"
"""Begins the id of a Unity behaviour, such as `unity/3DBall`, which Gymnasium cannot make.

Its one setting, `observation_shapes`, lists the shape of each sensor. Vector sensors are joined in
that order into one flat observation. A lone camera is uint8 [channels, height, width].
"""

MEANINGFUL_DEFAULTS: dict[str, dict[str, Any]] = {
    "warpzone/Mario-v0": {
        "actions": "simple",
        "observation": "grey",
        "size": 84,
        "frame_stack": 4,
        "show_actions": False,
        "frame_skip": 4,
    },
    "warpzone/Kart-v0": {"observation": "default", "drift": True, "items": True},
}
"""The settings that change what observations or actions mean, which equal spaces can hide."""


def meaningful_settings(env_id: str, settings: Mapping[str, Any]) -> dict[str, Any]:
    if env_id.startswith(UNITY):
        return {"observation_shapes": settings.get("observation_shapes")}
    defaults = MEANINGFUL_DEFAULTS.get(env_id, {})
    return {name: settings.get(name, default) for name, default in defaults.items()}


def setting_differences(env_id: str, have: Mapping[str, Any], want: Mapping[str, Any]) -> list[str]:
    wanted = meaningful_settings(env_id, want)
    texts = {
        name: (json.dumps(value), json.dumps(wanted[name]))
        for name, value in meaningful_settings(env_id, have).items()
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
        return None
