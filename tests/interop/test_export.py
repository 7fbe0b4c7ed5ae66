import numpy as np
import onnx
import onnxruntime
import pytest
import torch
from gymnasium.spaces import Box, Discrete, MultiDiscrete

import warpzone as package
from tests.command import needs_rom, warpzone
from warpzone.interop.export import export
from warpzone.learners.agent import Agent
from warpzone.learners.settings import DQNSettings, PPOSettings

VECTOR = Box(20, 30, (8,), np.float32)
STEERING = Box(np.float32([-2, 0]), np.float32([2, 1]))
SMALL = {"hidden": [16], "convolutions": [[4, 4, 4]]}


def picture(*shape):
    return Box(0, 255, shape, np.uint8)


def some_agent(observations, actions, learner=PPOSettings, network=None, **settings):
    """Its weights are random and large, so that its actions vary and depend on the normaliser."""
    parsed = learner.parse({"network": SMALL | (network or {}), **settings})
    agent = Agent("Some-v0", {}, (observations, actions), parsed, np.random.default_rng(0))
    generator = torch.Generator().manual_seed(0)
    for weights in agent.network.parameters():
        weights.data.copy_(torch.randn(weights.shape, generator=generator) * 0.2 * weights.ndim)
    agent.calibrate(samples(observations))
    return agent


def samples(space, count=200):
    space.seed(0)
    return np.stack([space.sample() for _ in range(count)])


def run(file, **inputs):
    onnx.checker.check_model(file, full_check=True)
    session = onnxruntime.InferenceSession(file)
    names = [output.name for output in session.get_outputs()]
    return dict(zip(names, session.run(None, inputs), strict=True))


def best(agent, obs):
    return agent.predict(obs, deterministic=True)[0]


@pytest.mark.parametrize(
    "recipe",
    [
        (VECTOR, Discrete(4, start=-1), PPOSettings, {"layer_norm": True, "activation": "swish"}),
        (VECTOR, MultiDiscrete([2, 5, 3], start=[0, 1, -1]), PPOSettings, {"activation": "tanh"}),
        (Box(-9, 9, (2, 3), np.float64), STEERING),
        (Box(0, 9, (5,), np.float32), Discrete(5), PPOSettings, {"codes": 7}),
        (VECTOR, Discrete(5), DQNSettings),
        (picture(4, 20, 24), Discrete(5), DQNSettings),
        (picture(20, 24, 3), MultiDiscrete([3, 4])),
        (picture(20, 24), Discrete(5)),
        (picture(6, 20, 24), Discrete(5), PPOSettings, {"eyes": True}),
        (picture(20, 24, 3), Discrete(5), PPOSettings, {"convolutions": []}),
    ],
)
def test_both_formats_pick_the_agents_actions_from_raw_observations(recipe, tmp_path):
    agent = some_agent(*recipe)
    obs, space = samples(agent.observation_space), agent.action_space
    expected = best(agent, obs)
    assert len(np.unique(expected, axis=0)) > 1

    plain = export(agent, tmp_path / "plain.onnx")
    for count in (1, 200):
        actions = run(plain, obs=obs[:count])["actions"]
        assert actions.dtype == expected.dtype
        assert actions == pytest.approx(expected[:count], abs=1e-4)

    if obs.dtype == np.uint8:  # Unity's pictures are channel-first, from 0 to 1
        first = obs.transpose(0, 3, 1, 2) if obs.shape[-1] == 3 else obs
        sensor = first.reshape(200, -1, 20, 24) / np.float32(255)
    else:
        sensor = obs.reshape(200, -1).astype(np.float32)
    unity = export(agent, tmp_path / "unity.onnx", "mlagents")
    if isinstance(space, Box):
        actions = run(unity, obs_0=sensor)["deterministic_continuous_actions"]
        assert actions == pytest.approx((expected - [0, 0.5]) / [2, 0.5], abs=1e-4)
    else:
        masks = np.ones((200, np.sum(getattr(space, "nvec", 0) + getattr(space, "n", 0))), "f")
        actions = run(unity, obs_0=sensor, action_masks=masks)["deterministic_discrete_actions"]
        assert (actions == (expected - space.start).reshape(200, -1)).all()


@pytest.mark.parametrize("name", ["kart", pytest.param("mario", marks=needs_rom)])
def test_a_shipped_agent_plays_the_same_in_onnxruntime(name, tmp_path):
    result = warpzone("export", name, "--format", "onnx", "--out", tmp_path / "agent.onnx")
    assert result.status == 0, result.err
    agent, session = package.load(name), onnxruntime.InferenceSession(tmp_path / "agent.onnx")
    env = agent.make_env(4)
    obs = env.reset(seed=0)[0]
    for _ in range(60):
        (actions,) = session.run(None, {"obs": obs})
        assert (actions == best(agent, obs)).all()
        obs = env.step(actions)[0]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["kart-scripted"], "no network"),
        (["kart", "--format", "nn"], "onnx or mlagents, not 'nn'"),
        (["nobody"], "not a run folder"),
    ],
)
def test_a_bad_export_is_refused(words, cause, tmp_path):
    assert cause in warpzone("export", *words, "--out", tmp_path / "agent.onnx").err
    assert not any(tmp_path.iterdir())


def test_export_overwrites_nothing(tmp_path):
    (tmp_path / "mine.onnx").write_text("mine")
    assert "already exists" in warpzone("export", "kart", "--out", tmp_path / "mine.onnx").err
    assert (tmp_path / "mine.onnx").read_text() == "mine"
