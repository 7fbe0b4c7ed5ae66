"""A game of your own, with its own measures and scene.

warpzone train vector-ppo --env examples/third_game.py:Catch --out runs/catch
warpzone eval runs/catch --env examples/third_game.py:Catch
warpzone watch runs/catch --env examples/third_game.py:Catch --video catch.gif
"""

import functools

import gymnasium as gym
import numpy as np

import warpzone

SIDE, PIXELS = 7, 32


class CatchEnv(gym.Env):
    """A ball falls, and a paddle moves left or right beneath it."""

    observation_space = gym.spaces.Box(0, SIDE - 1, (3,), np.float32)
    action_space = gym.spaces.Discrete(3, start=-1)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.ball, self.fallen, self.paddle = self.np_random.integers(SIDE), 0, SIDE // 2
        return [self.ball, self.fallen, self.paddle], {}

    def step(self, action):
        self.paddle, self.fallen = np.clip(self.paddle + action, 0, SIDE - 1), self.fallen + 1
        has_landed, miss = self.fallen == SIDE - 1, abs(self.ball - self.paddle)
        info = {"caught": miss == 0, "miss": miss}
        return (
            [self.ball, self.fallen, self.paddle],
            has_landed and not miss,
            has_landed,
            False,
            info,
        )


class CatchScene(warpzone.Scene):
    """Four pictures for each step, so that the ball falls smoothly."""

    def still(self, moment=1.0):
        game, picture = self.unwrapped, np.zeros((SIDE * PIXELS, SIDE * PIXELS, 3), np.uint8)
        top, left = round(max(0, game.fallen - 1 + moment) * PIXELS), game.ball * PIXELS
        picture[top : top + PIXELS, left : left + PIXELS] = 250, 180, 40
        picture[-8:, game.paddle * PIXELS : (game.paddle + 1) * PIXELS] = 255
        return picture

    def step_pictures(self):
        return (functools.partial(self.still, frame / 4) for frame in range(1, 5))

    def describe_ending(self, info, truncated):
        return "caught it" if info["caught"] else f"missed by {info['miss']}"


class Catch(warpzone.Game):
    title = "Catch"
    measures = (
        warpzone.Measure("catch_rate", "Catches", of="caught", style=".1%"),
        warpzone.Measure("miss", "Miss, in squares", of="miss", higher_is_better=False),
    )

    def make(self, settings, render=False):
        return CatchEnv(**settings)

    def scene(self, env, rival=None):
        return CatchScene(env)
