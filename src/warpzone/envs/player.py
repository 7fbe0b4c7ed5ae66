"""Whatever chooses actions: a trained agent, a game's scripted player, or a user's own policy."""

import inspect
from typing import Any, Literal, Protocol, Self

import gymnasium as gym
import numpy as np
from gymnasium.vector import VectorEnv

from warpzone.common.spaces import leaf_names, leaves
from warpzone.envs.game import Game, Values
from warpzone.envs.making import make_env, make_vector_env
from warpzone.envs.registry import game_of
from warpzone.envs.user_code import NO_CODE, CodeNames, UserCode
from warpzone.errors import InputError


class Policy(Protocol):
    """Anything with the `predict` of Stable-Baselines3."""

    def predict(self, observation: Any, /, *others: Any, **keywords: Any) -> tuple[Any, Any]: ...


class Player:
    """A policy, and the environment that it plays."""

    kind: Literal["agent", "scripted", "random"] = "agent"
    """What its demonstrations are called."""
    observation_space: Any = None
    action_space: Any = None
    """Each is None if it is not known."""
    takes_any_rows = True
    """Whether, having no `state`, it can be shown only the environments that need an action."""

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

    def sampling(self) -> Self:
        """One like it that draws its actions at random, as it did in training."""
        if self.is_deterministic:
            raise InputError(f"{self.source} has no policy to sample from")
        return self

    def seed(self, seed: int) -> None:
        """Decide the random choices of `predict`."""

    def make_env(self, num_envs: int = 1, **overrides: Any) -> VectorEnv[Any, Any, Any]:
        """A vector environment as it was trained on, with `overrides` over those settings."""
        self.code.require(self.needs, self.source, "env", "wrappers")
        settings = self.env_settings | overrides
        env = make_vector_env(self.env_id, num_envs, settings, self.code, is_training=False)
        if not overrides:
            self.check_fits(env)
        return env

    def make_single_env(self, overrides: Values, render: bool = False) -> gym.Env:
        self.code.require(self.needs, self.source, "env", "wrappers")
        return make_env(self.env_id, {**self.env_settings, **overrides}, self.code, render=render)

    def check_fits(self, env: VectorEnv[Any, Any, Any]) -> None:
        for what, own, given in (
            ("observations", self.observation_space, env.single_observation_space),
            ("actions", self.action_space, env.single_action_space),
        ):
            if own is not None and _outline(own, what) != _outline(given, what):
                raise InputError(
                    f"{self.source} has the {what} {own}, but {self.env_id} has {given}"
                )

    def view(self, env: VectorEnv[Any, Any, Any], obs: Any) -> Any:
        """What it is shown, where `env` has given `obs`."""
        return obs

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


class OwnPolicy(Player):
    """A user's policy, such as a model of Stable-Baselines3."""

    takes_any_rows = False

    def __init__(self, policy: Policy) -> None:
        super().__init__("", {}, f"the policy {type(policy).__name__}")
        self._policy = policy
        self._keywords = inspect.signature(policy.predict).parameters

    def predict(
        self,
        obs: Any,
        state: Any = None,
        episode_start: np.ndarray | None = None,
        deterministic: bool = False,
        action_masks: np.ndarray | None = None,
    ) -> tuple[Any, Any]:
        given = {"state": state, "episode_start": episode_start, "deterministic": deterministic}
        if not any(one.kind == one.VAR_KEYWORD for one in self._keywords.values()):
            given = {name: value for name, value in given.items() if name in self._keywords}
        if action_masks is not None and "action_masks" in self._keywords:
            given["action_masks"] = action_masks
        result = self._policy.predict(obs, **given)
        if not (isinstance(result, tuple) and len(result) == 2):
            raise InputError(f"{self.source} must return (actions, state) from predict")
        return result


def _outline(space: gym.Space, what: str) -> object:
    """An observation's bounds change nothing for a policy."""
    if what == "actions":
        return space
    return leaf_names(space), [(type(leaf), leaf.shape) for leaf in leaves(space)]
