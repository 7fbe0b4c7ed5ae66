"""The networks: an encoder, dense layers, and heads."""

from collections import OrderedDict
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

import numpy as np
import torch
from gymnasium import Space
from torch import Tensor, nn

from warpzone.common.spaces import choice_sizes, leaf_values, leaves
from warpzone.errors import InputError
from warpzone.jit.layers.compiled import compiled
from warpzone.jit.layers.modules import Heads
from warpzone.jit.layers.vectors import LANES
from warpzone.learners.actions import Actions, masked
from warpzone.learners.encoders import (
    CustomEncoder,
    MakeEncoder,
    Obs,
    as_obs,
    as_tensor,
    calibrate,
    encoder_for,
)
from warpzone.learners.machine import has_bfloat16, sent
from warpzone.learners.settings import DQNSettings, NetworkSettings, PPOSettings
from warpzone.learners.weights import ACTIVATIONS, Head, check_size, dense, seeded

_WEIGHTS_WORTH_HALVING = 1_000_000


def mlp(width: int, settings: NetworkSettings, **heads: tuple[int, float]) -> nn.Sequential:
    """The `hidden` layers, and then `heads`, each with its width and its first weights' gain."""
    hidden = nn.Sequential()
    for units in settings.hidden:
        check_size(width * units, hidden)
        hidden.append(dense(width, units, gain=1.0))
        hidden.extend([nn.LayerNorm(units)] * settings.layer_norm)
        hidden.append(ACTIVATIONS[settings.activation]())
        width = units
    last = Heads({name: dense(width, *head, kind=Head) for name, head in heads.items()})
    return nn.Sequential(OrderedDict(hidden=hidden, heads=last))


def whole_net(
    space: Space, settings: NetworkSettings, make: MakeEncoder | None, **heads: tuple[int, float]
) -> Any:
    """An `encoder` and an `mlp`, from observations to a tuple with the outputs of each head."""
    encoder, width = encoder_for(space, settings, make)
    return compiled(nn.Sequential(OrderedDict(encoder=encoder, mlp=mlp(width, settings, **heads))))


class Network(nn.Module):
    """What an agent needs of any learner's network. It stays in eval mode unless it is learning."""

    net: Any
    """A `whole_net`."""
    actions: Actions
    temperature = epsilon = 0.0
    """How much it samples, and how often it acts at random, outside training."""

    def __init__(self, observation_space: Space) -> None:
        super().__init__()
        self.observation_space, self._leaves = observation_space, leaves(observation_space)
        self.device, self._in_bfloat16 = torch.device("cpu"), False

    def policy(self, obs: Obs) -> Tensor:
        """Outputs as `actions` reads them."""
        raise NotImplementedError

    def value(self, obs: Obs) -> Tensor:
        """The discounted reward that it expects."""
        raise NotImplementedError

    def act(
        self, obs: Obs, forbidden: Tensor | None, rng: np.random.Generator, deterministic: bool
    ) -> Tensor:
        temperature = 0 if deterministic else self.temperature
        return self.actions.sample(masked(self.policy(obs), forbidden), rng, temperature)

    @property
    def custom_encoder(self) -> nn.Module | None:
        encoder = self.net.encoder
        return encoder.module if isinstance(encoder, CustomEncoder) else None

    def move_to(self, device: torch.device) -> None:
        self.device = device
        self.to(device)

    def tensors(self, obs: Any) -> Obs:
        """From a batch of an environment's observations."""
        parts = zip(self._leaves, leaf_values(self.observation_space, obs), strict=True)
        return as_obs([sent(as_tensor(leaf, batch), self.device) for leaf, batch in parts])

    def calibrate(self, obs: Obs) -> None:
        """Fit the scaling of its inputs to these."""
        for net in self.children():
            calibrate(net, self.observation_space, obs)

    def use_bfloat16(self, wanted: bool | None) -> None:
        """`None` wants it where it pays. The weights themselves stay in float32."""
        if wanted is None:
            if self.custom_encoder is not None:
                pays = getattr(self.custom_encoder, "prefers_bfloat16", False)
            else:  # the compiled layers are as quick as that, where they can run
                filters = [m.out_channels for m in self.modules() if isinstance(m, nn.Conv2d)]
                is_large = sum(map(torch.numel, self.net.parameters())) >= _WEIGHTS_WORTH_HALVING
                pays = is_large and any(count % LANES for count in filters)
            wanted = pays and self.device.type == "cpu" and has_bfloat16()
        self._in_bfloat16 = wanted

    def precision(self) -> AbstractContextManager[object]:
        if self._in_bfloat16:
            return torch.autocast(self.device.type, torch.bfloat16)
        return nullcontext()

    @contextmanager
    def learning(self, seed: int) -> Iterator[None]:
        """Train mode, in which a custom encoder's dropout is the same on every run."""
        if self.custom_encoder is None:
            yield
            return
        try:
            with seeded(seed, self.device):
                self.train()
                yield
        finally:
            self.eval()


class QNetwork(Network):
    def __init__(
        self, observations: Space, actions: Space, settings: DQNSettings, make: MakeEncoder | None
    ) -> None:
        super().__init__(observations)
        self.actions = Actions(actions)
        if len(choice_sizes(actions)) != 1 or self.actions.continuous:
            raise InputError(f"DQN needs Discrete actions, not {actions}; use PPO")
        self.epsilon, self._is_duelling = settings.playing_epsilon, settings.duelling
        outputs = self.actions.outputs + settings.duelling
        self.net = whole_net(observations, settings.network, make, action=(outputs, 0.1))
        self.eval()

    def forward(self, obs: Obs) -> Tensor:
        with self.precision():
            (outputs,) = self.net(obs)
        if not self._is_duelling:
            return outputs
        value, advantages = outputs[:, :1], outputs[:, 1:]
        return value + advantages - advantages.mean(1, keepdim=True)

    def policy(self, obs: Obs) -> Tensor:
        return self(obs)

    def value(self, obs: Obs) -> Tensor:
        return self(obs).amax(1)

    def act(
        self, obs: Obs, forbidden: Tensor | None, rng: np.random.Generator, deterministic: bool
    ) -> Tensor:
        return self.explore(obs, forbidden, rng, 0 if deterministic else self.epsilon)

    def explore(
        self, obs: Obs, forbidden: Tensor | None, rng: np.random.Generator, epsilon: Any
    ) -> Tensor:
        """Epsilon-greedy, with one `epsilon` or one for each observation."""
        best = masked(self(obs), forbidden).argmax(1).cpu().numpy()
        if forbidden is None:
            random = rng.integers(self.actions.outputs, size=len(best))
        else:
            random = (rng.random(forbidden.shape) - forbidden.cpu().numpy()).argmax(1)
        return torch.from_numpy(np.where(rng.random(len(best)) < epsilon, random, best)[:, None])


class ActorCritic(Network):
    """A policy, and a value for each reward: the game's first, then GAIL's."""

    def __init__(
        self, observations: Space, actions: Space, settings: PPOSettings, make: MakeEncoder | None
    ) -> None:
        super().__init__(observations)
        self.temperature, self._reward_scale = settings.playing_temperature, settings.reward_scale
        self.actions = Actions(actions, settings.initial_std, settings.entropy_reduction == "mean")
        self.rewards = 2 if settings.gail else 1
        action, value = (self.actions.outputs, 0.01), (self.rewards, 0.1)
        plan = observations, settings.network, make
        if settings.shared_critic:
            self.net, self.critic = whole_net(*plan, action=action, value=value), None
        else:
            self.net, self.critic = whole_net(*plan, action=action), whole_net(*plan, value=value)
        self.eval()

    def forward(
        self, obs: Obs, is_encoded: bool = False, hold_policy: bool = False
    ) -> tuple[Tensor, Tensor]:
        """The policy's outputs, and the values.

        `is_encoded` is for what `encode` gave, and needs a shared critic. With `hold_policy`, the
        values' gradient stays out of the layers that they share with the policy.
        """
        with self.precision():
            if self.critic is not None:
                return self.net(obs) + self.critic(obs)
            if hold_policy:
                with torch.no_grad():
                    features = self.net.mlp.hidden(obs if is_encoded else self.net.encoder(obs))
                return self.net.mlp.heads(features)
            return self.net.mlp(obs) if is_encoded else self.net(obs)

    def policy(self, obs: Obs) -> Tensor:
        with self.precision():
            return self.net(obs)[0]

    def values(self, obs: Obs) -> Tensor:
        with self.precision():
            return (self.net if self.critic is None else self.critic)(obs)[-1]

    def value(self, obs: Obs) -> Tensor:
        return self.values(obs)[:, 0] / self._reward_scale

    def encode(self, obs: Obs) -> Tensor:
        with self.precision():
            return self.net.encoder(obs).float()


@torch.no_grad()
def average_weights(averaged: nn.Module, latest: nn.Module, share: float) -> None:
    """Move `averaged` that share of the way to `latest`, running statistics and all."""
    for mean, new in zip(_tensors(averaged), _tensors(latest), strict=True):
        if share < 1 and mean.is_floating_point():
            mean.lerp_(new, share)
        else:
            mean.copy_(new)


def copy_weights(source: nn.Module, goal: nn.Module) -> None:
    average_weights(goal, source, 1)


def _tensors(module: nn.Module) -> Any:
    return module.state_dict(keep_vars=True).values()
