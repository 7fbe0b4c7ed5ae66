"""A native vector environment, as Stable-Baselines3 wants one."""

from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv

from warpzone.common.extras import needs_extra
from warpzone.errors import InputError

with needs_extra("sb3"):
    from stable_baselines3.common.vec_env import VecEnv


class SB3VecEnv(VecEnv):
    """A step's `info` is filled only where an episode ends, unless `every_info` is set."""

    def __init__(self, env: VectorEnv[Any, Any, Any], every_info: bool = False) -> None:
        if env.metadata.get("autoreset_mode") != AutoresetMode.SAME_STEP:
            raise InputError(
                "SB3VecEnv needs a vector environment that resets in the same step, "
                "as those of gym.make_vec('warpzone/...') and agent.make_env() do"
            )
        self.env, self._every_info = env, every_info
        super().__init__(env.num_envs, env.single_observation_space, env.single_action_space)

    def reset(self) -> np.ndarray:
        if any(options != self._options[0] for options in self._options):
            raise InputError("all copies of a vector environment must get the same reset options")
        obs, info = self.env.reset(seed=self._seeds[0], options=self._options[0] or None)
        self._reset_seeds()
        self._reset_options()
        self.reset_infos = _split(info, np.arange(self.num_envs))
        return obs

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, list[dict[str, Any]]]:
        obs, rewards, terminated, truncated, info = self.env.step(self._actions)
        everyone, dones = np.arange(self.num_envs), terminated | truncated
        infos = _split(info, everyone) if self._every_info else [{} for _ in range(self.num_envs)]
        ended = everyone[dones]
        for index, last in zip(ended, _split(info.get("final_info", {}), ended), strict=True):
            infos[index] = last | {
                "terminal_observation": info["final_obs"][index],
                "TimeLimit.truncated": bool(truncated[index] and not terminated[index]),
            }
        return obs, rewards.astype(np.float32), dones, infos

    def get_images(self) -> Any:
        return self.env.render()

    def close(self) -> None:
        self.env.close()

    # There are no separate environments: the vector environment answers for each copy.

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(self.env.unwrapped, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        self._refuse_some(indices)
        setattr(self.env.unwrapped, attr_name, value)

    def env_method(
        self, method_name: str, *arguments: Any, indices: Any = None, **keywords: Any
    ) -> list[Any]:
        self._refuse_some(indices)
        return [getattr(self.env.unwrapped, method_name)(*arguments, **keywords)] * self.num_envs

    def env_is_wrapped(self, wrapper_class: Any, indices: Any = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def _refuse_some(self, indices: Any) -> None:
        if set(self._get_indices(indices)) != set(range(self.num_envs)):
            raise InputError("the copies of a vector environment cannot be changed one by one")


def _split(info: dict[str, Any], which: np.ndarray) -> list[dict[str, Any]]:
    """One dictionary for each of some copies, from a dictionary of arrays."""
    columns = {
        name: values[which].tolist()
        for name, values in info.items()
        if isinstance(values, np.ndarray) and not name.startswith(("_", "final_"))
    }
    return [{name: column[row] for name, column in columns.items()} for row in range(len(which))]
