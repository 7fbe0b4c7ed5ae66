"""What every contender shares: the sizes of the work, and taking turns.

A contender is a function `NAME(turns, *words)` in a script of this folder. It works for ever, and
calls `turns.end(amount)` after each stretch, which then waits until it may go on.
"""

import os
import sys
import time
from collections.abc import Callable

import gymnasium as gym
import numpy as np

SECONDS = 2.0
"""How long a turn of bare play lasts."""

NATURE_CONVOLUTIONS, NATURE_HIDDEN = [[32, 8, 4], [64, 4, 2], [64, 3, 1]], [512]
PIXEL_PPO = {"envs": 8, "rollout_steps": 128, "epochs": 4, "batch_size": 256}
PIXEL_DQN = {
    "steps_per_update": 4,
    "batch_size": 32,
    "replay_steps": 20_000,
    "target_steps": 10_000,
}
KART_PPO = {"envs": 160, "rollout_steps": 64, "epochs": 3, "batch_size": 512}
KART_HIDDEN = [128, 128]
DISCRIMINATOR_UPDATES = 4
DEMONSTRATIONS = 64


class Turns:
    def __init__(self) -> None:
        self._answers = os.fdopen(os.dup(1), "w")
        os.dup2(2, 1)  # whatever a library prints is no answer
        self._started = time.perf_counter()

    def end(self, amount: int) -> None:
        print(amount / (time.perf_counter() - self._started), file=self._answers, flush=True)
        if not sys.stdin.readline():
            sys.exit()
        self._started = time.perf_counter()

    def play(self, some_steps: Callable[[], int]) -> None:
        while True:
            steps = some_steps()
            while time.perf_counter() - self._started < SECONDS:
                steps += some_steps()
            self.end(steps)


def at_random(env: gym.Env, repeats: int = 1) -> Callable[[], int]:
    """For `Turns.play`: some steps of one environment, each of which repeats a random action."""
    rng = np.random.default_rng()
    env.reset()

    def some_steps() -> int:
        actions = rng.integers(env.action_space.n, size=32).tolist()
        for action in actions:
            for _ in range(repeats):
                _, _, terminated, truncated, _ = env.step(action)
                if terminated or truncated:
                    env.reset()
                    break
        return len(actions)

    return some_steps


def serve(functions: dict) -> None:
    functions[sys.argv[1]](Turns(), *sys.argv[2:])
