"""The compiled layers and the optimiser, each held to torch's own."""

import copy

import numpy as np
import pytest
import torch
from gymnasium.spaces import Box

from warpzone.learners.native import layers
from warpzone.learners.networks import Encoder, weights_from
from warpzone.learners.optimiser import Optimiser
from warpzone.learners.settings import NetworkSettings, OptimiserSettings

SEEING = {"convolutions": [[16, 3, 3], [32, 3, 2]], "hidden": [48]}
NETWORKS = [
    ((4, 42, 42), SEEING | {"layer_norm": True}),
    ((30, 23, 3), SEEING | {"activation": "swish"}),
    ((20, 20), {"convolutions": [[32, 4, 2]], "hidden": [16], "activation": "tanh"}),
    ((53,), {"hidden": [32, 288, 16], "activation": "swish", "layer_norm": True}),
    ((3,), {"hidden": [16, 16], "activation": "tanh"}),
    ((300,), {"hidden": [32]}),
]


@pytest.mark.parametrize(("batch", "parts"), [(1, 1), (11, 1), (271, 1), (38, 3)])
@pytest.mark.parametrize(("shape", "settings"), NETWORKS)
def test_compiled_layers_give_torchs_outputs_and_gradients(
    shape, settings, batch, parts, monkeypatch
):
    monkeypatch.setattr(layers, "_parts", lambda *_: parts)
    rng = np.random.default_rng(0)
    space = Box(0, 255, shape, np.uint8) if len(shape) > 1 else Box(0, 5, shape)
    with weights_from(rng):
        ours = Encoder(space, NetworkSettings.parse(settings))
        for weight in ours.parameters():
            weight.data += 0.05 * torch.randn_like(weight)
    obs = ours.arrange(rng.uniform(space.low, space.high, (batch + 9, *shape)).astype(space.dtype))
    ours.calibrate(obs)
    plain = copy.deepcopy(ours).double()
    slopes = torch.from_numpy(rng.standard_normal((batch, ours.width)))

    found, wanted = ours(obs[:batch]), plain(obs[:batch].double())
    assert "_Passes" in found.grad_fn.name()
    assert "_Passes" not in wanted.grad_fn.name()
    for features in (found, wanted):
        (features * slopes).sum().backward()
    pairs = [(a.grad, b.grad) for a, b in zip(ours.parameters(), plain.parameters(), strict=True)]
    for one, other in [(found, wanted), *pairs]:
        assert (one - other).abs().max() < 1e-4 * other.abs().max()


@pytest.mark.parametrize("activation", ["relu", "swish", "tanh"])
def test_extreme_sums_are_activated_as_by_torch(activation):
    encoder = Encoder(Box(0, 1, (1,)), NetworkSettings(hidden=[16], activation=activation))
    obs = torch.tensor([[-1e6], [-70.0], [0.0], [70.0], [1e6], [torch.nan]])
    torch.testing.assert_close(encoder(obs), encoder.layers(obs), equal_nan=True)


@pytest.mark.parametrize("kind", ["adam", "rmsprop"])
def test_steps_are_torchs(kind):
    with weights_from(np.random.default_rng(0)):
        ours, inputs = torch.nn.Linear(5, 3), torch.randn(4, 7, 5)
    theirs = copy.deepcopy(ours)
    optimiser = Optimiser(ours, OptimiserSettings(kind=kind, decay=0.9, max_gradient_norm=1))
    twin = {
        "adam": torch.optim.Adam(theirs.parameters(), 0.1, betas=(0.9, 0.9)),
        "rmsprop": torch.optim.RMSprop(theirs.parameters(), 0.1, alpha=0.9),
    }[kind]
    for batch, size in zip(inputs, [10, 0.1, 3, 0.5], strict=True):
        optimiser.step(size * ours(batch).square().mean(), rate=0.1)
        twin.zero_grad()
        (size * theirs(batch).square().mean()).backward()
        torch.nn.utils.clip_grad_norm_(theirs.parameters(), 1)
        twin.step()
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict())
