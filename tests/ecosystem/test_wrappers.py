"""Both games under Gymnasium's own wrappers."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import wrappers
from gymnasium.wrappers import vector

from tests.command import needs_rom
from tests.recordings import KART, MARIO
from warpzone.wrappers import NextStepReset

SHORT = {KART: {"track": "meadow", "race_seconds": 2}, MARIO: {"patience": 3}}
GAMES = [KART, pytest.param(MARIO, marks=needs_rom)]


@pytest.mark.parametrize("env_id", GAMES)
def test_single_wrappers(env_id):
    env = gym.make(env_id, max_episode_steps=4, render_mode="rgb_array")
    env = wrappers.RecordEpisodeStatistics(wrappers.RenderCollection(env))
    env = wrappers.NormalizeReward(wrappers.NormalizeObservation(env))
    env = wrappers.FrameStackObservation(wrappers.FlattenObservation(env), 2)
    env.reset(seed=0)
    steps = [env.step(env.action_space.sample()) for _ in range(4)]
    assert [step[3] for step in steps] == [False, False, False, True]
    assert steps[-1][0] in env.observation_space and steps[-1][4]["episode"]["l"] == 4
    assert len(env.render()) == 5


@needs_rom
def test_the_usual_picture_wrappers_give_marios_frames_of_every_fourth_step():
    ours = gym.make(MARIO, observation="rgb")
    wrapped = wrappers.MaxAndSkipObservation(gym.make(MARIO, observation="rgb", frame_skip=1), 4)
    wrapped = wrappers.FrameStackObservation(wrappers.GrayscaleObservation(wrapped), 4)
    for env in (ours, wrapped):
        env.reset(seed=0)
    for _ in range(10):
        obs, *_, info = wrapped.step(1)
        assert info == ours.step(1)[4]
    assert obs.shape == (4, 240, 256) and not np.array_equal(obs[0], obs[3])


@pytest.mark.parametrize("env_id", GAMES)
def test_episode_statistics_see_each_episode_whole(env_id):
    env = vector.RecordEpisodeStatistics(gym.make_vec(env_id, 3, **SHORT[env_id]))
    env = vector.DictInfoToList(env)
    env.action_space.seed(0)
    env.reset(seed=0)
    totals, lengths, episodes = np.zeros(3), np.zeros(3), 0
    for _ in range(80):
        _, rewards, terminated, truncated, infos = env.step(env.action_space.sample())
        totals, lengths = totals + rewards, lengths + 1
        for index in np.flatnonzero(terminated | truncated):
            episode = infos[index]["episode"]
            assert (episode["r"], episode["l"]) == pytest.approx((totals[index], lengths[index]))
            totals[index] = lengths[index] = 0
            episodes += 1
    assert episodes > 3


@pytest.mark.parametrize("env_id", GAMES)
def test_observation_wrappers_give_what_they_do_over_single_environments(env_id):
    def wrapped(env):
        return vector.NormalizeReward(vector.NormalizeObservation(vector.FlattenObservation(env)))

    ours = wrapped(NextStepReset(gym.make_vec(env_id, 3, **SHORT[env_id])))
    theirs = wrapped(gym.make_vec(env_id, 3, "sync", **SHORT[env_id]))
    np.testing.assert_equal(ours.reset(seed=0), theirs.reset(seed=0))
    ours.action_space.seed(0)
    episodes = 0
    for _ in range(60):
        actions = ours.action_space.sample()
        result = ours.step(actions)
        np.testing.assert_equal(result, theirs.step(actions))
        episodes += np.sum(result[2] | result[3])
    assert episodes > 3
