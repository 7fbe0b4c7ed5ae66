"""Copies of the games' environments, and a vector environment's rows as single ones."""

import copy
import pickle

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode, SyncVectorEnv

import warpzone  # noqa: F401

# Episodes are short, so that every comparison crosses their ends.
GAMES = pytest.mark.parametrize(
    ("env_id", "settings"),
    [
        ("warpzone/Kart-v0", {"race_seconds": 2, "track": ["meadow", "harbour"]}),
        pytest.param("warpzone/Mario-v0", {"patience": 4}, marks=pytest.mark.needs_rom),
    ],
    ids=["kart", "mario"],
)


def play(env, steps=40):
    space = copy.deepcopy(env.action_space)
    space.seed(0)
    return [env.step(space.sample()) for _ in range(steps)]


@GAMES
@pytest.mark.parametrize("is_vector", [False, True])
@pytest.mark.parametrize("copier", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_goes_on_as_its_original_does(env_id, settings, is_vector, copier):
    settings = settings | {"render_mode": "rgb_array"}
    env = gym.make_vec(env_id, 3, **settings) if is_vector else gym.make(env_id, **settings)
    env.reset(seed=1)
    play(env, 7)
    env.render()
    twin = copier(env)
    steps = play(env)
    picture = env.render()
    for ours, theirs in zip(steps, play(twin), strict=True):
        assert data_equivalence(ours, theirs, exact=True)
    assert np.array_equal(picture, twin.render())
    assert data_equivalence(env.reset(), twin.reset(), exact=True)


@GAMES
def test_singles_play_in_the_rows_of_their_vector_environment(env_id, settings):
    whole, parted = (gym.make_vec(env_id, 3, render_mode="rgb_array", **settings) for _ in "ab")
    parted.reset()
    parted.render()
    singles = parted.singles()
    assert type(singles[0]) is type(gym.make(env_id).unwrapped)
    joined = SyncVectorEnv(
        [lambda single=single: single for single in singles], autoreset_mode=AutoresetMode.SAME_STEP
    )
    assert np.array_equal(whole.reset(seed=5)[0], joined.reset(seed=5)[0])
    steps = play(whole)
    assert any("final_obs" in info for *_, info in steps)
    for ours, theirs in zip(steps, play(joined), strict=True):
        assert all(map(np.array_equal, ours[:4], theirs[:4]))
    assert (whole.simulation.states == parted.simulation.states).all()
    assert np.array_equal(whole.render(), joined.render())


def test_singles_share_their_tracks_and_tell_the_races_time():
    env = gym.make_vec("warpzone/Kart-v0", 2)
    env.reset(seed=0)
    first, second = env.singles()
    assert first.simulation.tracks is second.simulation.tracks is env.simulation.tracks
    assert play(second, 3)[-1][-1]["seconds"] == pytest.approx(0.3)
    assert env.simulation.info()["seconds"] == pytest.approx([0, 0.3])
