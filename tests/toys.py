"""Tiny environments with known answers, and a way to train on them."""

import gymnasium as gym
import numpy as np
from gymnasium.spaces import Box, Discrete, MultiDiscrete

from warpzone.learners.agent import Agent
from warpzone.learners.cloning import Examples
from warpzone.learners.dqn import DQN
from warpzone.learners.ppo import PPO
from warpzone.learners.runner import EnvRunner
from warpzone.learners.settings import DQNSettings, Progress

CUES = np.eye(3, dtype=np.float32)


class Echo(gym.Env):
    """One step, which pays for repeating the cue."""

    observation_space = Box(0, 1, (3,))

    def __init__(self, actions="discrete"):
        self.action_space = {
            "discrete": Discrete(3, start=-1),
            "multi": MultiDiscrete([3, 2]),
            "box": Box(-1, 1, (1,)),
        }[actions]
        self.answers = {
            "discrete": np.array([-1, 0, 1]),
            "multi": np.array([[0, 1], [1, 0], [2, 1]]),
            "box": np.array([[-0.5], [0.0], [0.5]]),
        }[actions]

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.cue = self.np_random.integers(3)
        return self.show(self.cue), {}

    def show(self, cue):
        return CUES[cue]

    def step(self, action):
        miss = np.abs(action - self.answers[self.cue]).sum()
        return self.show(self.cue), 1.0 - miss, True, False, {}


class EchoPicture(Echo):
    observation_space = Box(0, 255, (16, 16, 3), np.uint8)

    def show(self, cue):
        picture = np.zeros((16, 16, 3), np.uint8)
        picture[cue * 5 : cue * 5 + 4] = 200
        return picture


class Clock(gym.Env):
    """Pays 1 a step and never terminates, so its value is 1 / (1 - gamma) despite its time limit.

    Each episode's first observation differs from its last, as the wrong one is a likely fault.
    """

    observation_space = Box(0, 1, (3,))
    action_space = Discrete(2)

    def __init__(self, ending="truncated"):
        self.terminates = ending == "terminated"

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.time = 0
        return CUES[0], {}

    def step(self, action):
        self.time += 1
        over = self.time == 3
        return CUES[1], 1.0, over and self.terminates, over and not self.terminates, {}


class Corridor(gym.Env):
    """Action 1 moves on and action 0 stalls. Only the far end pays."""

    LENGTH = 6
    observation_space = Box(0, 1, (LENGTH + 1,))
    action_space = Discrete(2)
    PLACES = np.eye(LENGTH + 1, dtype=np.float32)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.place = self.time = 0
        return self.PLACES[0], {}

    def step(self, action):
        self.place += int(action)
        self.time += 1
        done = self.place == self.LENGTH
        return self.PLACES[self.place], float(done), done, self.time == 40 and not done, {}


def trained(make_env, settings, steps, pairs=None, seed=0):
    """The agent, and the metrics of each advance."""
    rng = np.random.default_rng(seed)
    same_step = gym.vector.AutoresetMode.SAME_STEP
    arena = EnvRunner(gym.vector.SyncVectorEnv([make_env] * 16, autoreset_mode=same_step), seed)
    agent = Agent("toy", {}, arena.spaces, settings, rng)
    agent.seed(seed)
    if isinstance(settings, DQNSettings):
        learner = DQN(arena, agent.network, settings, rng)
    else:
        examples = pairs and Examples.for_network(agent.network, *pairs)
        learner = PPO(arena, agent.network, settings, rng, examples)
    history = []
    while arena.steps < steps or getattr(learner, "is_pretraining", False):
        history.append(learner.advance(Progress(arena.steps, arena.steps / max(steps, 1))))
    return agent, history
