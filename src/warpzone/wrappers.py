"""What Gymnasium's vector wrappers need of our vector environments."""

from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorWrapper

from warpzone.envs.batched import GameVectorEnv
from warpzone.errors import InputError


class NextStepReset(VectorWrapper):
    """Resets on the step after an episode's end, which Gymnasium's observation wrappers insist on.

    That step ignores the copy's action, and gives it no reward.
    """

    def __init__(self, env: GameVectorEnv) -> None:
        if not isinstance(env, GameVectorEnv):
            raise InputError("NextStepReset must be the first wrapper round a warpzone game")
        super().__init__(env)
        self._simulation = env.simulation
        self._waiting = np.empty(0, int)
        self._first_obs = np.empty(0)
        self.metadata = env.metadata | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def reset(self, **keywords: Any) -> tuple[np.ndarray, dict[str, Any]]:
        self._waiting = np.empty(0, int)
        return self.env.reset(**keywords)

    def step(self, actions: np.ndarray) -> tuple[Any, ...]:
        # The game has already begun the waiting copies' episodes, so their step is undone.
        waiting, states = self._waiting, self._simulation.states
        begun = states[waiting]
        obs, rewards, terminated, truncated, info = self.env.step(actions)
        if len(waiting):
            states[waiting], obs[waiting] = begun, self._first_obs
            rewards[waiting], terminated[waiting], truncated[waiting] = 0, False, False
            info |= self._simulation.info()

        self._waiting = ended = np.flatnonzero(terminated | truncated)
        self._first_obs = obs[ended]
        if len(ended):
            obs[ended] = list(info["final_obs"][ended])
            for name, values in info["final_info"].items():
                info[name][ended] = values[ended]
        info = {name: values for name, values in info.items() if "final_" not in name}
        return obs, rewards, terminated, truncated, info
