import subprocess
import sys

import gymnasium as gym
import numpy as np
import pytest

import warpzone as package
from tests.command import warpzone
from warpzone.envs.making import make_vector_env
from warpzone.errors import InputError


@pytest.mark.parametrize(
    ("preset", "env", "steps", "goal"),
    [
        ("vector-ppo", "CartPole-v1", 50_000, 475),
        ("vector-dqn", "CartPole-v1", 50_000, 475),
        ("vector-ppo", "Pendulum-v1", 60_000, -350),  # random play earns about -1,200
    ],
)
def test_the_vector_presets_learn(preset, env, steps, goal, tmp_path):
    # A seed now and then falls short, and which one depends on how the CPU rounds.
    def learns(seed):
        run = package.train(preset, env=env, steps=steps, seed=seed, out=tmp_path / str(seed))
        return package.evaluate(run, episodes=20)["reward"] >= goal

    assert learns(0) or (learns(1) + learns(2) + learns(3) >= 2)


@pytest.mark.parametrize(
    ("preset", "change"), [("pixels-ppo", "rollout_steps=32"), ("pixels-dqn", "warm_up_steps=32")]
)
def test_an_atari_game_trains_and_its_agent_sees_the_same_frames(preset, change, tmp_path):
    words = ["--env", "ALE/Breakout-v5", "--steps", 64, "--set", "num_envs=2", "--set", change]
    words += ["--set", "replay_steps=100"] * (preset == "pixels-dqn")
    result = warpzone("train", preset, *words, "--set", "env.pixels.size=42", "--out", tmp_path)
    assert result.status == 0, result.err
    assert '"steps": 64' in (tmp_path / "metrics.jsonl").read_text()
    assert 'loss"' in (tmp_path / "metrics.jsonl").read_text()
    agent = package.load(tmp_path)
    env = agent.make_env(1)
    obs = env.reset(seed=0)[0]
    after, *_, info = env.step(agent.predict(obs)[0])
    assert (after.shape, after.dtype) == ((1, 4, 42, 42), np.uint8)
    assert info["episode_frame_number"] == 4
    assert (after[0, :3] == obs[0, 1:]).all()


def test_atari_ids_are_found_in_a_fresh_process():
    code = "from warpzone.envs.registered import is_registered as f; assert f('PongNoFrameskip-v4')"
    subprocess.run([sys.executable, "-c", code], check=True)


class Flicker(gym.Env):
    """Its left half is red on odd frames, and its right half is green on even ones."""

    observation_space = gym.spaces.Box(0, 255, (48, 64, 3), np.uint8)
    action_space = gym.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        self.frame = 0
        return np.zeros((48, 64, 3), np.uint8), {}

    def step(self, action):
        self.frame += 1
        picture = np.zeros((48, 2, 32, 3), np.uint8)
        picture[:, 1 - self.frame % 2, :, 1 - self.frame % 2] = 255
        return picture.reshape(48, 64, 3), 1.0, False, False, {}


@pytest.fixture
def register(monkeypatch):
    def add(entry_point):
        spec = gym.envs.registration.EnvSpec("Mine-v0", entry_point, disable_env_checker=True)
        monkeypatch.setitem(gym.registry, spec.id, spec)
        return spec.id

    return add


def test_pixels_are_merged_greyed_shrunk_and_stacked(register):
    env = make_vector_env(register(Flicker), 1, {"pixels": {"size": 16, "stack": 2, "skip": 2}})
    env.reset()
    obs, reward, *_ = env.step([0])
    assert reward == 2
    assert not obs[0, 0].any()
    assert (obs[0, 1] == [76] * 8 + [150] * 8).all()  # 0.299 and 0.587 of 255


def test_other_observations_can_be_flattened(tmp_path):
    changes = {"env.flatten": True, "rollout_steps": 2}
    run = package.train("vector-ppo", env="Blackjack-v1", steps=1, out=tmp_path, set=changes)
    assert package.load(run).make_env(3).reset(seed=0)[0].shape == (3, 32 + 11 + 2)


@pytest.mark.parametrize(
    ("preset", "env", "cause"),
    [
        ("vector-dqn", "Pendulum-v1", "DQN needs Discrete actions, not Box"),
        ("pixels-ppo", "CartPole-v1", "use the preset vector-ppo"),
        ("vector-ppo", "ALE/Nothing-v5", "no Gymnasium environment is registered"),
    ],
)
def test_what_does_not_fit_is_named(preset, env, cause, tmp_path):
    result = warpzone("train", preset, "--env", env, "--out", tmp_path / "run")
    assert cause in result.err
    assert "\n" not in result.err
    assert not (tmp_path / "run").exists()


def test_other_actions_are_refused_by_name(register, tmp_path):
    class Switches(Flicker):
        action_space = gym.spaces.Text(3)

    with pytest.raises(InputError, match=r"not Text\("):
        package.train("pixels-ppo", env=register(Switches), out=tmp_path)


def test_only_the_user_names_a_module_to_import(tmp_path, monkeypatch):
    entry_point = gym.spec("CartPole-v1").entry_point
    (tmp_path / "my_envs.py").write_text(
        f"import gymnasium; gymnasium.register('MyPole-v0', {entry_point!r})"
    )
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(InputError, match="WARPZONE_ENV_MODULES"):
        make_vector_env("my_envs:MyPole-v0", 1, {})
    assert "my_envs" not in sys.modules
    monkeypatch.setenv("WARPZONE_ENV_MODULES", "my_envs")
    assert make_vector_env("MyPole-v0", 2, {}).num_envs == 2
