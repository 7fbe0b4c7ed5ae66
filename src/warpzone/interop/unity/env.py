"""A Unity game that has one agent, as a Gymnasium environment."""

import os
from typing import Any

import gymnasium as gym
import numpy as np

from warpzone.common.spaces import is_picture, leaf_values, leaves, mapped, take
from warpzone.envs.uneven import NEEDS_ACTION
from warpzone.errors import InputError
from warpzone.interop.unity.build import EDITOR, Build
from warpzone.interop.unity.launcher import Launcher
from warpzone.interop.unity.settings import UnitySettings
from warpzone.interop.unity.vector_env import UnityVectorEnv


class UnityEnv(gym.Env[Any, Any]):
    """`game` is a build's path, or "unity" for the Editor. Keywords are `UnitySettings`.

    It has no Gymnasium id, because with one a stranger's settings could name a program to start.
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": 10}  # noqa: RUF012

    def __init__(
        self,
        game: str | os.PathLike[str] | Launcher,
        render_mode: str | None = None,
        **settings: Any,
    ) -> None:
        launcher = game if isinstance(game, Launcher) else _launcher(os.fspath(game))
        self._own_launcher = None if launcher is game else launcher
        self._agents = UnityVectorEnv(launcher, UnitySettings.parse(settings | {"players": 1}))
        self._check_alone()
        self.observation_space = self._agents.single_observation_space
        self.action_space = self._agents.single_action_space
        self.render_mode = render_mode
        if render_mode and not any(map(is_picture, leaves(self.observation_space))):
            raise InputError("only an agent's camera can be drawn here, and this one has none")
        self._has_ended = self._must_act = False

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """An agent that has ended starts again by itself. Otherwise the whole scene is reset."""
        super().reset(seed=seed)
        if seed is not None or not self._has_ended or self._agents.review(progress=0):
            self._obs, self._info = self._agents.reset(seed=seed)
        while not self._info[NEEDS_ACTION].any():
            self._obs, *_, self._info = self._agents.step(None)
        self._check_alone()
        self._has_ended, self._must_act = False, True
        return self._shown(take(self._obs, 0)), self._own_info()

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if not self._must_act:
            raise gym.error.ResetNeeded("call reset() before step()")
        actions = mapped(lambda one: np.asarray(one)[None], action)
        while True:
            self._obs, rewards, terminated, truncated, self._info = self._agents.step(actions)
            self._check_alone()
            self._has_ended = bool(terminated[0] or truncated[0])
            if self._has_ended or self._info[NEEDS_ACTION][0]:
                break
        self._must_act = not self._has_ended
        obs = self._info["final_obs"][0] if self._has_ended else take(self._obs, 0)
        info = self._own_info()
        return self._shown(obs), rewards.item(), terminated.item(), truncated.item(), info

    def render(self) -> Any:
        """The latest frame of the agent's first camera."""
        if not self.render_mode:
            return None
        space = self.observation_space
        parts = zip(leaves(space), leaf_values(space, self._latest), strict=True)
        planes = next(values for leaf, values in parts if is_picture(leaf))
        return planes[[-3, -2, -1] if len(planes) % 3 == 0 else [-1] * 3].transpose(1, 2, 0)

    def close(self) -> None:
        self._agents.close()
        self._has_ended = self._must_act = False
        if self._own_launcher:
            self._own_launcher.close()

    def _shown(self, obs: Any) -> Any:
        self._latest = obs
        return obs

    def _own_info(self) -> dict[str, Any]:
        masks = self._info.get("action_mask")
        return {} if masks is None else {"action_mask": masks[0].copy()}

    def _check_alone(self) -> None:
        if self._agents.num_envs > 1:
            self.close()
            raise InputError(
                f"this needs a game with one agent, and {self._agents.behaviour.name!r} has more; "
                "train and eval take any number"
            )


def _launcher(source: str) -> Launcher:
    if source == EDITOR:
        return Launcher(None)
    if build := Build.named(source):
        return Launcher(build)
    raise InputError(f"there is no Unity build at {source}")
