"""The environments of the runs in `released`, and the observations that its outputs are for."""

import gymnasium as gym
import numpy as np
from gymnasium.spaces import Box, Discrete

SPACES = {
    "SampleBox-v0": (Box(0, 1, (3,)), Box(-20, 40, (2,), np.int64)),
    "SampleCodes-v0": (Box(0, 5, (3,)), Discrete(3)),
    "SamplePicture-v0": (Box(0, 255, (16, 16, 3), np.uint8), Discrete(3)),
}


class Noise(gym.Env):
    def __init__(self, name):
        self.observation_space, self.action_space = SPACES[name]

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return self._observation(), {}

    def step(self, action):
        return self._observation(), float(np.sum(action)), self.np_random.random() < 0.2, False, {}

    def _observation(self):
        space = self.observation_space
        return self.np_random.uniform(space.low, space.high).astype(space.dtype)


for name in SPACES:
    gym.register(name, Noise, kwargs={"name": name})


def observations(space):
    """Eight smooth patterns that owe nothing to a random generator."""
    waves = np.sin(np.arange(1, 9)[:, None] * 0.37 * np.arange(1, space.low.size + 1)) / 2 + 0.5
    low, high = (
        np.maximum(space.low, -1.0),
        np.minimum(space.high, 255 if space.low.ndim > 1 else 5),
    )
    return (low + waves.reshape(8, *space.shape) * (high - low)).astype(space.dtype)
