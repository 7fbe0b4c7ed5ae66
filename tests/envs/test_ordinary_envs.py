"""An ordinary environment just trains, however it is written."""

import json
import sys

import av
import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces

import warpzone as package
from tests.command import warpzone
from tests.envs.guess import Guess, pair
from warpzone.envs.conforming import batched_info
from warpzone.envs.making import make_vector_env
from warpzone.envs.sources import source_of
from warpzone.errors import InputError
from warpzone.evaluation import figures

QUICK = {"num_envs": 8, "rollout_steps": 32, "batch_size": 128}
PICTURE = spaces.Box(0, 255, (20, 20, 3), np.uint8)
ODD = {
    "far box": {"acts": spaces.Box(15, 25, (1,)), "read": lambda a: a[0] > 20},
    "wide box": {"acts": spaces.Box(0, 100, (1,)), "read": lambda a: a[0] > 50},
    "whole box": {"acts": spaces.Box(0, 1, (1,), np.int64), "read": lambda a: a[0]},
    "buttons": {"acts": spaces.MultiBinary(3), "read": lambda a: a[0]},
    "any info, and a reward in an array": {
        "tell": lambda bit: {
            "winner": 1 if bit else None,
            "event": "won" if bit else 0,
            "legal": [0] * (bit + 1),
            "nested": {"a": 1} if bit else 2.5,
            0: 1.0,
        },
        "pay": lambda reward: np.array([reward]),
    },
    "floats in whole numbers": {"sees": spaces.Box(0, 1, (2,), int), "show": pair},
    "scalar": {"sees": spaces.Box(0, 1, ()), "show": float},
    "discrete": {"sees": spaces.Discrete(2), "show": int},
    "picture in a dict": {
        "sees": spaces.Dict(camera=PICTURE, speed=spaces.Box(0, 1, (2,))),
        "show": lambda bit: {"camera": np.full(PICTURE.shape, 255 * bit), "speed": [0, 1]},
    },
}


def vector_of(make, settings=None, count=1):
    env_id, _, code = source_of(make, {})
    return make_vector_env(env_id, count, settings or {}, code)


@pytest.mark.parametrize("name", ODD)
def test_it_learns(name, tmp_path):
    def make():
        return Guess(**ODD[name])

    run = package.train("vector-ppo", env=make, steps=2000, set=QUICK, out=tmp_path)
    assert package.evaluate(run, env=make, episodes=5)["reward"] == 10


def test_an_episode_keeps_its_own_last_observation_though_the_buffer_is_reused():
    buffer, counter = pair(0), iter(range(100))

    def show(bit):
        buffer[:] = next(counter)
        return buffer

    env = vector_of(lambda: Guess(show=show, length=1))
    env.reset(seed=0)
    obs, *_, info = env.step([0])
    assert (info["final_obs"][0][0], obs[0, 0]) == (1, 2)


def test_skipped_frames_end_with_the_episodes_own_last():
    brightness = iter(range(0, 255, 10))
    options = {"sees": PICTURE, "show": lambda bit: np.full(PICTURE.shape, next(brightness))}
    env = vector_of(lambda: Guess(**options, length=5), {"pixels": {"size": 16, "skip": 4}})
    env.reset(seed=0)
    env.step([0])
    assert env.step([0])[-1]["final_obs"][0][:, 0, 0].tolist() == [0, 0, 40, 50]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"pay": lambda reward: float("nan")}, "gave the reward nan"),
        ({"pay": lambda reward: None}, "gave the reward None"),
        ({"show": lambda bit: [np.inf, 0]}, "not finite"),
        ({"show": lambda bit: [0, 0, 0]}, r"its shape is \(3,\)"),
        ({"sees": spaces.Box(0, 255, (2,), np.uint8), "show": lambda bit: [0.5, 0.2]}, "fractions"),
        ({"sees": spaces.Box(0, 255, (2,), np.uint8), "show": lambda bit: [-1, 9]}, "cannot hold"),
        ({"sees": spaces.Discrete(2), "show": lambda bit: 2}, "it is 2"),
        ({"tell": lambda bit: {"action_mask": [1, 1, 1]}}, "of 3 numbers"),
        ({"tell": lambda bit: {"action_mask": [0, 0]}}, "allows no action"),
    ],
)
def test_the_environment_is_blamed_for_its_own_faults(options, cause):
    with pytest.raises(InputError, match=f"user/Guess.*{cause}"):
        env = vector_of(lambda: Guess(**options))
        env.reset(seed=0)
        env.step([0])


def test_a_failing_environment_leaves_its_run_saved(tmp_path):
    paid = iter([1.0] * 1600)
    with pytest.raises(InputError, match="reward None"):
        package.train(
            "vector-ppo", env=lambda: Guess(pay=lambda _: next(paid, None)), set=QUICK, out=tmp_path
        )
    assert package.resume(tmp_path, env=Guess, steps=1024).steps() >= 1024


def test_info_is_batched_by_what_it_holds():
    info = batched_info([{"a": 1, "b": "x", "c": None}, {"a": 2.5}, {"b": 3, "d": {"e": 1}}])
    assert (info["a"].tolist(), info["_a"].tolist()) == ([1, 2.5, 0], [True, True, False])
    assert (info["b"].tolist(), info["d"]["e"].tolist()) == (["x", None, 3], [0, 0, 1])
    assert "c" not in info


class Always:
    def __init__(self, action):
        self.action = action

    def predict(self, obs, state=None):
        return np.full(len(obs), self.action), state


def test_success_is_a_rate_even_if_only_successes_say_so():
    def make():
        return Guess(tell=lambda bit: {"is_success": True} if bit else {})

    result = package.evaluate(Always(0), env=make, episodes=200)
    assert result["success_rate_interval"][0] < 0.5 < result["success_rate_interval"][1]
    assert "success_rate" not in package.evaluate(Always(0), env=Guess, episodes=2)


def test_an_endless_episode_is_found_out_by_one_copy_and_can_be_given_a_length(monkeypatch):
    monkeypatch.setattr(figures, "_LONGEST_UNLIMITED", 50)
    made = []

    def endless():
        made.append(Guess(length=-1))
        return made[-1]

    with pytest.raises(InputError, match=r"has not ended after 50 steps.*max_episode_steps"):
        package.evaluate(Always(0), env=endless)
    assert sum(getattr(env, "steps", 0) for env in made) == 50
    result = package.evaluate(Always(0), env=endless, episodes=3, set={"max_episode_steps": 200})
    assert 80 < result["reward"] < 120


def test_a_keyword_can_be_given_in_scientific_notation(tmp_path):
    words = [
        "--env",
        "Pendulum-v1",
        "--set",
        "env.g=1e1",
        "--steps",
        "1e2",
        "--set",
        "rollout_steps=8",
    ]
    assert warpzone("train", "vector-ppo", *words, "--out", tmp_path).status == 0
    assert package.load(tmp_path).env_settings == {"g": 10.0}


MINE = """
import pathlib, gymnasium, numpy
from tests.envs.guess import Guess

pathlib.Path("imported").touch()

class Mine(Guess):
    def __init__(self, length):
        super().__init__(length=length)

    def render(self):
        return numpy.full((8, 12, 3), self.bit * 255, numpy.uint8)

gymnasium.register("Mine-v7", Mine)
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    (tmp_path / "my_env.py").write_text(MINE + f"# {tmp_path!r}")
    yield tmp_path
    sys.modules.pop("my_env", None)
    gym.registry.pop("Mine-v7", None)


@pytest.mark.parametrize("env", ["my_env.py:Mine", "my_env:Mine", "my_env:Mine-v7"])
def test_a_run_asks_for_its_code_again_and_prints_the_flag(env, folder):
    small = ["--steps", "64", "--set", "rollout_steps=4", "--set", "env.length=3", "--out", "run"]
    assert f"eval run --env {env}" in warpzone("train", "vector-ppo", "--env", env, *small).out
    (folder / "imported").unlink()
    commands = ["resume run --steps 128", "eval run --episodes 2", "watch run --video a.mp4"]
    for command in commands:
        assert f"give --env {env} again" in warpzone(*command.split()).err
    assert f"--env {env}" in warpzone("train", "run/config.yaml").err
    assert not (folder / "imported").exists()
    for command in commands:
        result = warpzone(*command.split(), "--env", env)
        assert result.status == 0, result.err
    with av.open("a.mp4") as video:
        assert video.streams.video[0].frames == 3 + 30


@pytest.mark.parametrize(
    ("env", "cause"),
    [
        ("my_env.py", "such as my_env.py:Mine"),
        ("my_env.py:Yours", "has no 'Yours'"),
        ("other.py:Mine", "there is no file at other.py"),
        ("nothing:Mine", "No module named 'nothing'"),
        ("my_env.py:Mine", "missing 1 required positional argument: 'length'"),
        ("my_env.py:numpy", "env must be an id, or a class or function"),
    ],
)
def test_a_wrong_name_gets_one_line(env, cause, folder):
    assert cause in warpzone("train", "vector-ppo", "--env", env).err


def test_the_modules_variable_looks_in_the_current_folder(folder, monkeypatch):
    monkeypatch.setenv("WARPZONE_ENV_MODULES", "my_env")
    assert make_vector_env("Mine-v7", 2, {"length": 1}).num_envs == 2


def test_one_of_gymnasiums_own_is_filmed(tmp_path, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    run = package.train("vector-ppo", steps=0, out=tmp_path / "run")
    assert "earned" in warpzone("watch", run.path, "--video", tmp_path / "a.mp4").out
    assert json.loads(warpzone("eval", run.path, "--episodes", 2, "--json").out)["episodes"] == 2
