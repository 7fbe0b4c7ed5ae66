"""An environment that shows a bit and pays 1 for answering with it, in whatever odd way is asked.

An episode has ten steps, so 10 is right and 5 is chance.
"""

import gymnasium as gym
import numpy as np
from gymnasium import spaces


def pair(bit):
    return np.array([bit, 1 - bit], np.float32)


class Guess(gym.Env):
    def __init__(self, sees=None, show=pair, acts=None, read=int, pay=float, tell=None, length=10):
        self.observation_space = sees or spaces.Box(0, 1, (2,))
        self.action_space = acts or spaces.Discrete(2)
        self.show, self.read, self.pay, self.length = show, read, pay, length
        self.tell = tell or (lambda bit: {})

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.steps = 0
        return self.look()

    def step(self, action):
        reward = self.pay(float(self.read(action) == self.bit))
        self.steps += 1
        obs, info = self.look()
        return obs, reward, False, self.steps == self.length, info

    def look(self):
        self.bit = int(self.np_random.integers(2))
        return self.show(self.bit), self.tell(self.bit)
