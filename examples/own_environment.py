"""Your own environment, with a Dict observation and an action mask.

python examples/own_environment.py [STEPS]
warpzone train vector-ppo --env examples/own_environment.py:Maze
"""

import sys

import gymnasium as gym
import numpy as np
from gymnasium import spaces

import warpzone

MOVES = np.array([[0, 1], [0, -1], [1, 0], [-1, 0]])


class Maze(gym.Env):
    """Walk to the goal in time. Moves that would leave the board are masked."""

    def __init__(self, size=5):
        self.size = size
        square = spaces.Box(0, size - 1, (2,), np.int64)
        self.observation_space = spaces.Dict(me=square, goal=square)
        self.action_space = spaces.Discrete(len(MOVES))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        squares = self.np_random.choice(self.size**2, 2, replace=False)
        self.me, self.goal = np.column_stack(np.divmod(squares, self.size))
        self.moves_left = np.abs(self.me - self.goal).sum() + 1
        return self.look()

    def step(self, action):
        self.me, self.moves_left = self.me + MOVES[action], self.moves_left - 1
        obs, info = self.look()
        return obs, float(info["is_success"]), info["is_success"], self.moves_left == 0, info

    def look(self):
        after = self.me + MOVES
        allowed = ((after >= 0) & (after < self.size)).all(axis=1)
        info = {"action_mask": allowed, "is_success": bool((self.me == self.goal).all())}
        return {"me": self.me, "goal": self.goal}, info


if __name__ == "__main__":
    steps = int(sys.argv[1]) if sys.argv[1:] else 50_000
    run = warpzone.train("vector-ppo", env=lambda: Maze(size=4), steps=steps)
    result = warpzone.evaluate(run, env=lambda: Maze(size=4))
    print(f"success rate: {result['success_rate']}")
