"""Tiny environments with known answers, and a way to train on them."""

import gymnasium as gym
import numpy as np
from gymnasium.spaces import Box, Discrete, MultiDiscrete

from warpzone.envs.user_code import UserCode
from warpzone.learners.agent import Agent
from warpzone.learners.cloning import Examples
from warpzone.learners.registry import kind_of
from warpzone.learners.runner import EnvRunner
from warpzone.learners.settings import DQNSettings, PPOSettings, Progress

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


def learner_for(make_env, settings, pairs=None, seed=0, encoder=None):
    """A learner, and an agent that shares its network."""
    rng = np.random.default_rng(seed)
    same_step = gym.vector.AutoresetMode.SAME_STEP
    runner = EnvRunner(gym.vector.SyncVectorEnv([make_env] * 16, autoreset_mode=same_step), seed)
    agent = Agent("toy", {}, runner.spaces, settings, rng, code=UserCode(encoder=encoder))
    agent.seed(seed)
    examples = [Examples.for_network(agent.network, *pairs)] if pairs else []
    return kind_of(settings).learner(runner, agent.network, settings, rng, *examples), agent


def train(learner, steps):
    """The metrics of each advance."""
    history = []
    while learner.steps < steps or learner.is_pretraining:
        progress = Progress(learner.steps, learner.steps / steps if steps else 1, steps)
        history.append(learner.advance(progress))
    if steps:
        history[-1] |= learner.finish(progress)
    return history


def trained(make_env, settings, steps, pairs=None, seed=0, encoder=None):
    learner, agent = learner_for(make_env, settings, pairs, seed, encoder)
    return agent, train(learner, steps)


SMALL = {"network": {"hidden": [32], "convolutions": [[8, 4, 4]]}, "optimiser": {"rate": 0.01}}


def dqn(**changes):
    quick = {"batch_size": 64, "warm_up_steps": 64, "steps_per_update": 8, "target_steps": 128}
    return DQNSettings.parse(SMALL | quick | {"replay_steps": 2000, "epsilon": 0.5} | changes)


def ppo(**changes):
    return PPOSettings.parse(SMALL | {"rollout_steps": 16, "batch_size": 128} | changes)


def best(agent, obs, **keywords):
    return agent.predict(obs, deterministic=True, **keywords)[0]
