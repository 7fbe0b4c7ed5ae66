"""Stable-Baselines3 trains on our games, and evaluates our agents."""

import gymnasium as gym
import numpy as np
import pytest
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import DummyVecEnv, VecMonitor

import warpzone
from tests.command import needs_rom
from tests.recordings import KART, MARIO
from warpzone.errors import InputError
from warpzone.sb3 import SB3VecEnv

SHORT = {KART: {"track": "meadow", "race_seconds": 2}, MARIO: {"patience": 5, "sticky": 0.25}}
GAMES = [KART, pytest.param(MARIO, marks=needs_rom)]


@pytest.mark.parametrize("env_id", GAMES)
def test_the_adapter_equals_sb3s_own_loop_over_single_environments(env_id):
    check_env(gym.make(env_id, **SHORT[env_id]))
    vector = gym.make_vec(env_id, 3, **SHORT[env_id])
    ours = SB3VecEnv(vector, every_info=True)
    theirs = DummyVecEnv([lambda: gym.make(env_id, **SHORT[env_id])] * 3)
    for seeded in (ours, theirs, vector.action_space):
        seeded.seed(5)
    np.testing.assert_array_equal(ours.reset(), theirs.reset())
    assert ours.reset_infos == theirs.reset_infos
    time_outs = 0
    for _ in range(80):
        actions = vector.action_space.sample()
        result, expected = ours.step(actions), theirs.step(actions)
        for info, done in zip(expected[3], expected[2], strict=True):
            time_outs += info["TimeLimit.truncated"]
            if not done:
                del info["TimeLimit.truncated"]
        np.testing.assert_equal(result, expected)
    assert time_outs


@pytest.mark.parametrize(
    ("env_id", "policy"), [(KART, "MlpPolicy"), pytest.param(MARIO, "CnnPolicy", marks=needs_rom)]
)
def test_sb3s_ppo_trains(env_id, policy):
    env = VecMonitor(SB3VecEnv(gym.make_vec(env_id, 4, **SHORT[env_id])))
    model = PPO(policy, env, n_steps=32, batch_size=64, n_epochs=1, seed=0)
    before = model.policy.action_net.weight.clone()
    model.learn(256)
    after = model.policy.action_net.weight
    assert torch.isfinite(after).all() and not torch.equal(before, after)
    assert model.num_timesteps == 256 and len(model.ep_info_buffer) > 0


@pytest.mark.parametrize(
    ("name", "settings", "success"),
    [
        ("kart", {"track": "meadow"}, "finished"),
        ("kart-scripted", {"track": "meadow"}, "finished"),
        pytest.param("mario", {"levels": "1-1"}, "flag_get", marks=needs_rom),
    ],
)
def test_evaluate_policy_takes_our_agents(name, settings, success):
    agent, wins = warpzone.load(name), []
    agent.seed(0)
    env = VecMonitor(SB3VecEnv(agent.make_env(4, **settings)))
    env.seed(0)

    def note_wins(variables, _):
        if variables["done"]:
            wins.append(variables["info"][success])

    mean_reward, _ = evaluate_policy(agent, env, 4, deterministic=False, callback=note_wins)
    assert len(wins) == 4 and sum(wins) >= 2 and mean_reward > 0


def test_an_environment_that_resets_a_step_late_is_refused():
    with pytest.raises(InputError, match="same step"):
        SB3VecEnv(gym.make_vec("CartPole-v1", 2))
