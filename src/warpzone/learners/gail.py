"""GAIL (Ho and Ermon): a reward for being mistaken for the demonstrations."""

import numpy as np
import torch
from gymnasium.spaces import Box
from torch import Tensor, nn

from warpzone.learners import losses
from warpzone.learners.actions import Choices, Gaussian
from warpzone.learners.cloning import Examples
from warpzone.learners.encoder import Encoder
from warpzone.learners.machine import take_rows
from warpzone.learners.optimiser import Optimiser
from warpzone.learners.settings import GAILSettings, OptimiserSettings
from warpzone.learners.state import Stateful
from warpzone.learners.weights import dense, weights_from

_REWARDS = {"centred": losses.centred_gail_rewards, "positive": losses.positive_gail_rewards}
_ROWS_AT_ONCE = 4096


class Discriminator(nn.Module):
    """An observation and an action's features, to a logit that is high for the expert's."""

    def __init__(self, space: Box, action_features: int, settings: GAILSettings) -> None:
        super().__init__()
        self.encoder = Encoder(space, settings.network, extra=action_features)
        self.head = dense(self.encoder.width, 1, gain=0.1)

    def forward(self, obs: Tensor, action_features: Tensor) -> Tensor:
        return self.encoder.read(obs, self.head, extra=action_features)[0][:, 0]


class GAIL(Stateful):
    saved = ("discriminator", "optimiser")

    def __init__(
        self,
        space: Box,
        actions: Choices | Gaussian,
        examples: Examples,
        settings: GAILSettings,
        rng: np.random.Generator,
    ) -> None:
        self._actions, self._examples, self._settings, self._rng = actions, examples, settings, rng
        with weights_from(rng):
            self.discriminator = Discriminator(space, actions.outputs, settings).to(
                examples.obs.device
            )
        self.discriminator.encoder.calibrate(examples.obs[:: len(examples.obs) // 4096 + 1])
        self.optimiser = Optimiser(self.discriminator, OptimiserSettings())

    @torch.no_grad()
    def rewards(self, obs: Tensor, actions: Tensor) -> Tensor:
        parts = zip(obs.split(_ROWS_AT_ONCE), actions.split(_ROWS_AT_ONCE), strict=True)
        logits = [self.discriminator(seen, self._features(done)) for seen, done in parts]
        return _REWARDS[self._settings.reward](torch.cat(logits))

    def update(self, obs: Tensor, actions: Tensor) -> dict[str, float]:
        for _ in range(self._settings.updates):
            expert = self._draw(self._examples.obs, self._examples.actions)
            policy = self._draw(obs, actions)
            both = map(torch.cat, zip(expert, policy, strict=True))
            expert_logits, policy_logits = self.discriminator(*both).chunk(2)
            loss = losses.discriminator_loss(expert_logits, policy_logits)
            if self._settings.gradient_penalty:
                loss = loss + self._settings.gradient_penalty * self._steepness(expert, policy)
            self.optimiser.step(loss, self._settings.rate)
        return {
            "gail_loss": loss.item(),
            "gail_expert_estimate": expert_logits.sigmoid().mean().item(),
            "gail_policy_estimate": policy_logits.sigmoid().mean().item(),
        }

    def _draw(self, obs: Tensor, actions: Tensor) -> tuple[Tensor, Tensor]:
        rows = self._rng.integers(len(obs), size=self._settings.batch_size)
        return take_rows(obs, rows).float(), self._features(take_rows(actions, rows))

    def _features(self, actions: Tensor) -> Tensor:
        features = self._actions.features(actions)
        return features if self._settings.use_actions else torch.zeros_like(features)

    def _steepness(self, expert: tuple[Tensor, Tensor], policy: tuple[Tensor, Tensor]) -> Tensor:
        """The squared slope between the two. A gentle slope shows the policy which way to go."""
        shares = torch.as_tensor(
            self._rng.random(len(expert[0]), np.float32), device=expert[0].device
        )
        obs, features = (
            torch.lerp(one, other, shares.view(-1, *[1] * (one.ndim - 1))).requires_grad_()
            for one, other in zip(expert, policy, strict=True)
        )
        logits = self.discriminator(obs, features)
        by_obs, by_action = torch.autograd.grad(logits.sum(), [obs, features], create_graph=True)
        by_scaled_obs = by_obs / self.discriminator.encoder.scale
        return (by_scaled_obs.square().sum() + by_action.square().sum()) / len(obs)
