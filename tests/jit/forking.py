"""A user's script that does some work, and then the same in forked processes."""

import multiprocessing
import sys

import gymnasium as gym
import numpy as np

import warpzone


def step(env_id, count):
    env = gym.make_vec(env_id, count)
    env.reset(seed=0)
    env.action_space.seed(0)
    return sum(float(env.step(env.action_space.sample())[0].sum()) for _ in range(5))


def step_both():
    return step("warpzone/Kart-v0", 256), step("warpzone/Mario-v0", 2)


def evaluate():
    import torch

    large_enough_to_share = torch.ones(1 << 20).exp().max().item()
    agent = warpzone.load("mario")
    obs, _ = agent.make_env(num_envs=64).reset(seed=0)
    actions = np.asarray(agent.predict(obs, deterministic=True)[0]).tolist()
    result = warpzone.evaluate("kart", tracks=["meadow"], episodes=2)
    return large_enough_to_share, actions, result


def forked(*jobs):
    with multiprocessing.get_context("fork").Pool(1) as pool:
        return [pool.apply_async(job).get(timeout=600) for job in jobs]


if __name__ == "__main__":
    stepped = step_both()
    assert "torch" not in sys.modules
    early = forked(step_both, evaluate)
    assert early == [stepped, evaluate()] == forked(step_both, evaluate)
