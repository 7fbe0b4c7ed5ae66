"""PPO (Schulman et al.): play a rollout, estimate advantages, take clipped steps.

Cloning and GAIL are optional parts of the same loop.
"""

import math
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from warpzone.common.memory import check_memory
from warpzone.jit.layers import choices
from warpzone.learners import losses
from warpzone.learners.actions import Choices
from warpzone.learners.cloning import Cloner, Examples
from warpzone.learners.gail import GAIL
from warpzone.learners.learner import Learner
from warpzone.learners.machine import joined, take_rows
from warpzone.learners.networks import ActorCritic, use_bfloat16
from warpzone.learners.optimiser import Optimiser
from warpzone.learners.overlap import Overlap
from warpzone.learners.runner import EnvRunner
from warpzone.learners.settings import PPOSettings, Progress, constant
from warpzone.learners.state import restored
from warpzone.mario import sketch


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


Outcome = tuple[float, float, np.ndarray]
"""Of an update: the entropy, the value loss, and the log-ratios of new chances to old."""


class PPO(Learner):
    saved = ("arena", "network", "optimiser", "rng", "cloner", "gail")

    def __init__(
        self,
        arena: EnvRunner,
        network: ActorCritic,
        settings: PPOSettings,
        rng: np.random.Generator,
        examples: Examples | None = None,
    ) -> None:
        self.arena, self.network, self.settings, self.rng = arena, network, settings, rng
        check_rollout_memory(arena, settings)
        use_bfloat16(network, settings.bfloat16)
        self._overlap = Overlap.if_wanted(network, settings.overlap)
        self._waiting: Rollout | None = None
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
        if not self._overlap:
            return self._learn(self._play(self.network, self.rng), progress)
        player, waiting = self._overlap.player(), self._waiting
        rng = np.random.default_rng(self.rng.integers(2**63))
        self._waiting, metrics = self._overlap.run(
            lambda: self._play(player, rng),
            lambda: self._learn(waiting, progress) if waiting else {},
        )
        return metrics

    def state(self) -> dict[str, Any]:
        waiting = self._waiting._asdict() if self._waiting else {}
        return super().state() | {"waiting": {k: v.cpu().numpy() for k, v in waiting.items()}}

    def restore(self, state: dict[str, Any]) -> None:
        if waiting := state.get("waiting"):
            # Compiled code trusts a rollout's shapes and actions, so hold it to a real one.
            like = self._play(self.network, self.rng)
            stored = map(restored, (one.cpu().numpy() for one in like), Rollout(**waiting))
            self._waiting = Rollout(*(torch.tensor(one, device=like.obs.device) for one in stored))
            self.network.actions.judge(self._waiting.outputs, self._waiting.actions)
        super().restore(state)

    def _learn(self, rollout: Rollout, progress: Progress) -> dict[str, float]:
        settings = self.settings
        metrics = self.gail.update(rollout.obs, rollout.actions) if self.gail else {}
        strengths = [settings.reward_strength.at(progress)]
        strengths += [settings.gail.strength.at(progress)] if settings.gail else []
        samples = self._estimate(rollout, strengths)

        # An untrained critic's advantages are noise, which would undo what was cloned.
        critic_is_new = bool(settings.bc and progress.steps < settings.bc.critic_steps)
        hold_policy = critic_is_new or not any(strengths)
        count = len(samples.obs)
        is_compiled = samples.obs.is_cpu and isinstance(self.network.actions, Choices)
        update = self._update_compiled if is_compiled and not hold_policy else self._update
        for _ in range(settings.epochs):
            order = self.rng.permutation(count)
            for rows in np.array_split(order, math.ceil(count / settings.batch_size)):
                outcome = update(samples, rows, progress, hold_policy)
                metrics |= self.cloner.remind(progress) if self.cloner else {}
        metrics |= _describe(*outcome, settings.clip.at(progress))
        misses = (samples.returns - samples.values)[:, 0].var(correction=0)
        spread = samples.returns[:, 0].var(correction=0) + 1e-8
        return metrics | {"explained_variance": 1 - (misses / spread).item()}

    @torch.no_grad()
    def _play(self, network: ActorCritic, rng: np.random.Generator) -> Rollout:
        def arrange(obs: np.ndarray) -> Tensor:
            batch = network.encoder.arrange(obs)
            return network.encoder.sketch(batch) if self.settings.hold_eyes else batch

        arena = self.arena
        seen, steps = [], []
        for _ in range(self.settings.rollout_steps):
            obs = arrange(arena.obs)
            outputs, *worth = [network.policy(obs)] if network.critic else network(obs)
            actions = network.actions.sample(outputs, rng)
            steps.append(arena.step(network.actions.for_env(actions)))
            seen.append((obs, actions, outputs, *worth))
        obs, actions, outputs, *worth = map(joined, zip(*seen, strict=True))
        if network.critic:  # which is quicker on a few large batches than on each step
            worth = [network.critic.read(part, network.value_head)[0] for part in obs.split(1024)]
        rewards, terminated, ended = (
            torch.as_tensor(np.stack([getattr(step, name) for step in steps]), device=obs.device)
            for name in ("rewards", "terminated", "ended")
        )
        values = torch.cat(worth).view(*ended.shape, -1)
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

    def _update(
        self, samples: Samples, rows: np.ndarray, progress: Progress, hold_policy: bool
    ) -> Outcome:
        settings, batch = self.settings, Samples(*(take_rows(values, rows) for values in samples))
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
        return entropy.item(), value_loss.item(), log_ratios.numpy(force=True)

    def _update_compiled(
        self, samples: Samples, rows: np.ndarray, progress: Progress, _: bool
    ) -> Outcome:
        """The same step, for discrete actions on a CPU."""
        settings, actions = self.settings, self.network.actions
        assert isinstance(actions, Choices)
        clip = settings.clip.at(progress)
        (outputs, values), set_gradients = self.network.forward_by_hand(
            take_rows(samples.obs, rows)
        )
        loss, entropy, log_ratios, by_logits = choices.policy_loss(
            outputs.reshape(len(rows), actions.branches, -1),
            actions.sizes,
            (samples.actions.numpy(), samples.log_chances.numpy(), samples.gains.numpy()),
            rows,
            clip,
            settings.clip_each_branch,
            settings.entropy.at(progress),
        )
        value_loss, by_values = choices.value_loss(
            values,
            (samples.returns.numpy(), samples.values.numpy()),
            rows,
            clip if settings.clip_values else math.inf,
            settings.value_weight,
        )
        loss += settings.value_weight * value_loss
        gradients = by_logits.reshape(outputs.shape), by_values
        rate = settings.optimiser.rate.at(progress)
        self.optimiser.step_by_hand(loss, lambda: set_gradients(gradients), rate)
        return entropy, value_loss, log_ratios


def check_rollout_memory(arena: EnvRunner, settings: PPOSettings) -> None:
    obs_bytes = 4 * sketch.SIZE if settings.hold_eyes else arena.obs[0].nbytes
    row_bytes, steps = 2 * obs_bytes + 128, settings.rollout_steps
    check_memory(
        "a rollout of {} steps", steps, row_bytes * arena.size + 2048, "--set rollout_steps"
    )
    for name, part in (("bc", settings.bc), ("gail", settings.gail)):
        if part and (name == "gail" or part.strength != constant(0)):
            check_memory(
                "a batch of {}", part.batch_size, 8 * row_bytes, f"--set {name}.batch_size"
            )


def _describe(entropy: float, loss: float, log_ratios: np.ndarray, clip: float) -> dict[str, float]:
    changes = np.expm1(log_ratios)
    return {
        "entropy": entropy,
        "value_loss": loss,
        "kl": (changes - log_ratios).mean().item(),
        "clip_fraction": (np.abs(changes) > clip).mean().item(),
    }
