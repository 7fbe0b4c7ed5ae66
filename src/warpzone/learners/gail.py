"""GAIL (Ho and Ermon): a reward for being mistaken for the demonstrations."""

import numpy as np
import torch
from gymnasium import Space
from torch import Tensor, nn

from warpzone.jit.layers.compiled import compiled
from warpzone.learners import losses
from warpzone.learners.cloning import Examples
from warpzone.learners.encoders import (
    MakeEncoder,
    Obs,
    as_obs,
    calibrate,
    encoder_for,
    leaves_of,
    standardisers,
)
from warpzone.learners.machine import joined, take_rows
from warpzone.learners.networks import Network, mlp
from warpzone.learners.optimiser import Optimiser
from warpzone.learners.settings import GAILSettings, NetworkSettings, OptimiserSettings
from warpzone.learners.state import Stateful
from warpzone.learners.weights import weights_from

_REWARDS = {"centred": losses.centred_gail_rewards, "positive": losses.positive_gail_rewards}
_ROWS_AT_ONCE = 4096

Pairs = tuple[Obs, Tensor]
"""Observations, and the features of the actions that were taken on them."""


class Discriminator(nn.Module):
    """An observation and an action's features, to a logit that is high for the expert's."""

    def __init__(
        self, space: Space, action_width: int, settings: NetworkSettings, make: MakeEncoder | None
    ) -> None:
        super().__init__()
        encoder, width = encoder_for(space, settings, make)
        self.encoder = compiled(encoder)
        self.mlp = compiled(mlp(width + action_width, settings, expert=(1, 0.1)))

    def forward(self, obs: Obs, action_features: Tensor) -> Tensor:
        return self.mlp(torch.cat([self.encoder(obs), action_features], dim=1))[0][:, 0]


class GAIL(Stateful):
    saved = ("discriminator", "optimiser")

    def __init__(
        self,
        policy: Network,
        examples: Examples,
        settings: GAILSettings,
        rng: np.random.Generator,
        make_encoder: MakeEncoder | None,
    ) -> None:
        self._actions, self._space = policy.actions, policy.observation_space
        self._examples, self._settings, self._rng = examples, settings, rng
        with weights_from(rng):
            self.discriminator = Discriminator(
                self._space, policy.actions.outputs, settings.network, make_encoder
            ).to(policy.device)
        if settings.network.standardise:
            calibrate(self.discriminator, self._space, examples.some_obs())
        self.optimiser = Optimiser(self.discriminator, OptimiserSettings())

    @torch.no_grad()
    def rewards(self, obs: Obs, actions: Tensor) -> Tensor:
        batches = (slice(at, at + _ROWS_AT_ONCE) for at in range(0, len(actions), _ROWS_AT_ONCE))
        logits = [self.discriminator(*self._pairs(obs, actions, rows)) for rows in batches]
        return _REWARDS[self._settings.reward](torch.cat(logits))

    def update(self, obs: Obs, actions: Tensor) -> dict[str, float]:
        for _ in range(self._settings.updates):
            expert = self._draw(self._examples.obs, self._examples.actions)
            policy = self._draw(obs, actions)
            expert_logits, policy_logits = self.discriminator(*joined([expert, policy])).chunk(2)
            loss = losses.discriminator_loss(expert_logits, policy_logits)
            if weight := self._settings.gradient_penalty:
                loss = loss + weight * self._gradient_penalty(expert, policy)
            self.optimiser.step(loss, self._settings.rate)
        return {
            "gail_loss": loss.item(),
            "gail_expert_estimate": expert_logits.sigmoid().mean().item(),
            "gail_policy_estimate": policy_logits.sigmoid().mean().item(),
        }

    def _draw(self, obs: Obs, actions: Tensor) -> Pairs:
        rows = self._rng.integers(len(actions), size=self._settings.batch_size)
        return self._pairs(obs, actions, rows)

    def _pairs(self, obs: Obs, actions: Tensor, rows: np.ndarray | slice) -> Pairs:
        features = self._actions.features(take_rows(actions, rows))
        return take_rows(obs, rows), features if self._settings.use_actions else 0 * features

    def _gradient_penalty(self, expert: Pairs, policy: Pairs) -> Tensor:
        """The squared slope between the two. A gentle slope shows the policy which way to go."""
        shares = torch.from_numpy(self._rng.random(len(expert[1]), np.float32)).to(expert[1].device)
        ends = ((*leaves_of(obs), features) for obs, features in (expert, policy))
        mixed = [_between(one, other, shares) for one, other in zip(*ends, strict=True)]
        logits = self.discriminator(as_obs(mixed[:-1]), mixed[-1])
        smooth = {number: part for number, part in enumerate(mixed) if part.requires_grad}
        slopes = torch.autograd.grad(logits.sum(), list(smooth.values()), create_graph=True)
        scaling = standardisers(self.discriminator, self._space)
        squares = [
            (slope.reshape(len(shares), -1) / (scaling[n].scale if n in scaling else 1)).square()
            for n, slope in zip(smooth, slopes, strict=True)
        ]
        return torch.stack([square.sum() for square in squares]).sum() / len(shares)


def _between(one: Tensor, other: Tensor, shares: Tensor) -> Tensor:
    """Nothing lies between two discrete observations, so there the nearer one is taken."""
    shares = shares.view(-1, *[1] * (one.ndim - 1))
    if one.dtype == torch.int64:
        return torch.where(shares < 0.5, one, other)
    return torch.lerp(one.float(), other.float(), shares).requires_grad_()
