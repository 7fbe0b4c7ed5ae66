import math

import numpy as np
import pytest
import torch
from gymnasium.spaces import Box, MultiDiscrete
from torch import tensor

from warpzone.learners import losses
from warpzone.learners.actions import Actions
from warpzone.learners.optimiser import orthogonalised
from warpzone.learners.settings import PPOSettings, Progress


def test_double_dqn_values_the_online_choice_and_not_the_targets_maximum():
    online, target = tensor([[5.0, 1.0], [0.0, 1.0]]), tensor([[2.0, 10.0], [7.0, 3.0]])
    rewards, discounts = tensor([1.0, 1.0]), tensor([0.5, 0.0])
    assert losses.q_targets(rewards, discounts, online, target).tolist() == [2.0, 1.0]
    assert losses.q_targets(rewards, discounts, target, target).tolist() == [6.0, 1.0]


@pytest.mark.parametrize(
    ("terminated", "ended", "expected"),
    [
        # The one-step errors are 1 + 1 - 1, then 2 + 4 - 2 (2 - 2 if terminal), then 3 + 3 - 4.
        (False, False, [1 + 0.25 * 4.5, 4.5, 2]),
        (False, True, [1 + 0.25 * 4, 4, 2]),
        (True, True, [1, 0, 2]),
    ],
)
def test_advantages_bootstrap_a_time_limit_but_never_cross_an_end(terminated, ended, expected):
    def column(*values):
        return tensor(values).view(3, 1, 1).float()

    estimates = losses.advantages(
        rewards=column(1, 2, 3),
        values=column(1, 2, 4),
        next_values=column(2, 8, 6),
        terminated=tensor([[False], [terminated], [False]]),
        ended=tensor([[False], [ended], [False]]),
        gammas=tensor([0.5]),
        gae_lambda=0.5,
    )
    assert estimates.flatten().tolist() == expected


@pytest.mark.parametrize(
    ("ratio", "advantage", "loss", "slope"),
    [(1.5, 2, -2.4, 0), (0.5, 2, -1, -1), (1.5, -2, 3, 3), (0.5, -2, 1.6, 0), (1, 2, -2, -2)],
)
def test_clipping_is_pessimistic(ratio, advantage, loss, slope):
    log_ratios = tensor([ratio]).log().requires_grad_()
    result = losses.clipped_policy_loss(log_ratios, tensor([advantage]), clip=0.2)
    result.backward()
    assert (result.item(), log_ratios.grad.item()) == pytest.approx((loss, slope))


def test_value_clipping_takes_the_larger_error():
    arguments = tensor([1.0]), tensor([2.0]), tensor([0.0])
    assert losses.value_loss(*arguments, clip=None).item() == 1
    assert losses.value_loss(*arguments, clip=0.5).item() == 2.25


def test_gail_loss_and_rewards():
    three_quarters = tensor([math.log(3)])
    loss = losses.discriminator_loss(three_quarters, tensor([0.0]))
    assert loss.item() == pytest.approx(-math.log(0.75) - math.log(0.5))
    assert losses.positive_gail_rewards(three_quarters).item() == pytest.approx(math.log(4))
    assert losses.centred_gail_rewards(tensor([5.0, 7.0])).tolist() == [-1, 1]


def test_branches_of_different_sizes():
    choices = Actions(MultiDiscrete([2, 3]))
    outputs = tensor([[1.0, 3.0, 99.0, 1.0, 1.0, 2.0]]).log()  # the 99 is padding
    log_probs, entropy = choices.evaluate(outputs, tensor([[1, 0]]))
    assert log_probs.exp().flatten().tolist() == pytest.approx([0.75, 0.25])
    assert entropy.item() == pytest.approx(0.5623 + 1.0397, abs=1e-3)
    cross_entropy = choices.cloning_loss(outputs, tensor([[1, 0]])).item()
    assert cross_entropy == pytest.approx(-(math.log(0.75) + math.log(0.25)) / 2)
    drawn = choices.sample(outputs.expand(20_000, -1), np.random.default_rng(0)).numpy()
    assert np.bincount(drawn[:, 0]) / 20_000 == pytest.approx([0.25, 0.75], abs=0.015)
    assert np.bincount(drawn[:, 1]) / 20_000 == pytest.approx([0.25, 0.25, 0.5], abs=0.015)


def test_continuous_cloning_is_squared_error():
    loss = Actions(Box(-1, 1, (2,))).cloning_loss(tensor([[0.5, 0.0]]), tensor([[-0.5, 0.5]]))
    assert loss.item() == (1 + 0.25) / 2


@pytest.mark.parametrize("shape", [(8, 12), (8, 100), (100, 8)])
def test_muon_keeps_directions_and_evens_out_their_sizes(shape):
    matrix = torch.randn(shape, generator=torch.Generator().manual_seed(0))
    left, _, right = torch.linalg.svd(matrix, full_matrices=False)
    uneven = left @ torch.diag(torch.logspace(0, -2, 8)) @ right
    sizes = left.T @ orthogonalised(uneven) @ right.T
    assert torch.allclose(sizes, torch.diag(sizes.diag()), atol=0.01)
    assert 0.6 < sizes.diag().min() < sizes.diag().max() < 1.25


def test_schedules():
    ppo = PPOSettings.parse(
        {
            "clip": "3e-1",  # as YAML reads it
            "entropy": {"start": 1, "end": 0, "share": 0.5},
            "reward_strength": {"start": 0, "end": 2, "steps": 100},
        }
    )
    early, late = Progress(steps=25, share=0.1), Progress(steps=500, share=0.9)
    assert [ppo.clip.at(early), ppo.entropy.at(early), ppo.reward_strength.at(early)] == [
        0.3,
        0.8,
        0.5,
    ]
    assert [ppo.clip.at(late), ppo.entropy.at(late), ppo.reward_strength.at(late)] == [0.3, 0, 2]
