"""A user's wrappers round each environment, and their reward over a whole batch."""

import copy
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import VectorEnv, VectorWrapper

from warpzone.envs.conforming import MASK
from warpzone.envs.user_code import Reward, UserCode, name_of
from warpzone.errors import InputError


class _Tap(gym.Wrapper):
    """Beneath a user's wrappers, notes what really reaches the game and comes out of it."""

    def forget(self) -> None:
        self.actions: list[Any] = []
        self.reward = 0.0

    def reset(self, **kwargs: Any) -> Any:
        obs, self.info = self.env.reset(**kwargs)
        self.obs = copy.deepcopy(obs)
        return obs, dict(self.info)

    def step(self, action: Any) -> Any:
        obs, reward, terminated, truncated, self.info = self.env.step(action)
        self.actions.append(action)
        self.obs, self.reward = copy.deepcopy(obs), self.reward + float(reward)
        return obs, reward, terminated, truncated, dict(self.info)


class Wrapped(gym.Wrapper):
    """A game inside a user's wrappers.

    It notes in `code` once they change what an agent sees or does, since only then does that agent
    need them to play. Outside training, rewards and `info` are the game's own.
    """

    def __init__(self, game: gym.Env, code: UserCode, is_training: bool) -> None:
        self.tap, self._changed, self._is_training = _Tap(game), code.changed, is_training
        self.tap.forget()
        env: gym.Env = self.tap
        for wrapper in code.all_wrappers:
            if not isinstance(env := wrapper(env), gym.Env):
                raise InputError(f"the wrapper {name_of(wrapper)} did not return an environment")
        super().__init__(env)
        if env.observation_space != game.observation_space:
            self._changed.add("observations")
        if env.action_space != game.action_space:
            self._changed.add("actions")

    def reset(self, **keywords: Any) -> Any:
        self.tap.forget()
        obs, info = self.env.reset(**keywords)
        return obs, self._compared([], obs, info)

    def step(self, action: Any) -> Any:
        self.tap.forget()
        obs, reward, terminated, truncated, info = self.env.step(copy.copy(action))
        reward = reward if self._is_training else self.tap.reward
        return obs, reward, terminated, truncated, self._compared([action], obs, info)

    def _compared(self, actions: list[Any], obs: Any, info: dict[str, Any]) -> dict[str, Any]:
        own = self.tap.info
        if not _same([actions, info.get(MASK)], [self.tap.actions, own.get(MASK)]):
            self._changed.add("actions")
        if "observations" not in self._changed and not _same(obs, self.tap.obs):
            self._changed.add("observations")
        return info | {key: value for key, value in own.items() if key != MASK}


def _same(one: Any, other: Any) -> bool:
    return data_equivalence(one, other, exact=True)


class Rewarded(VectorWrapper):
    """`reward` gets the `info` of the step itself, also where a new episode has since begun."""

    def __init__(self, env: VectorEnv[Any, Any, Any], reward: Reward) -> None:
        super().__init__(env)
        self._reward = reward

    @property
    def states(self) -> np.ndarray | None:
        return getattr(self.env, "states", None)

    def step(self, actions: Any) -> Any:
        obs, rewards, terminated, truncated, info = self.env.step(actions)
        own = np.asarray(self._reward(rewards, _before_resets(info, terminated | truncated)))
        name = f"the reward {name_of(self._reward)}"
        if own.shape != rewards.shape or own.dtype.kind not in "biuf":
            raise InputError(
                f"{name} must return a number for each environment, of shape {rewards.shape}, "
                f"not {own.dtype} of shape {own.shape}"
            )
        if not np.isfinite(own).all():
            raise InputError(f"{name} returned a number that is not finite")
        return obs, own.astype(rewards.dtype, copy=False), terminated, truncated, info


def _before_resets(info: dict[str, Any], ended: np.ndarray) -> dict[str, Any]:
    final = info.get("final_info", {})
    merged = {key: values for key, values in info.items() if "final_" not in key}
    for key, last in final.items():
        if isinstance(last, dict):
            merged[key] = _before_resets({**merged.get(key, {}), "final_info": last}, ended)
        elif key in merged:
            merged[key] = np.where(ended.reshape(-1, *[1] * (last.ndim - 1)), last, merged[key])
        else:
            merged[key] = last
    return merged
