"""PPO (Schulman et al.): play a rollout, estimate advantages, take clipped steps.

Cloning and GAIL are optional parts of the same loop.
"""

import math
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from warpzone.learners import losses
from warpzone.learners.arena import Arena
from warpzone.learners.cloning import Cloner, Examples
from warpzone.learners.gail import GAIL
from warpzone.learners.networks import ActorCritic
from warpzone.learners.optimiser import Optimiser
from warpzone.learners.settings import PPOSettings, Progress
from warpzone.learners.state import Stateful


class Rollout(NamedTuple):
    """The first three have a row for each step, and the rest are [time, env, ...]."""

    obs: Tensor
    actions: Tensor
    outputs: Tensor
    values: Tensor
    next_values: Tensor
    rewards: Tensor
    terminated: Tensor
    ended: Tensor


class Samples(NamedTuple):
    obs: Tensor
    actions: Tensor
    log_chances: Tensor
    values: Tensor
    returns: Tensor
    gains: Tensor
    """Standardised advantages."""


class PPO(Stateful):
    saved = ("arena", "network", "optimiser", "rng", "cloner", "gail")

    def __init__(
        self,
        arena: Arena,
        network: ActorCritic,
        settings: PPOSettings,
        rng: np.random.Generator,
        examples: Examples | None = None,
    ) -> None:
        self.arena, self.network, self.settings, self.rng = arena, network, settings, rng
        self.optimiser = Optimiser(network, settings.optimiser)
        self.cloner = self.gail = None
        if settings.bc and examples:
            self.cloner = Cloner(network, examples, settings.bc, rng)
        if settings.gail and examples:
            self.gail = GAIL(arena.spaces[0], network.actions, examples, settings.gail, rng)

    @property
    def is_pretraining(self) -> bool:
        return bool(self.cloner and self.cloner.is_pretraining)

    def advance(self, progress: Progress) -> dict[str, float]:
        """One epoch of cloning while any is left, and after that one rollout and its updates."""
        if self.cloner and self.is_pretraining:
            return self.cloner.pretrain_epoch()
        settings = self.settings
        rollout = self._play()
        metrics = self.gail.update(rollout.obs, rollout.actions) if self.gail else {}
        strengths = [settings.reward_strength.at(progress)]
        strengths += [settings.gail.strength.at(progress)] if settings.gail else []
        samples = self._estimate(rollout, strengths)

        # An untrained critic's advantages are noise, which would undo what was cloned.
        critic_is_new = bool(settings.bc and progress.steps < settings.bc.critic_steps)
        hold_policy = critic_is_new or not any(strengths)
        count = len(samples.obs)
        for _ in range(settings.epochs):
            order = torch.as_tensor(self.rng.permutation(count), device=samples.obs.device)
            for rows in order.tensor_split(math.ceil(count / settings.batch_size)):
                batch = Samples(*(_pick(values, rows) for values in samples))
                outcome = self._update(batch, progress, hold_policy)
                metrics |= self.cloner.remind(progress) if self.cloner else {}
        metrics |= _describe(*outcome, settings.clip.at(progress))
        misses = (samples.returns - samples.values)[:, 0].var(correction=0)
        spread = samples.returns[:, 0].var(correction=0) + 1e-8
        return metrics | {"explained_variance": 1 - (misses / spread).item()}

    @torch.no_grad()
    def _play(self) -> Rollout:
        network, arena, arrange = self.network, self.arena, self.network.encoder.arrange
        seen, steps = [], []
        for _ in range(self.settings.rollout_steps):
            obs = arrange(arena.obs)
            outputs, values = network(obs)
            actions = network.actions.sample(outputs, self.rng)
            steps.append(arena.step(network.actions.for_env(actions)))
            seen.append((obs, actions, outputs, values))
        obs, actions, outputs, values = (torch.cat(column) for column in zip(*seen, strict=True))
        rewards, terminated, ended = (
            torch.as_tensor(np.stack([getattr(step, name) for step in steps]), device=obs.device)
            for name in ("rewards", "terminated", "ended")
        )
        values = values.view(*ended.shape, -1)
        next_values = torch.cat([values[1:], network(arrange(arena.obs))[1][None]])
        cut_short = [
            last
            for step in steps
            for env, last in step.final_obs.items()
            if not step.terminated[env]
        ]
        if cut_short:
            next_values[ended & ~terminated] = network(arrange(np.stack(cut_short)))[1]
        return Rollout(
            obs, actions, outputs, values, next_values, rewards.float(), terminated, ended
        )

    @torch.no_grad()
    def _estimate(self, rollout: Rollout, strengths: list[float]) -> Samples:
        settings = self.settings
        rewards, gammas = [rollout.rewards * settings.reward_scale], [settings.gamma]
        if self.gail and settings.gail:
            rewards.append(self.gail.rewards(rollout.obs, rollout.actions).view_as(rollout.rewards))
            gammas.append(settings.gail.gamma)
        advantages = losses.advantages(
            torch.stack(rewards, dim=-1),
            rollout.values,
            rollout.next_values,
            rollout.terminated,
            rollout.ended,
            rollout.values.new_tensor(gammas),
            settings.gae_lambda,
        ).flatten(0, 1)
        gains = advantages @ advantages.new_tensor(strengths)
        gains = (gains - gains.mean()) / (gains.std(correction=0) + 1e-8)
        values = rollout.values.flatten(0, 1)
        log_chances = self.network.actions.judge(rollout.outputs, rollout.actions)[0].T.contiguous()
        return Samples(
            rollout.obs, rollout.actions, log_chances, values, values + advantages, gains
        )

    def _update(self, batch: Samples, progress: Progress, hold_policy: bool) -> tuple[Tensor, ...]:
        settings = self.settings
        clip = settings.clip.at(progress)
        outputs, values = self.network(batch.obs, hold_policy)
        log_chances, entropy = self.network.actions.judge(outputs, batch.actions)
        log_ratios = log_chances - batch.log_chances.T
        if not settings.clip_each_branch:
            log_ratios = log_ratios.sum(0)
        value_clip = clip if settings.clip_values else None
        value_loss = losses.value_loss(values, batch.returns, batch.values, value_clip)
        loss = settings.value_weight * value_loss
        if not hold_policy:
            loss = loss + losses.clipped_policy_loss(log_ratios, batch.gains, clip)
            loss = loss - settings.entropy.at(progress) * entropy
        self.optimiser.step(loss, settings.optimiser.rate.at(progress))
        return entropy, value_loss, log_ratios


@torch.no_grad()
def _describe(entropy: Tensor, loss: Tensor, log_ratios: Tensor, clip: float) -> dict[str, float]:
    changes = log_ratios.expm1()
    return {
        "entropy": entropy.item(),
        "value_loss": loss.item(),
        "kl": (changes - log_ratios).mean().item(),
        "clip_fraction": (changes.abs() > clip).float().mean().item(),
    }


def _pick(values: Tensor, rows: Tensor) -> Tensor:
    if values.ndim < 4 or values.is_contiguous():
        return values.index_select(0, rows)
    # Taken in the order in which they lie in memory, pictures are copied as whole rows.
    return values.permute(0, 2, 3, 1).index_select(0, rows).permute(0, 3, 1, 2)
