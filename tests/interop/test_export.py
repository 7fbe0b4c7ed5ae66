import numpy as np
import onnx
import onnxruntime
import pytest
import torch
from gymnasium.spaces import Box, Dict, Discrete, MultiDiscrete, Tuple
from torch import nn

import warpzone as package
from tests.command import needs_rom, warpzone
from tests.demos.samples import SPACES
from warpzone.common.spaces import choice_sizes, leaf_names, leaf_values, mapped, stack, take
from warpzone.envs.user_code import UserCode
from warpzone.errors import InputError
from warpzone.interop.export import export
from warpzone.learners.agent import Agent
from warpzone.learners.settings import DQNSettings, PPOSettings

VECTOR = Box(20, 30, (8,), np.float32)
STEERING = Box(np.float32([-2, 0]), np.float32([2, 1]))
SMALL = {"hidden": [16], "convolutions": [[4, 4, 4]]}


def picture(*shape):
    return Box(0, 255, shape, np.uint8)


def some_agent(observations, actions, learner=PPOSettings, network=None, encoder=None, **settings):
    """Its weights are random and large, so that its actions vary and depend on the normaliser."""
    parsed = learner.parse({"network": SMALL | (network or {}), **settings})
    rng, code = np.random.default_rng(0), UserCode(encoder=encoder)
    agent = Agent("Some-v0", {}, (observations, actions), parsed, rng, code=code)
    generator = torch.Generator().manual_seed(0)
    for weights in agent.network.parameters():
        weights.data.copy_(torch.randn(weights.shape, generator=generator) * 0.2 * weights.ndim)
    agent.calibrate(samples(observations))
    return agent


def samples(space, count=200):
    space.seed(0)
    return stack([space.sample() for _ in range(count)])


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


def named(prefix, space, values):
    names = [f"{prefix}.{name}".rstrip(".") for name in leaf_names(space)]
    return dict(zip(names, leaf_values(space, values), strict=True))


def assert_plays_the_same(agent, file):
    obs, space = samples(agent.observation_space, 50), agent.action_space
    masks = np.random.default_rng(0).random((50, sum(choice_sizes(space)))) < 0.5
    for rows in (slice(1), slice(50)):
        mask = masks[rows] if agent.uses_masks else None
        expected = agent.predict(take(obs, rows), deterministic=True, action_masks=mask)[0]
        inputs = named("obs", agent.observation_space, take(obs, rows))
        outputs = run(file, **inputs, **({"action_mask": mask} if agent.uses_masks else {}))
        mapped(assert_close, named("actions", space, expected), outputs)
    assert any(len(np.unique(one, axis=0)) > 1 for one in outputs.values())
    return inputs, outputs


def assert_close(expected, actual):
    np.testing.assert_allclose(actual, expected, atol=1e-3, strict=True)


ODD_TYPES = Tuple(
    [Box(0, 900, (2,), np.uint16), Box(-0.1, 0.1, (2,), np.float64), Box(0, 1, (2,), bool)]
)


@pytest.mark.parametrize("space", [*SPACES[:-1], ODD_TYPES], ids=str)
def test_every_space_is_an_input_and_an_output(space, tmp_path):
    agent = some_agent(space, space)
    agent.uses_masks = bool(choice_sizes(space))
    assert_plays_the_same(agent, export(agent, tmp_path / "agent.onnx"))


def test_leaves_are_named_by_their_keys_and_a_stored_agent_keeps_its_mask(tmp_path):
    agent = some_agent(SPACES[-1], Dict(gear=Discrete(3), wheels=Tuple([STEERING, STEERING])))
    agent.uses_masks = True
    agent.save(tmp_path / "agent")
    inputs, outputs = assert_plays_the_same(agent, export(tmp_path / "agent", tmp_path / "a.onnx"))
    assert list(inputs) == ["obs.speed", "obs.camera", "obs.arms.0", "obs.arms.1.grip"]
    assert list(outputs) == ["actions.gear", "actions.wheels.0", "actions.wheels.1"]


def test_dqn_obeys_masks(tmp_path):
    agent = some_agent(VECTOR, Discrete(5), DQNSettings)
    agent.uses_masks = True
    assert_plays_the_same(agent, export(agent, tmp_path / "agent.onnx"))


class Own(nn.Module):
    """It ignores most of its observation."""

    def __init__(self, step=lambda x: x):
        super().__init__()
        self.step = step
        self.layers = nn.Sequential(nn.Linear(2, 8), nn.BatchNorm1d(8), nn.Dropout())

    def forward(self, obs):
        return self.layers(self.step(obs["speed"]) * 9 - 4)


def test_a_users_encoder_is_given_again_and_left_as_it_was(tmp_path):
    def encoder(space):
        return Own(lambda x: x.reshape(x.shape[0], -1))

    agent = some_agent(SPACES[-1], STEERING, encoder=encoder)
    agent.save(tmp_path / "agent")
    with pytest.raises(InputError, match="give encoder="):
        export(tmp_path / "agent", tmp_path / "a.onnx")
    assert_plays_the_same(agent, export(tmp_path / "agent", tmp_path / "a.onnx", encoder=encoder))
    assert_plays_the_same(agent, export(agent, tmp_path / "b.onnx"))


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        (lambda x: x.reshape(len(x), -1), "for len"),
        (lambda x: x if x.mean() > 0.5 else -x, "for an if"),
        (lambda x: torch.from_numpy(np.sin(x.numpy())), "Python values"),
        (torch.lgamma, "no form in ONNX.*lgamma"),
    ],
)
def test_an_encoder_that_would_come_out_wrong_is_refused(step, cause, tmp_path):
    agent = some_agent(SPACES[-1], STEERING, encoder=lambda space: Own(step))
    with pytest.raises(InputError, match=cause):
        export(agent, tmp_path / "agent.onnx")
    assert not any(tmp_path.iterdir())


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
