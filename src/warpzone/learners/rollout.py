"""Collecting a rollout for PPO: what was seen and done, and what the critic made of it."""

import functools
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from warpzone.common.memory import check_memory
from warpzone.common.spaces import stack
from warpzone.learners.actions import masked
from warpzone.learners.encoders import Obs, leaves_of
from warpzone.learners.machine import joined, take_rows
from warpzone.learners.networks import ActorCritic
from warpzone.learners.runner import EnvRunner
from warpzone.learners.settings import PPOSettings, constant

_CRITIC_ROWS = 1024


class Rollout(NamedTuple):
    """The first four have a row for each step, and the rest are [time, env, ...]."""

    obs: Obs
    """With a frozen encoder, its features."""
    actions: Tensor
    outputs: Tensor
    """Masked."""
    forbidden: Tensor | None
    values: Tensor
    next_values: Tensor
    """Where a time limit ended an episode, that of its real last observation."""
    rewards: Tensor
    terminated: Tensor
    ended: Tensor
    """Whether the column goes on with another episode."""


@torch.no_grad()
def collect(
    runner: EnvRunner, network: ActorCritic, settings: PPOSettings, rng: np.random.Generator
) -> Rollout:
    observe = functools.partial(observed, network, encode=settings.hold_eyes)
    forward = functools.partial(network, is_encoded=settings.hold_eyes)
    seen, masks, steps = [], [], []
    for _ in range(settings.rollout_steps):
        obs, forbidden = observe(runner.obs), network.actions.forbidden(runner.masks)
        outputs, *shared = forward(obs) if settings.shared_critic else [network.policy(obs)]
        outputs = masked(outputs, forbidden)
        actions = network.actions.sample(outputs, rng)
        steps.append(runner.step(network.actions.to_env(actions)))
        seen.append((obs, actions, outputs, *shared))
        masks.append(forbidden)

    obs, actions, outputs, *parts = joined(seen)
    if not settings.shared_critic:  # it is quicker on a few large batches than on each step
        parts = [values_of(network, obs)]
    rewards, terminated, ended = (
        torch.as_tensor(np.stack([getattr(step, name) for step in steps]), device=network.device)
        for name in ("rewards", "terminated", "ended")
    )
    values = torch.cat(parts).view(*ended.shape, -1)
    next_values = torch.cat([values[1:], forward(observe(runner.obs))[1][None]])
    cut_short = [
        last for step in steps for env, last in step.final_obs.items() if not step.terminated[env]
    ]
    if cut_short:
        next_values[ended & ~terminated] = forward(observe(stack(cut_short)))[1]
    forbidden = _joined_masks(masks)
    return Rollout(
        obs, actions, outputs, forbidden, values, next_values, rewards.float(), terminated, ended
    )


def observed(network: ActorCritic, raw: object, encode: bool) -> Obs:
    obs = network.tensors(raw)
    return network.encode(obs) if encode else obs


def values_of(network: ActorCritic, obs: Obs, is_encoded: bool = False) -> Tensor:
    starts = range(0, len(leaves_of(obs)[0]), _CRITIC_ROWS)
    batches = (take_rows(obs, slice(at, at + _CRITIC_ROWS)) for at in starts)
    return torch.cat(
        [network(one, True)[1] if is_encoded else network.values(one) for one in batches]
    )


def _joined_masks(masks: list[Tensor | None]) -> Tensor | None:
    given = next((mask for mask in masks if mask is not None), None)
    if given is None:
        return None
    return torch.cat([torch.zeros_like(given) if mask is None else mask for mask in masks])


@torch.no_grad()
def check_rollout_memory(runner: EnvRunner, network: ActorCritic, settings: PPOSettings) -> None:
    obs_bytes = runner.obs_bytes
    if settings.hold_eyes:
        obs_bytes = network.encode(take_rows(network.tensors(runner.obs), slice(1))).nbytes
    row_bytes = 2 * (obs_bytes + 4 * network.actions.outputs) + 128
    each_step = row_bytes * runner.size + 2048
    check_memory("a rollout of {} steps", settings.rollout_steps, each_step, "--set rollout_steps")
    for name, part in (("bc", settings.bc), ("gail", settings.gail)):
        if part and (name == "gail" or part.strength != constant(0)):
            setting = f"--set {name}.batch_size"
            check_memory("a batch of {}", part.batch_size, 8 * row_bytes, setting)
