"""PPO (Schulman et al.): play a rollout, estimate advantages, take clipped steps.

Cloning and GAIL are optional parts of the same loop.
"""

from contextlib import nullcontext
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from warpzone.errors import InputError
from warpzone.learners import losses
from warpzone.learners.actions import masked
from warpzone.learners.cloning import Cloner, Examples, minibatches
from warpzone.learners.encoders import MakeEncoder, Obs
from warpzone.learners.gail import GAIL
from warpzone.learners.learner import Learner
from warpzone.learners.machine import take_rows
from warpzone.learners.networks import ActorCritic
from warpzone.learners.optimiser import Optimiser
from warpzone.learners.overlap import Overlap
from warpzone.learners.rollout import Rollout, check_rollout_memory, collect
from warpzone.learners.runner import EnvRunner
from warpzone.learners.settings import PPOSettings, Progress
from warpzone.learners.state import restored, state_of
from warpzone.learners.uneven_rollout import UnevenCollector


class Samples(NamedTuple):
    """A row for each step of a rollout."""

    obs: Obs
    actions: Tensor
    forbidden: Tensor | None
    log_probs: Tensor
    """Of each part of the action that is clipped alone."""
    values: Tensor
    returns: Tensor
    advantages: Tensor
    """Of all the rewards together, standardised."""


class Outcome(NamedTuple):
    """Of one update."""

    entropy: Tensor
    value_loss: Tensor
    log_ratios: Tensor


class PPO(Learner):
    saved = ("runner", "network", "optimiser", "rng", "cloner", "gail")
    network: ActorCritic

    def __init__(
        self,
        runner: EnvRunner,
        network: ActorCritic,
        settings: PPOSettings,
        rng: np.random.Generator,
        examples: Examples | None = None,
        make_encoder: MakeEncoder | None = None,
    ) -> None:
        """`make_encoder` is for GAIL's discriminator."""
        self.runner, self.network, self.settings, self.rng = runner, network, settings, rng
        if settings.hold_eyes and not list(network.net.encoder.parameters()):
            raise InputError("hold_eyes freezes the encoder, but this one has no weights")
        network.use_bfloat16(settings.bfloat16)
        check_rollout_memory(runner, network, settings)
        self._overlap = Overlap.if_wanted(network, settings.overlap)
        self._waiting: Rollout | None = None
        self._uneven = UnevenCollector(runner, settings)
        self.optimiser = Optimiser(network, settings.optimiser, settings.bfloat16)
        self.cloner = self.gail = None
        if settings.bc and examples:
            self.cloner = Cloner(network, examples, settings.bc, rng)
        if settings.gail and examples:
            self.gail = GAIL(network, examples, settings.gail, rng, make_encoder)

    @property
    def is_pretraining(self) -> bool:
        return bool(self.cloner and self.cloner.is_pretraining)

    def advance(self, progress: Progress) -> dict[str, float]:
        """One epoch of cloning while any is left, and after that one rollout and its updates."""
        if self.cloner and self.is_pretraining:
            return self.cloner.pretrain_epoch(progress)
        if self.runner.review(progress.share):
            self._uneven.forget()
        if not self._overlap:
            return self._learn(self._collect(self.network, self.rng), progress)
        player, waiting = self._overlap.player(), self._waiting
        rng = np.random.default_rng(self.rng.integers(2**63))
        self._waiting, metrics = self._overlap.run(
            lambda: self._collect(player, rng),
            lambda: self._learn(waiting, progress) if waiting else {},
        )
        return metrics

    def finish(self, progress: Progress) -> dict[str, float]:
        waiting, self._waiting = self._waiting, None
        return self._learn(waiting, progress) if waiting else {}

    def _collect(self, network: ActorCritic, rng: np.random.Generator) -> Rollout:
        if self.runner.is_uneven:
            return self._uneven.collect(network, rng)
        return collect(self.runner, network, self.settings, rng)

    def _learn(self, rollout: Rollout, progress: Progress) -> dict[str, float]:
        settings = self.settings
        metrics = self.gail.update(rollout.obs, rollout.actions) if self.gail else {}
        strengths = [settings.reward_strength.at(progress)]
        strengths += [settings.gail.strength.at(progress)] if settings.gail else []
        samples = self._estimate(rollout, strengths)
        count = len(samples.actions)

        # An untrained critic's advantages are noise, which would undo what was cloned.
        critic_is_new = settings.bc and progress.is_warming_up(settings.bc.critic_steps, count)
        hold_policy = critic_is_new or not any(strengths)
        # In train mode, running statistics would move a policy that is held.
        with nullcontext() if hold_policy else self.network.learning(seed=progress.steps):
            for _ in range(settings.epochs):
                for rows in minibatches(self.rng.permutation(count), settings.batch_size):
                    last = self._update(Samples(*take_rows(samples, rows)), progress, hold_policy)
                    metrics |= self.cloner.remind(progress) if self.cloner else {}
        errors = (samples.returns - samples.values)[:, 0].var(correction=0)
        variance = samples.returns[:, 0].var(correction=0) + 1e-8
        changes = last.log_ratios.expm1()
        return metrics | {
            "entropy": last.entropy.item(),
            "value_loss": last.value_loss.item(),
            "kl": (changes - last.log_ratios).mean().item(),
            "clip_fraction": (changes.abs() > settings.clip.at(progress)).float().mean().item(),
            "explained_variance": 1 - (errors / variance).item(),
            "learning_rate": settings.optimiser.rate_at(progress),
        }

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
        mixed = advantages @ advantages.new_tensor(strengths)
        mixed = (mixed - mixed.mean()) / (mixed.std(correction=0) + 1e-8)
        values = rollout.values.flatten(0, 1)
        log_probs = self._evaluate(rollout.outputs, rollout.actions)[0].T.contiguous()
        given = rollout.obs, rollout.actions, rollout.forbidden
        return Samples(*given, log_probs, values, values + advantages, mixed)

    def _evaluate(self, outputs: Tensor, actions: Tensor) -> tuple[Tensor, Tensor]:
        log_probs, entropy = self.network.actions.evaluate(outputs, actions)
        if not self.settings.clip_each_branch and len(log_probs) > 1:
            log_probs = log_probs.sum(0, keepdim=True)
        return log_probs, entropy

    def _update(self, batch: Samples, progress: Progress, hold_policy: bool) -> Outcome:
        settings, clip = self.settings, self.settings.clip.at(progress)
        outputs, values = self.network(batch.obs, settings.hold_eyes, hold_policy)
        log_probs, entropy = self._evaluate(masked(outputs, batch.forbidden), batch.actions)
        log_ratios = log_probs - batch.log_probs.T
        value_clip = clip if settings.clip_values else None
        value_loss = losses.value_loss(values, batch.returns, batch.values, value_clip)
        loss = losses.clipped_policy_loss(log_ratios, batch.advantages, clip)
        loss = loss.sub(entropy, alpha=settings.entropy.at(progress))
        loss = (loss.detach() if hold_policy else loss).add(value_loss, alpha=settings.value_weight)
        self.optimiser.step(loss, settings.optimiser.rate_at(progress))
        return Outcome(entropy, value_loss, log_ratios)

    def state(self) -> dict[str, Any]:
        return super().state() | {"waiting": state_of(self._waiting)}

    def restore(self, state: dict[str, Any]) -> None:
        if waiting := state.get("waiting"):
            like = self._collect(self.network, self.rng)  # for its shapes
            self._waiting = restored(like, waiting)
            self.network.actions.check(self._waiting.actions)
        super().restore(state)
        self._uneven.forget()
