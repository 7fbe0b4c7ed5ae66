"""DAgger (Ross et al.): a student plays, and learns what a teacher would have done in its place.

The teacher may see privileged state, where the student sees only its observations.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from gymnasium.spaces import Discrete
from torch import Tensor
from torch.nn.functional import mse_loss

from warpzone.errors import InputError
from warpzone.learners.actions import masked
from warpzone.learners.cloning import minibatches
from warpzone.learners.learner import Learner
from warpzone.learners.losses import kl_from_teacher
from warpzone.learners.machine import joined, take_rows
from warpzone.learners.networks import ActorCritic
from warpzone.learners.optimiser import Optimiser
from warpzone.learners.rollout import check_rollout_memory
from warpzone.learners.runner import EnvRunner
from warpzone.learners.settings import DistilSettings, PPOSettings, Progress


class Distiller(Learner):
    """An encoder with a `distiller` attribute is taught by that subclass instead."""

    saved = ("runner", "network", "optimiser", "rng")
    network: ActorCritic

    def __init__(
        self,
        runner: EnvRunner,
        network: ActorCritic,
        teacher: ActorCritic,
        teachers_view: Callable[[], Any],
        settings: PPOSettings,
        distil: DistilSettings,
        rng: np.random.Generator,
    ) -> None:
        runner.require_even("distil")
        if not isinstance(runner.spaces[1], Discrete):
            raise InputError(f"distil needs Discrete actions, not {runner.spaces[1]}")
        check_rollout_memory(runner, network, settings)
        self.runner, self.network, self.settings, self.rng = runner, network, settings, rng
        self.teacher = teacher.requires_grad_(False)
        self.teachers_view, self.distil = teachers_view, distil
        network.use_bfloat16(settings.bfloat16)
        self.optimiser = Optimiser(network, settings.optimiser, settings.bfloat16)

    def advance(self, progress: Progress) -> dict[str, float]:
        """One rollout, and the updates from it."""
        settings, samples = self.settings, self.collect(progress)
        rate = settings.optimiser.rate_at(progress)
        with self.network.learning(seed=progress.steps):
            for _ in range(settings.epochs):
                for rows in minibatches(self.rng.permutation(len(samples[1])), settings.batch_size):
                    loss, metrics = self.loss(*take_rows(samples, rows))
                    self.optimiser.step(loss, rate)
        return {name: value.item() for name, value in metrics.items()} | {"learning_rate": rate}

    @torch.no_grad()
    def collect(self, progress: Progress) -> tuple[Any, ...]:
        """The arguments of `loss`, with a row for each sample."""
        student, teacher, runner = self.network, self.teacher, self.runner
        led = round(self.distil.teacher_share.at(progress) * runner.size)
        seen = []
        for _ in range(self.settings.rollout_steps):
            obs, forbidden = student.tensors(runner.obs), student.actions.forbidden(runner.masks)
            logits, values = teacher(teacher.tensors(self.teachers_view()))
            logits = played = logits / self.distil.temperature
            if led < runner.size:
                played = torch.cat([logits[:led], student.policy(take_rows(obs, slice(led, None)))])
            if forbidden is None:
                forbidden = torch.zeros_like(logits, dtype=torch.bool)
            actions = student.actions.sample(masked(played, forbidden), self.rng)
            runner.step(student.actions.to_env(actions))
            seen.append((obs, forbidden, masked(logits, forbidden), values))
        return joined(seen)

    def loss(self, *batch: Any) -> tuple[Tensor, dict[str, Tensor]]:
        obs, forbidden, teacher_logits, teacher_values = batch
        logits, values = self.network(obs)
        kl = kl_from_teacher(masked(logits, forbidden), teacher_logits)
        value_loss = mse_loss(values, teacher_values)  # so that PPO can go on from here
        loss = kl + self.settings.value_weight * value_loss
        return loss, {"teacher_kl": kl, "value_loss": value_loss}
