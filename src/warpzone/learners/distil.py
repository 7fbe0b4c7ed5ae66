"""DAgger (Ross et al.): a pupil plays, and learns what a teacher would have done in its place.

The teacher may see the game in another, easier way than the pupil does.
"""

import math
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import kl_div, mse_loss

from warpzone.learners.arena import Arena
from warpzone.learners.distil_settings import DistilSettings
from warpzone.learners.networks import ActorCritic, dense, weights_from
from warpzone.learners.optimiser import Optimiser
from warpzone.learners.settings import PPOSettings, Progress
from warpzone.learners.state import Stateful


class Distiller(Stateful):
    saved = ("arena", "network", "hint_head", "optimiser", "rng")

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
        self.arena, self.network, self.settings, self.rng = arena, network, settings, rng
        self._teacher, self._teachers_view, self._lessons = teacher, teachers_view, lessons
        with weights_from(rng):
            self.hint_head = dense(network.encoder.width, teacher.encoder.width, gain=0.1)
        self.hint_head.to(network.head.weight.device)
        self.optimiser = Optimiser(nn.ModuleList([network, self.hint_head]), settings.optimiser)

    def advance(self, progress: Progress) -> dict[str, float]:
        """One rollout, and the updates from it."""
        obs, thoughts = self._play(progress)
        for _ in range(self.settings.epochs):
            order = torch.as_tensor(self.rng.permutation(len(obs)), device=obs.device)
            for rows in order.tensor_split(math.ceil(len(obs) / self.settings.batch_size)):
                kl, value_loss = self._update(obs.index_select(0, rows), thoughts[rows], progress)
        return {"teacher_kl": kl.item(), "value_loss": value_loss.item()}

    @torch.no_grad()
    def _play(self, progress: Progress) -> tuple[Tensor, Tensor]:
        """What the pupil saw, and the teacher's features of the same moments."""
        pupil, teacher, arena = self.network, self._teacher, self.arena
        led = round(self._lessons.teacher_share.at(progress) * arena.size)
        seen = []
        for _ in range(self.settings.rollout_steps):
            obs = pupil.encoder.arrange(arena.obs)
            thoughts = teacher.encoder(teacher.encoder.arrange(self._teachers_view()))
            outputs = self._advice(thoughts)
            if led < arena.size:
                outputs[led:] = pupil.policy(obs[led:])
            arena.step(pupil.actions.for_env(pupil.actions.sample(outputs, self.rng)))
            seen.append((obs, thoughts))
        obs, thoughts = (torch.cat(column) for column in zip(*seen, strict=True))
        return obs, thoughts

    def _advice(self, thoughts: Tensor) -> Tensor:
        return self._teacher.head(thoughts) / self._lessons.temperature

    def _update(self, obs: Tensor, thoughts: Tensor, progress: Progress) -> tuple[Tensor, Tensor]:
        pupil = self.network
        with torch.no_grad():
            advice, values = self._advice(thoughts), self._teacher.value_head(thoughts)
        features = pupil.encoder(obs)
        kl = kl_div(pupil.head(features).log_softmax(1), advice.softmax(1), reduction="batchmean")
        value_loss = mse_loss(pupil.value_head(features), values)
        # Guessing all that the teacher has noticed teaches more than its choice alone does.
        hint_loss = mse_loss(self.hint_head(features), thoughts)
        loss = kl + self.settings.value_weight * value_loss
        loss = loss + self._lessons.hints.at(progress) * hint_loss
        self.optimiser.step(loss, self.settings.optimiser.rate.at(progress))
        return kl, value_loss
