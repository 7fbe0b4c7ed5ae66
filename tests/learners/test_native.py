"""The compiled layers and the optimiser, each held to torch's own."""

import copy

import numpy as np
import pytest
import torch
from gymnasium.spaces import Box

from tests.toys import Echo, trained
from warpzone.jit.layers import chain as layers
from warpzone.learners.encoder import Encoder
from warpzone.learners.optimiser import Optimiser
from warpzone.learners.ppo import PPO
from warpzone.learners.settings import NetworkSettings, OptimiserSettings, PPOSettings
from warpzone.learners.weights import weights_from

SEEING = {"convolutions": [[16, 3, 3], [32, 3, 2]], "hidden": [48]}
NETWORKS = [
    ((4, 42, 42), SEEING | {"layer_norm": True}),
    ((30, 23, 3), SEEING | {"activation": "swish"}),
    ((20, 20), {"convolutions": [[32, 4, 2]], "hidden": [16], "activation": "tanh"}),
    ((4, 40, 44), {"convolutions": [[32, 8, 4], [64, 4, 2], [64, 3, 1]], "hidden": [80]}),
    ((53,), {"hidden": [32, 288, 16], "activation": "swish", "layer_norm": True}),
    ((3,), {"hidden": [16, 16], "activation": "tanh"}),
    ((320,), {"hidden": [32]}),
    ((600,), {"hidden": [128, 16], "layer_norm": True, "standardise": False}),
]


@pytest.mark.parametrize(
    ("batch", "parts", "heads"), [(1, 1, [3]), (11, 1, []), (271, 1, [16]), (38, 3, [17, 2])]
)
@pytest.mark.parametrize(("shape", "settings"), NETWORKS)
def test_compiled_layers_give_torchs_outputs_and_gradients(
    shape, settings, batch, parts, heads, monkeypatch
):
    cuts = [part * batch // parts for part in range(parts + 1)]
    monkeypatch.setattr(layers, "_cuts", lambda *_: cuts)
    rng = np.random.default_rng(0)
    space = Box(0, 255, shape, np.uint8) if len(shape) > 1 else Box(0, 5, shape)
    with weights_from(rng):
        ours = Encoder(space, NetworkSettings.parse(settings))
        ours.heads = torch.nn.ModuleList(torch.nn.Linear(ours.width, width) for width in heads)
        for weight in ours.parameters():
            weight.data += 0.05 * torch.randn_like(weight)
    given = rng.uniform(space.low, space.high, (batch + 9, *shape)).astype(space.dtype)
    if len(shape) == 3:
        given[::2, :, 5:30, 3:] = 77  # plain background, whose patches repeat
    if shape == (600,):
        given *= rng.random(given.shape) < 0.02  # long and mostly zeros
    obs = ours.arrange(given)
    ours.calibrate(obs)
    plain = copy.deepcopy(ours).double()
    slopes = torch.from_numpy(rng.standard_normal((batch, sum(heads) or ours.width)))

    found, wanted = (
        ours.read(obs[:batch], *ours.heads),
        plain.read(obs[:batch].double(), *plain.heads),
    )
    assert "_Passes" in found[0].grad_fn.name()
    assert "_Passes" not in wanted[0].grad_fn.name()
    found, wanted = torch.cat(found, 1), torch.cat(wanted, 1)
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


@pytest.mark.parametrize("like_unity", [False, True])
@pytest.mark.parametrize("width", [16, 15])
def test_the_compiled_ppo_update_is_the_plain_one(like_unity, width, monkeypatch):
    settings = PPOSettings.parse(
        {
            "network": {"hidden": [width], "activation": "tanh"},
            "shared_critic": not like_unity,
            # So much smoothing keeps steps in proportion to gradients.
            "optimiser": {"rate": 1.0, "smoothing": 1.0},
            **{"rollout_steps": 8, "batch_size": 50, "clip": 0.1, "entropy": 0.3},
            **{"clip_each_branch": like_unity, "clip_values": like_unity},
        }
    )
    compiled, (ours,) = trained(lambda: Echo("multi"), settings, steps=128)
    monkeypatch.setattr(PPO, "_update_compiled", PPO._update)
    plain, (theirs,) = trained(lambda: Echo("multi"), settings, steps=128)
    assert 0.1 < ours["clip_fraction"] < 0.95
    assert ours == pytest.approx(theirs, abs=1e-5)
    torch.testing.assert_close(compiled.network.state_dict(), plain.network.state_dict())
