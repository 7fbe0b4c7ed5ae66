import numpy as np
import onnx
import onnxruntime
import pytest
import torch
from gymnasium.spaces import Box, Discrete, MultiDiscrete

import warpzone as package
from tests.command import needs_rom, warpzone
from tests.outside import shared_file
from warpzone.interop.export import export
from warpzone.learners.agent import Agent
from warpzone.learners.networks import calibrate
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
    calibrate(agent.network, agent.network.encoder.arrange(samples(observations)))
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


def signature(model):
    """Each input's and output's type and shape, with 0 for the batch."""
    return {
        (role, value.name): (tensor.elem_type, [side.dim_value for side in tensor.shape.dim])
        for role in ("input", "output")
        for value in getattr(model.graph, role)
        for tensor in [value.type.tensor_type]
    }


def unity_export(agent, folder):
    return export(agent, folder / "unity.onnx", "mlagents")


@pytest.mark.parametrize("name", ["Basic.onnx", "deterDiscrete1obs3action_v2_0.onnx"])
def test_a_discrete_export_looks_like_unitys_own(name, tmp_path):
    file = shared_file(f"mlagents/{name}")
    agent = some_agent(Box(0, 1, (20,)), Discrete(3), network={"activation": "swish"})
    mine = unity_export(agent, tmp_path)
    theirs, ours = onnx.load(file), onnx.load(mine)
    assert list(signature(ours).items()) == list(signature(theirs).items())
    assert ours.opset_import == theirs.opset_import
    assert ours.ir_version <= theirs.ir_version
    extra = {node.op_type for node in ours.graph.node} - {n.op_type for n in theirs.graph.node}
    assert extra <= {"Div", "Clip"}  # Unity's normaliser has these

    zeros = {"obs_0": np.zeros((1, 20), "f"), "action_masks": np.ones((1, 3), "f")}
    expected = run(shared_file("mlagents/Basic.onnx"), **zeros)  # the other file does not run
    for constant in ("version_number", "memory_size", "discrete_action_output_shape"):
        assert run(mine, **zeros)[constant] == expected[constant]


def test_each_kind_of_action_looks_like_its_half_of_unitys_hybrid_model(tmp_path):
    theirs = signature(onnx.load(shared_file("mlagents/hybrid0vis8vec_2c_2_3d_v2_0.onnx")))
    ours = {}
    for number, space in enumerate([STEERING, MultiDiscrete([2, 3])]):
        ours |= signature(
            onnx.load(unity_export(some_agent(VECTOR, space), tmp_path / str(number)))
        )
    for kind in ("continuous", "discrete"):  # that model is older than these outputs
        assert (
            ours.pop(("output", f"deterministic_{kind}_actions"))
            == ours["output", f"{kind}_actions"]
        )
    assert ours == {key: value for key, value in theirs.items() if "recurrent" not in key[1]}


def test_unity_samples_as_the_agent_does_and_obeys_masks(tmp_path):
    agent = some_agent(VECTOR, MultiDiscrete([2, 3]), playing_temperature=4)
    file, obs = unity_export(agent, tmp_path), samples(VECTOR, 1).repeat(20_000, 0)
    masks = np.ones((len(obs), 5), "f")
    drawn = run(file, obs_0=obs, action_masks=masks)["discrete_actions"]
    for theirs, ours in zip(drawn.T, agent.predict(obs)[0].T, strict=True):
        assert np.bincount(theirs) == pytest.approx(np.bincount(ours), abs=600)

    masked = run(file, obs_0=obs, action_masks=masks * np.float32([0, 1, 1, 0, 1]))
    for name in ("discrete_actions", "deterministic_discrete_actions"):
        assert (masked[name][:, 0] == 1).all()
        assert (masked[name][:, 1] != 1).all()


def test_unity_samples_continuous_actions_with_the_agents_spread(tmp_path):
    agent = some_agent(VECTOR, Box(-50, 50, (2,)), playing_temperature=0.5)
    obs = samples(VECTOR, 1).repeat(20_000, 0)
    drawn = run(unity_export(agent, tmp_path), obs_0=obs)["continuous_actions"] * 50
    assert drawn.std(0) == pytest.approx(agent.predict(obs)[0].std(0), rel=0.05)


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
