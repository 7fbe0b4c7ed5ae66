import subprocess
import sys

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from warpzone.errors import InputError
from warpzone.kart import simulation
from warpzone.kart.layouts import built_in_tracks
from warpzone.kart.road import locate, road_of
from warpzone.kart.state import KART

FEW_TRACKS = {"generated_tracks": 4}


@pytest.mark.parametrize("kind", ["default", "paper"])
def test_gymnasiums_checker_passes(kind):
    env = gym.make("warpzone/Kart-v0", observation=kind, render_mode="rgb_array", **FEW_TRACKS)
    check_env(env.unwrapped)


@pytest.mark.parametrize(
    ("kind", "num_envs"), [("default", 3), ("paper", 3), ("default", simulation.PARALLEL_FROM + 3)]
)
def test_vector_equals_single_across_episode_ends(kind, num_envs, monkeypatch):
    monkeypatch.setattr(simulation, "_THREADS", 2)
    settings = {"observation": kind, "reward": kind, "checkpoint_seconds": 4.0, **FEW_TRACKS}
    vector = gym.make_vec("warpzone/Kart-v0", num_envs=num_envs, **settings)
    single = gym.make("warpzone/Kart-v0", **settings)
    last = num_envs - 1
    assert np.array_equal(vector.reset(seed=5)[0][last], single.reset(seed=5 + last)[0])
    vector.action_space.seed(0)
    episodes = 0
    for _ in range(200):
        actions = vector.action_space.sample()
        all_obs, *outcomes, infos = vector.step(actions)
        obs, *outcome, info = single.step(actions[last])
        assert outcome == [values[last] for values in outcomes]
        if any(outcome[1:]):
            episodes += 1
            assert np.array_equal(infos["final_obs"][last], obs)
            assert info == {name: infos["final_info"][name][last] for name in info}
            obs, info = single.reset()
        assert np.array_equal(all_obs[last], obs)
        assert info == {name: infos[name][last] for name in info}
    assert episodes >= 2


def test_a_copy_of_the_states_is_a_whole_checkpoint():
    first, second = (gym.make_vec("warpzone/Kart-v0", num_envs=8, **FEW_TRACKS) for _ in range(2))
    first.reset(seed=1)
    second.reset(seed=2)
    first.action_space.seed(0)
    for _ in range(50):
        obs = first.step(first.action_space.sample())[0]
    second.simulation.states[:] = first.simulation.states
    assert np.array_equal(second.simulation.current_observation(), obs)
    for _ in range(150):
        actions = first.action_space.sample()
        assert np.array_equal(first.step(actions)[0], second.step(actions)[0])
    assert first.simulation.states.tobytes() == second.simulation.states.tobytes()


def test_the_state_has_no_padding():
    assert KART.itemsize == sum(KART[name].itemsize for name in KART.names)


@pytest.mark.parametrize("value", [-1e300, -1e9, -0.5, 1e9, 1e300, np.inf, np.nan])
def test_a_doctored_state_cannot_index_outside_the_tracks(value):
    nodes = built_in_tracks()["meadow"].nodes
    assert all(0 <= index < len(nodes) for index in locate(nodes, value)[:2])
    for track in (-7, 2, 2**31 - 1):
        assert len(road_of(nodes, np.array([0, 100, 200]), track)) == 100


def test_each_episode_draws_from_the_listed_tracks():
    env = gym.make_vec(
        "warpzone/Kart-v0", num_envs=64, track=["eight", "generated"], generated_tracks=2
    )
    names = [track.name for track in env.simulation.tracks]
    assert names == ["eight", "generated-0-0", "generated-0-1"]
    assert set(env.reset(seed=0)[1]["track"]) == {0, 1, 2}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"track": "medow"}, "medow: no such track file, and not one of meadow"),
        ({"track": []}, "track: give a name"),
        ({"track": 3}, "track: give a name"),
        ({"laps": 0}, "laps"),
        ({"lap": 2}, "did you mean 'laps'"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(InputError, match=message):
        gym.make("warpzone/Kart-v0", **settings)


def test_the_settings_load_without_numba():
    code = "import sys, warpzone.kart.settings; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
