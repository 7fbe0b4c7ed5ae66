"""Finding an agent by run folder, file or name."""

import os
from typing import Any, Protocol

import gymnasium as gym
import numpy as np
from gymnasium.vector import VectorEnv

from warpzone.common.paths import user_path
from warpzone.envs.games import KART, game_of, playing_settings
from warpzone.envs.registry import shipped_files
from warpzone.errors import InputError
from warpzone.runs.folder import Run

SCRIPTED = "kart-scripted"


class Player(Protocol):
    source: str
    env_id: str
    env_settings: dict[str, Any]

    def seed(self, seed: int) -> None: ...

    def make_env(self, num_envs: int = 1, **overrides: Any) -> VectorEnv[Any, Any, Any]: ...

    def predict(
        self,
        obs: np.ndarray,
        state: Any = None,
        episode_start: np.ndarray | None = None,
        deterministic: bool = False,
    ) -> tuple[np.ndarray, Any]: ...


class ScriptedPlayer:
    source, env_id = f"the scripted driver {SCRIPTED}", KART

    def __init__(self) -> None:
        from warpzone.kart.scripted import ScriptedDriver

        self.env_settings: dict[str, Any] = {}
        self.predict = ScriptedDriver().predict

    def seed(self, seed: int) -> None:
        """It makes no mistakes, so it draws no random numbers."""

    def make_env(self, num_envs: int = 1, **overrides: Any) -> VectorEnv[Any, Any, Any]:
        return gym.make_vec(KART, num_envs, **overrides)


def load_agent(name: str | os.PathLike[str]) -> Player:
    """A run folder or an agent file comes before a shipped agent of the same name."""
    path = user_path(name)
    shipped = shipped_files("agents")
    if Run(path).agent_file.is_file():
        file, source = Run(path).agent_file, f"the run {path}"
    elif path.is_file():
        file, source = path, f"the file {path}"
    elif Run(path).config_file.is_file():
        raise InputError(f"the run {path} has not saved an agent yet")
    elif name in shipped:
        file, source = shipped[str(name)], f"the shipped agent {name}"
    elif name == SCRIPTED:
        return ScriptedPlayer()
    else:
        known = ", ".join([*shipped, SCRIPTED])
        raise InputError(f"{path} is not a run folder, an agent file or a shipped agent ({known})")

    from warpzone.learners.agent import Agent

    agent = Agent.load(file)
    agent.source = source
    if settings := game_of(agent.env_id).settings:
        try:
            whole = settings.parse(agent.env_settings).model_dump(mode="json")
        except InputError as error:
            raise InputError(f"the agent {file} is damaged: {error}") from None
        agent.env_settings = playing_settings(agent.env_id, whole)
    return agent
