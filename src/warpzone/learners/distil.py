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
from warpzone.learners.arena import Arena
from warpzone.learners.networks import ActorCritic
from warpzone.learners.optimiser import Optimiser
from warpzone.learners.ppo import check_rollout_memory
from warpzone.learners.settings import DistilSettings, PPOSettings, Progress
from warpzone.learners.state import Stateful


class Distiller(Stateful):
    saved = ("arena", "network", "optimiser", "rng")

    def __init__(
        self,
        arena: Arena,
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
        self.optimiser = Optimiser(network, settings.optimiser)

    def advance(self, progress: Progress) -> dict[str, float]:
        """One rollout, and the updates from it."""
        settings, lessons = self.settings, self._play(progress)
        count, device = len(lessons[0]), lessons[0].device
        for _ in range(settings.epochs):
            order = torch.as_tensor(self.rng.permutation(count), device=device)
            for rows in order.tensor_split(math.ceil(count / settings.batch_size)):
                obs, advice, worth = (column.index_select(0, rows) for column in lessons)
                outputs, values = self.network(obs)
                kl = kl_div(outputs.log_softmax(1), advice.softmax(1), reduction="batchmean")
                value_loss = mse_loss(values, worth)  # so that PPO can go on from here
                loss = kl + settings.value_weight * value_loss
                self.optimiser.step(loss, settings.optimiser.rate.at(progress))
        return {"teacher_kl": kl.item(), "value_loss": value_loss.item()}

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
