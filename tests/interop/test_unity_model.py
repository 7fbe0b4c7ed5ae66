"""The model for Unity, against `predict` and against Unity's own models."""

import numpy as np
import onnx
import pytest
from gymnasium.spaces import Box, Dict, Discrete, MultiBinary, MultiDiscrete, Tuple

from tests.interop.test_export import STEERING, VECTOR, run, samples, some_agent
from tests.interop.unity_records import uncompressed
from tests.outside import shared_file
from warpzone.envs.user_code import CodeNames
from warpzone.errors import InputError
from warpzone.interop.export import export
from warpzone.interop.unity.messages import AgentInfo
from warpzone.interop.unity.sensors import Actuators, Sensors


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


def test_both_kinds_of_action_look_like_unitys_hybrid_model(tmp_path):
    theirs = signature(onnx.load(shared_file("mlagents/hybrid0vis8vec_2c_2_3d_v2_0.onnx")))
    agent = some_agent(VECTOR, Actuators(2, (2, 3)).space)
    ours = signature(onnx.load(unity_export(agent, tmp_path)))
    for kind in ("continuous", "discrete"):  # that model is older than these outputs
        deterministic = ours.pop(("output", f"deterministic_{kind}_actions"))
        assert deterministic == ours["output", f"{kind}_actions"]
    assert list(ours.items()) == [one for one in theirs.items() if "recurrent" not in one[0][1]]


def unitys_agent(space, shapes):
    agent = some_agent(space, Actuators(2, (2, 3)).space)
    agent.env_id, agent.env_settings = "unity/Some", {"observation_shapes": shapes}
    return agent


def test_the_model_acts_on_unitys_sensors_as_the_agent_does_on_its_records(tmp_path):
    rng = np.random.default_rng(0)
    shapes = [[3], [1, 16, 20], [2, 2], [3, 16, 20], [2, 4, 4]]
    sensed = [np.float32(rng.integers(0, 256, (30, *shape)) / 255) for shape in shapes]
    forbidden = [[n % 2 == 0, False, False, n % 3 == 0, False] for n in range(30)]
    infos = [
        AgentInfo(observations=map(uncompressed, arrays), forbidden_actions=mask)
        for *arrays, mask in zip(*sensed, forbidden, strict=True)
    ]
    sensors, masks = Sensors.of(infos), Actuators(2, (2, 3)).masks(infos)
    agent = unitys_agent(sensors.space, sensors.shapes)
    expected, _ = agent.predict(sensors.observations(infos), deterministic=True, action_masks=masks)

    inputs = {f"obs_{n}": array for n, array in enumerate(sensed)}
    outputs = run(unity_export(agent, tmp_path), **inputs, action_masks=np.float32(masks))
    for kind, actions in expected.items():
        assert len(np.unique(actions, axis=0)) > 1
        assert outputs[f"deterministic_{kind}_actions"] == pytest.approx(actions, abs=1e-4)


@pytest.mark.parametrize("shapes", [None, [[7]], [[-8, -1]], [[2**40]]])
def test_sensors_that_do_not_make_the_observation_are_refused(shapes, tmp_path):
    with pytest.raises(InputError, match="does not use Unity's sensors"):
        unity_export(unitys_agent(VECTOR, shapes), tmp_path)


def test_an_agent_that_plays_through_wrappers_is_refused(tmp_path):
    agent = unitys_agent(VECTOR, [[8]])
    agent.needs = CodeNames(wrappers=["NormalizeObservation"])
    with pytest.raises(InputError, match="does not use Unity's sensors"):
        unity_export(agent, tmp_path)


def test_another_environments_agent_gets_a_sensor_for_each_array(tmp_path):
    seen = Dict(picture=Box(0, 255, (16, 20, 3), np.uint8), room=Discrete(4, start=1), x=VECTOR)
    agent = some_agent(seen, Tuple([MultiBinary(2), STEERING, Discrete(3, start=5)]))
    obs = samples(seen)
    buttons, steering, gear = agent.predict(obs, deterministic=True)[0]
    outputs = run(
        unity_export(agent, tmp_path),
        obs_0=obs["picture"].transpose(0, 3, 1, 2) / np.float32(255),
        obs_1=np.float32(obs["room"][:, None]),
        obs_2=obs["x"],
        action_masks=np.ones((len(gear), 7), "f"),
    )
    assert outputs["discrete_action_output_shape"].tolist() == [[2, 2, 3]]
    assert (outputs["deterministic_discrete_actions"] == np.c_[buttons, gear - 5]).all()
    scaled = (steering - [0, 0.5]) / [2, 0.5]
    assert outputs["deterministic_continuous_actions"] == pytest.approx(scaled, abs=1e-4)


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


def test_unity_samples_continuous_actions_with_the_agents_noise(tmp_path):
    agent = some_agent(VECTOR, Box(-50, 50, (2,)), playing_temperature=0.5)
    obs = samples(VECTOR, 1).repeat(20_000, 0)
    drawn = run(unity_export(agent, tmp_path), obs_0=obs)["continuous_actions"] * 50
    assert drawn.std(0) == pytest.approx(agent.predict(obs)[0].std(0), rel=0.05)
