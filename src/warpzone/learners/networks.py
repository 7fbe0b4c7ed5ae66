"""The networks. All of them take raw observations."""

from collections.abc import Sequence

import numpy as np
import torch
from gymnasium.spaces import Box, Discrete
from torch import Tensor, nn

from warpzone.common.spaces import ActionSpace
from warpzone.errors import InputError
from warpzone.learners.actions import Choices, distribution_for
from warpzone.learners.encoder import Encoder, Reading
from warpzone.learners.settings import DQNSettings, PPOSettings
from warpzone.learners.weights import dense


class QNetwork(nn.Module):
    def __init__(self, observations: Box, actions: ActionSpace, settings: DQNSettings) -> None:
        super().__init__()
        if not isinstance(actions, Discrete):
            raise InputError(f"DQN needs Discrete actions, not {actions}; use PPO")
        self._settings = settings
        self.temperature, self.epsilon = 0.0, settings.playing_epsilon
        self.encoder = Encoder(observations, settings.network)
        self.actions = Choices(actions)
        self.head = dense(self.encoder.width, int(actions.n) + settings.duelling, gain=0.1)

    def forward(self, obs: Tensor) -> Tensor:
        (outputs,) = self.encoder.read(obs, self.head)
        if not self._settings.duelling:
            return outputs
        value, advantages = outputs[:, :1], outputs[:, 1:]
        return value + advantages - advantages.mean(1, keepdim=True)

    def explore(self, obs: Tensor, rng: np.random.Generator, epsilon: float | np.ndarray) -> Tensor:
        best = self(obs).argmax(1).cpu().numpy()
        random = rng.integers(self.actions.outputs, size=len(best))
        return torch.from_numpy(np.where(rng.random(len(best)) < epsilon, random, best))

    def policy(self, obs: Tensor) -> Tensor:
        return self(obs)

    def play(self, obs: Tensor, rng: np.random.Generator, deterministic: bool) -> Tensor:
        return self.explore(obs, rng, 0 if deterministic else self.epsilon)

    def value(self, obs: Tensor) -> Tensor:
        return self(obs).amax(1)


class ActorCritic(nn.Module):
    """A policy, and a value for each reward: the game's first, then GAIL's."""

    def __init__(self, observations: Box, actions: ActionSpace, settings: PPOSettings) -> None:
        super().__init__()
        self._settings = settings
        self.temperature, self.epsilon = settings.playing_temperature, 0.0
        self.encoder = Encoder(observations, settings.network)
        self.actions = distribution_for(actions)
        self.head = dense(self.encoder.width, self.actions.outputs, gain=0.01)
        self.critic = None if settings.shared_critic else Encoder(observations, settings.network)
        self.value_head = dense(self.encoder.width, 2 if settings.gail else 1, gain=0.1)

    def forward(self, obs: Tensor, hold_policy: bool = False) -> tuple[Tensor, Tensor]:
        """The policy's outputs and the values. With `hold_policy`, only the critic can learn."""
        if self.critic:
            outputs, (values,) = self.policy(obs), self.critic.read(obs, self.value_head)
        elif hold_policy:
            features = self.encoder(obs).detach()
            outputs, values = self.head(features), self.value_head(features)
        else:
            outputs, values = self.encoder.read(obs, self.head, self.value_head)
        return outputs, values

    def forward_by_hand(self, obs: Tensor) -> Reading:
        if not self.critic:
            return self.encoder.read_by_hand(obs, self.head, self.value_head)
        outputs, teach_policy = self.encoder.read_by_hand(obs, self.head)
        values, teach_critic = self.critic.read_by_hand(obs, self.value_head)

        def set_gradients(by_outputs: Sequence[np.ndarray]) -> None:
            teach_policy(by_outputs[:1])
            teach_critic(by_outputs[1:])

        return outputs + values, set_gradients

    def policy(self, obs: Tensor) -> Tensor:
        return self.encoder.read(obs, self.head)[0]

    def play(self, obs: Tensor, rng: np.random.Generator, deterministic: bool) -> Tensor:
        temperature = 0 if deterministic else self.temperature
        return self.actions.sample(self.policy(obs), rng, temperature)

    def value(self, obs: Tensor) -> Tensor:
        return self(obs)[1][:, 0] / self._settings.reward_scale


def encoders_of(network: nn.Module) -> list[Encoder]:
    return [part for part in network.modules() if isinstance(part, Encoder)]


def calibrate(network: nn.Module, obs: Tensor) -> None:
    for encoder in encoders_of(network):
        encoder.calibrate(obs)


def use_bfloat16(network: nn.Module, wanted: bool | None) -> None:
    for encoder in encoders_of(network):
        encoder.use_bfloat16(wanted)


@torch.no_grad()
def average_weights(averaged: nn.Module, latest: nn.Module, share: float) -> None:
    """Move `averaged` that share of the way to `latest`. Buffers are copied as they are."""
    for mean, weight in zip(averaged.parameters(), latest.parameters(), strict=True):
        mean.lerp_(weight, share)
    for copy, buffer in zip(averaged.buffers(), latest.buffers(), strict=True):
        copy.copy_(buffer)


@torch.no_grad()
def copy_weights(source: nn.Module, goal: nn.Module) -> None:
    torch._foreach_copy_(
        [*goal.parameters(), *goal.buffers()], [*source.parameters(), *source.buffers()]
    )
