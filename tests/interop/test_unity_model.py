"""The model for Unity, against `predict` and against Unity's own models."""

import numpy as np
import onnx
import pytest
from gymnasium.spaces import Box, Discrete, MultiDiscrete

from tests.interop.test_export import STEERING, VECTOR, run, samples, some_agent
from tests.outside import shared_file
from warpzone.interop.export import export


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


def test_unity_samples_continuous_actions_with_the_agents_noise(tmp_path):
    agent = some_agent(VECTOR, Box(-50, 50, (2,)), playing_temperature=0.5)
    obs = samples(VECTOR, 1).repeat(20_000, 0)
    drawn = run(unity_export(agent, tmp_path), obs_0=obs)["continuous_actions"] * 50
    assert drawn.std(0) == pytest.approx(agent.predict(obs)[0].std(0), rel=0.05)
