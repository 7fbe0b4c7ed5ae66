"""A user's third game, with measures of its own and no code for the report."""

import gymnasium as gym
import numpy as np

from warpzone.envs.game import Game, Measure


class Walk(gym.Env):
    observation_space, action_space = gym.spaces.Box(0, 3, (1,)), gym.spaces.Discrete(2)
    metadata = {"render_modes": ["rgb_array"], "render_fps": 10}  # noqa: RUF012
    render_mode = "rgb_array"

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.steps = 0
        return np.zeros(1, np.float32), {}

    def step(self, action):
        self.steps += 1
        info = {"exited": action == 1, "steps": self.steps}
        return np.full(1, self.steps, np.float32), float(action), self.steps == 3, False, info

    def render(self):
        return np.full((16, 16, 3), 80 * self.steps, np.uint8)


class Corridor(Game):
    title = "Corridor"
    measures = (
        Measure("exit_rate", "Exits", of="exited", style=".0%"),
        Measure("steps_taken", "Steps taken", of="steps", higher_is_better=False),
    )

    def make(self, settings, render=False):
        return Walk()
