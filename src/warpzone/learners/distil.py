"""DAgger (Ross et al.): a pupil plays, and learns what a teacher would have done in its place.

The teacher may see the game in another, easier way than the pupil does.
"""

import math
from collections.abc import Callable

import numpy as np
import torch
from gymnasium.spaces import Discrete
from torch import Tensor
from torch.nn.functional import kl_div, mse_loss

from warpzone.errors import InputError
from warpzone.learners.learner import Learner
from warpzone.learners.machine import take_rows
from warpzone.learners.networks import ActorCritic, use_bfloat16
from warpzone.learners.optimiser import Optimiser
from warpzone.learners.ppo import check_rollout_memory
from warpzone.learners.runner import EnvRunner
from warpzone.learners.settings import DistilSettings, PPOSettings, Progress


def departure(outputs: Tensor, advice: Tensor) -> Tensor:
    """The mean KL divergence of the pupil's logits from the teacher's."""
    return kl_div(outputs.log_softmax(1), advice.softmax(1), reduction="batchmean")


class Distiller(Learner):
    saved = ("arena", "network", "optimiser", "rng")

    def __init__(
        self,
        arena: EnvRunner,
        network: ActorCritic,
        teacher: ActorCritic,
        teachers_view: Callable[[], np.ndarray],
        settings: PPOSettings,
        lessons: DistilSettings,
        rng: np.random.Generator,
    ) -> None:
        if not isinstance(arena.spaces[1], Discrete):
            raise InputError(f"distil needs Discrete actions, not {arena.spaces[1]}")
        check_rollout_memory(arena, settings)
        self.arena, self.network, self.settings, self.rng = arena, network, settings, rng
        self._teacher, self._teachers_view, self._lessons = teacher, teachers_view, lessons
        use_bfloat16(network, settings.bfloat16)
        self.optimiser = Optimiser(network, settings.optimiser)

    def advance(self, progress: Progress) -> dict[str, float]:
        """One rollout, and the updates from it."""
        settings, lessons = self.settings, self._play(progress)
        count = len(lessons[0])
        for _ in range(settings.epochs):
            order = self.rng.permutation(count)
            for rows in np.array_split(order, math.ceil(count / settings.batch_size)):
                loss, metrics = self._loss(*(take_rows(column, rows) for column in lessons))
                self.optimiser.step(loss, settings.optimiser.rate.at(progress))
        return {name: value.item() for name, value in metrics.items()}

    def _loss(self, obs: Tensor, *targets: Tensor) -> tuple[Tensor, dict[str, Tensor]]:
        (outputs, values), (advice, worth) = self.network(obs), targets
        kl = departure(outputs, advice)
        value_loss = mse_loss(values, worth)  # so that PPO can go on from here
        loss = kl + self.settings.value_weight * value_loss
        return loss, {"teacher_kl": kl, "value_loss": value_loss}

    @torch.no_grad()
    def _play(self, progress: Progress) -> list[Tensor]:
        """What the pupil saw, and the teacher's logits and values for the same moments."""
        pupil, teacher, arena = self.network, self._teacher, self.arena
        led = round(self._lessons.teacher_share.at(progress) * arena.size)
        seen = []
        for _ in range(self.settings.rollout_steps):
            obs = pupil.encoder.arrange(arena.obs)
            advice, worth = teacher(teacher.encoder.arrange(self._teachers_view()))
            advice = advice / self._lessons.temperature
            outputs = (
                torch.cat([advice[:led], pupil.policy(obs[led:])]) if led < len(obs) else advice
            )
            arena.step(pupil.actions.for_env(pupil.actions.sample(outputs, self.rng)))
            seen.append((obs, advice, worth))
        return [torch.cat(column) for column in zip(*seen, strict=True)]
