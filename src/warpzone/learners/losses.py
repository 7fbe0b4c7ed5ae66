"""The learners' maths, as pure functions."""

import torch
from torch import Tensor
from torch.nn.functional import kl_div, mse_loss, softplus


def q_targets(
    rewards: Tensor, discounts: Tensor, next_q_choosing: Tensor, next_q_target: Tensor
) -> Tensor:
    """One network picks the next action and the target network values it.

    Double DQN (van Hasselt et al.) picks with the online network, and plain DQN with the target.
    `rewards` and `discounts` are [batch], with a discount of 0 after a terminal step.
    """
    chosen = next_q_choosing.argmax(1, keepdim=True)
    return rewards + discounts * next_q_target.gather(1, chosen)[:, 0]


def advantages(
    rewards: Tensor,
    values: Tensor,
    next_values: Tensor,
    terminated: Tensor,
    ended: Tensor,
    gammas: Tensor,
    gae_lambda: float,
) -> Tensor:
    """Generalised advantage estimates (Schulman et al.), as [time, env, reward] like the inputs.

    The flags are [time, env]. An episode that ended by a time limit still has a future, so
    `next_values` must there be the value of its real last observation.
    """
    estimates = rewards + gammas * next_values * ~terminated[..., None] - values
    carried = gammas * gae_lambda * ~ended[..., None]
    for time in reversed(range(len(estimates) - 1)):
        estimates[time].addcmul_(carried[time], estimates[time + 1])
    return estimates


def clipped_policy_loss(log_ratios: Tensor, advantages: Tensor, clip: float) -> Tensor:
    """The negative of PPO's clipped objective (Schulman et al.)."""
    ratios = log_ratios.exp()
    unclipped = ratios * advantages
    # It is the lesser only where it is flat, so its gradient need not be worked out.
    clipped = ratios.detach().clamp(1 - clip, 1 + clip) * advantages
    return -torch.where(clipped < unclipped, clipped, unclipped).mean()


def value_loss(values: Tensor, returns: Tensor, old_values: Tensor, clip: float | None) -> Tensor:
    if clip is None:
        return mse_loss(values, returns)
    clipped = old_values + (values - old_values).clamp(-clip, clip)
    return torch.maximum((values - returns).square(), (clipped - returns).square()).mean()


def kl_from_teacher(logits: Tensor, teacher_logits: Tensor) -> Tensor:
    """The mean of KL(teacher || student)."""
    return kl_div(logits.log_softmax(1), teacher_logits.softmax(1), reduction="batchmean")


def discriminator_loss(expert_logits: Tensor, policy_logits: Tensor) -> Tensor:
    """-ln D(expert) - ln(1 - D(policy)), where D is the sigmoid and high means expert."""
    return softplus(-expert_logits).mean() + softplus(policy_logits).mean()


def positive_gail_rewards(logits: Tensor) -> Tensor:
    """-ln(1 - D) (Ho and Ermon). It is never negative, so any longer episode earns more."""
    return softplus(logits)


def centred_gail_rewards(logits: Tensor) -> Tensor:
    """ln D - ln(1 - D), less its mean over the rollout.

    A typical step then earns nothing, so neither stalling nor ending early pays by itself.
    """
    return logits - logits.mean()
