"""The compiled layers and the optimiser, each held to torch's own."""

import copy

import numpy as np
import pytest
import torch
from gymnasium.spaces import Box
from torch import nn

from warpzone.jit.layers import chain, steps
from warpzone.jit.layers.compiled import compiled
from warpzone.jit.layers.modules import IMPOSSIBLE, LogProbs
from warpzone.learners.encoders import calibrate
from warpzone.learners.networks import whole_net
from warpzone.learners.optimiser import Optimiser
from warpzone.learners.settings import NetworkSettings, OptimiserSettings
from warpzone.learners.weights import ACTIVATIONS, weights_from

SEEING = {"convolutions": [[16, 3, 3], [32, 3, 2]], "hidden": [48]}
NETWORKS = [
    ((4, 42, 42), SEEING | {"layer_norm": True}),
    ((30, 23, 3), SEEING | {"activation": "swish"}),
    ((20, 20), {"convolutions": [[32, 4, 2]], "hidden": [16], "activation": "tanh"}),
    ((4, 40, 44), {"convolutions": [[32, 8, 4], [64, 4, 2], [64, 3, 1]], "hidden": [80]}),
    ((24, 24, 3), SEEING | {"picture_activation": "leaky_relu", "picture_features": 64}),
    ((53,), {"hidden": [32, 288, 16], "activation": "swish", "layer_norm": True}),
    ((3,), {"hidden": [16, 16], "activation": "tanh"}),
    ((320,), {"hidden": [32]}),
    ((600,), {"hidden": [128, 16], "layer_norm": True, "standardise": False}),
]


def is_compiled(outputs):
    """Whether the compiled passes are anywhere in the graph that led to them."""
    waiting = [outputs.grad_fn]
    while waiting:
        if (node := waiting.pop()) is not None:
            if "_Function" in node.name():
                return True
            waiting += [parent for parent, _ in node.next_functions]
    return False


def assert_same_as_in_float64(ours, inputs):
    plain = copy.deepcopy(ours).double()
    found, wanted = ours(inputs), plain(inputs.double())
    found, wanted = (torch.cat(x, 1) if isinstance(x, tuple) else x for x in (found, wanted))
    assert not is_compiled(wanted)
    grads = torch.from_numpy(np.random.default_rng(0).standard_normal(wanted.shape))
    for outputs in (found, wanted):
        (outputs * grads).sum().backward()
    pairs = [(a.grad, b.grad) for a, b in zip(ours.parameters(), plain.parameters(), strict=True)]
    for one, other in [(found, wanted), *pairs]:
        assert (one - other).abs().max() < 1e-4 * other.abs().max()
    return found


@pytest.mark.parametrize(
    ("batch", "parts", "heads"), [(1, 1, [3]), (11, 1, []), (271, 1, [16]), (38, 3, [17, 2])]
)
@pytest.mark.parametrize(("shape", "settings"), NETWORKS)
def test_compiled_layers_give_torchs_outputs_and_gradients(
    shape, settings, batch, parts, heads, monkeypatch
):
    cuts = [part * batch // parts for part in range(parts + 1)]
    monkeypatch.setattr(chain, "_cuts", lambda *_: cuts)
    rng = np.random.default_rng(0)
    space = Box(0, 255, shape, np.uint8) if len(shape) > 1 else Box(0, 5, shape)
    named = {f"head{number}": (width, 1.0) for number, width in enumerate(heads)}
    with weights_from(rng):
        ours = whole_net(space, NetworkSettings.parse(settings), None, **named)
        ours = ours if heads else compiled(nn.Sequential(ours.encoder, ours.mlp.hidden))
        for weight in ours.parameters():
            weight.data += 0.05 * torch.randn_like(weight)
    given = rng.uniform(space.low, space.high, (batch + 9, *shape)).astype(space.dtype)
    if len(shape) == 3:
        given[::2, :, 5:30, 3:] = 77  # plain background, whose patches repeat
    obs = torch.from_numpy(given)
    if shape == (600,):
        obs *= torch.from_numpy(rng.random(given.shape) < 0.02)  # long and mostly zeros
    else:
        calibrate(ours, space, obs)
    assert is_compiled(assert_same_as_in_float64(ours, obs[:batch]))


def conv(channels, size, **options):
    first, second = nn.Conv2d(channels, 16, size, 2, **options), nn.Conv2d(16, 32, 2)
    return first, nn.ReLU(), second, nn.Tanh(), nn.Flatten(), nn.LazyLinear(5)


@pytest.mark.parametrize(
    ("shape", "layers", "helps"),
    [
        ((3, 20, 23), lambda: conv(3, 5), True),
        ((4, 20, 20), lambda: conv(4, 8), True),
        ((1, 20, 20), lambda: conv(1, 3), True),
        ((1, 20, 20), lambda: conv(1, 8), False),
        ((3, 20, 20), lambda: conv(3, 3, padding=1), False),
        ((3, 20, 20), lambda: conv(3, 3, bias=False), False),
        ((7,), lambda: (nn.Linear(7, 16), *[nn.ReLU(), nn.Linear(16, 16)] * 2), True),
        ((7,), lambda: (nn.Linear(7, 16), nn.LeakyReLU(0.2)), False),
        ((7,), lambda: (nn.Linear(7, 16), nn.LayerNorm(16, eps=0.1), nn.ReLU()), False),
        ((2, 7), lambda: (nn.Linear(7, 16), nn.ReLU()), False),
    ],
)
def test_any_module_keeps_its_parameters_and_results(shape, layers, helps):
    with weights_from(np.random.default_rng(0)):
        theirs, inputs = nn.Sequential(nn.Sequential(*layers())), torch.rand(9, *shape)
        before = theirs(inputs)
    weights = theirs.state_dict(keep_vars=True)
    ours = compiled(theirs)
    assert {name: id(one) for name, one in ours.state_dict(keep_vars=True).items()} == {
        name: id(one) for name, one in weights.items()
    }
    found = assert_same_as_in_float64(ours, inputs)
    torch.testing.assert_close(found, before)
    assert is_compiled(found) == helps


@pytest.mark.parametrize("activation", ACTIVATIONS.values())
def test_extreme_sums_are_activated_as_by_torch(activation):
    plain = nn.Sequential(nn.Linear(1, 16), activation())
    obs = torch.tensor([[-1e6], [-70.0], [0.0], [70.0], [1e6], [torch.nan]])
    torch.testing.assert_close(compiled(plain)(obs), plain(obs), equal_nan=True)


def test_compiled_log_probabilities_are_torchs():
    rng, plain = np.random.default_rng(0), LogProbs([2, 5, 1, 3])
    choices = torch.from_numpy(rng.integers([2, 4, 1, 3], size=(30, 4)))
    logits = 3 * rng.standard_normal((30, 20), np.float32)
    logits[::2, 9] = IMPOSSIBLE
    weights, results = torch.from_numpy(rng.random((4, 30), np.float32)), []
    for layer in (compiled(plain), plain):
        given = torch.tensor(logits, requires_grad=True)
        log_probs, entropy = layer(given, choices)
        assert is_compiled(entropy) == (layer is not plain)
        ((log_probs * weights).sum() + 7 * entropy).backward()
        results.append((log_probs, entropy, given.grad))
    torch.testing.assert_close(*results)


@pytest.mark.parametrize("compiled_below", [0, 100])
@pytest.mark.parametrize("kind", ["adam", "rmsprop"])
def test_steps_are_torchs(kind, compiled_below, monkeypatch):
    monkeypatch.setattr(steps, "_NUMBERS_WORTH_THREADS", compiled_below)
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
