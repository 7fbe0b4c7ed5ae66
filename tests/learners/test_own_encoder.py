"""A user's module in place of the encoder."""

import copy

import numpy as np
import pytest
import torch
from torch import nn

from tests.learners.test_spaces import SMALL_GAIL, Nested, demonstrated
from tests.toys import CUES, Echo, best, dqn, learner_for, ppo, trained
from warpzone.common.spaces import stack
from warpzone.errors import InputError
from warpzone.learners.agent import Agent
from warpzone.learners.networks import average_weights

CLONING = {"epochs": 40, "rate": 0.01, "critic_steps": 9}


class Mine(nn.Module):
    def __init__(self, space, width=16):
        super().__init__()
        self.pixels = nn.Sequential(nn.Flatten(), nn.LazyLinear(width), nn.ReLU(), nn.Dropout(0.05))
        self.table = nn.Embedding(int(space["rest"][0].n), width)
        self.norm = nn.BatchNorm1d(width)

    def forward(self, obs):
        camera, (choice, number) = obs["camera"], obs["rest"]
        assert camera.shape[1:] == (16, 16, 3) and camera.max() <= 1
        assert (choice.dtype, number.dtype, number.ndim) == (torch.int64, torch.float32, 1)
        assert torch.is_grad_enabled() or not self.training
        return self.norm(self.pixels(camera / 8) + self.table(choice))


@pytest.mark.parametrize(
    ("settings", "steps"),
    [
        (dqn(overlap=True), 800),
        (ppo(optimiser={"kind": "muon", "rate": 0.01}), 1500),
        (ppo(shared_critic=True, gail=SMALL_GAIL, bc=CLONING, optimiser={"rate": 0.001}), 768),
    ],
)
def test_it_learns_and_is_needed_to_load_the_agent(settings, steps, tmp_path):
    pairs = demonstrated(Nested, lambda cue: cue - 1) if settings.imitates else None
    trained(Nested, settings, steps, pairs, encoder=Mine)[0].save(file := tmp_path / "agent")
    agent = Agent.load(file, Mine)
    assert best(agent, stack([Nested.show(cue) for cue in range(3)])).tolist() == [-1, 0, 1]
    assert agent.network.custom_encoder.norm.running_mean.any()
    with pytest.raises(InputError, match="give encoder=Mine again"):
        Agent.load(file)
    with pytest.raises(InputError, match=r"does not fit this encoder: \S*norm.bias is"):
        Agent.load(file, lambda space: Mine(space, 32))


def test_a_run_with_dropout_repeats_and_its_statistics_are_averaged():
    first, second = (trained(Nested, ppo(), 256, encoder=Mine)[0].network for _ in range(2))
    torch.testing.assert_close(first.state_dict(), second.state_dict(), rtol=0, atol=0)
    averaged = copy.deepcopy(first)
    averaged.custom_encoder.norm.reset_running_stats()
    average_weights(averaged, first, 0.25)
    mean, latest = averaged.custom_encoder.norm, first.custom_encoder.norm
    torch.testing.assert_close(mean.running_mean, latest.running_mean / 4)
    assert mean.num_batches_tracked == latest.num_batches_tracked > 0


def test_it_can_be_frozen():
    def encoder(space):
        return nn.Sequential(nn.Linear(3, 16), nn.Tanh())

    settings = ppo(shared_critic=True, hold_eyes=True)
    before, after = (trained(Echo, settings, steps, encoder=encoder)[0] for steps in (0, 2500))
    assert best(after, CUES).tolist() == [-1, 0, 1]
    assert torch.equal(*(one.network.custom_encoder[0].weight for one in (before, after)))
    with pytest.raises(InputError, match="this one has no weights"):
        learner_for(Echo, settings)


@pytest.mark.parametrize(
    ("encoder", "cause"),
    [
        (nn.Identity(), "must make a module"),
        (lambda space: None, "must make a torch.nn.Module, not None"),
        (lambda space: np.ravel, "must make a torch.nn.Module"),
        (lambda space: nn.Linear(4, 8), "Linear fails on a batch of Box.*cannot be multiplied"),
        (lambda space: nn.Flatten(0), r"float32 \[batch, features\].* \[6\]"),
        (lambda space: nn.LSTM(3, 8), "must return a tensor, not a tuple"),
    ],
)
def test_one_that_cannot_work_is_refused_with_the_cause(encoder, cause):
    with pytest.raises(InputError, match=cause):
        learner_for(Echo, ppo(), encoder=encoder)
