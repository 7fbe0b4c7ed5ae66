"""Whatever chooses actions: a trained agent, a game's scripted player, or a user's own policy."""

from typing import Any, Protocol

import numpy as np
from gymnasium.vector import VectorEnv

from warpzone.envs.game import Game
from warpzone.envs.making import make_vector_env
from warpzone.envs.registry import game_of
from warpzone.envs.user_code import NO_CODE, CodeNames, UserCode
from warpzone.errors import InputError


class Policy(Protocol):
    """Anything with the `predict` of Stable-Baselines3."""

    def predict(self, observation: Any, /, *others: Any, **keywords: Any) -> tuple[Any, Any]: ...


class Player:
    """A policy, and the environment that it plays."""

    action_space: Any = None
    """If known."""

    def __init__(self, env_id: str, env_settings: dict[str, Any], source: str = "") -> None:
        self.env_id, self.env_settings, self.source = env_id, env_settings, source
        self.needs = CodeNames()
        """The user's code without which it cannot play."""
        self.code: UserCode = NO_CODE
        """The user's code that it has been given."""

    @property
    def game(self) -> Game:
        return self.code.game or game_of(self.env_id)

    @property
    def is_deterministic(self) -> bool:
        """Whether `predict` takes the best action even when it is not asked to."""
        return False

    def seed(self, seed: int) -> None:
        """Decide the random choices of `predict`."""

    def make_env(self, num_envs: int = 1, **overrides: Any) -> VectorEnv[Any, Any, Any]:
        """A vector environment as it was trained on, with `overrides` over those settings."""
        env = make_vector_env(self.env_id, num_envs, self.env_settings | overrides)
        if not overrides and self.action_space and env.single_action_space != self.action_space:
            raise InputError(
                f"{self.source} has the actions {self.action_space}, "
                f"but {self.env_id} takes {env.single_action_space}"
            )
        return env

    def predict(
        self,
        obs: Any,
        state: Any = None,
        episode_start: np.ndarray | None = None,
        deterministic: bool = False,
        action_masks: np.ndarray | None = None,
    ) -> tuple[Any, Any]:
        """Actions for one observation or a batch, and the next `state`."""
        raise NotImplementedError
