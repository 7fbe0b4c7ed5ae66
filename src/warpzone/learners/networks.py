"""The networks. All of them take raw observations."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import torch
from gymnasium.spaces import Box, Discrete
from torch import Tensor, nn

from warpzone.errors import InputError
from warpzone.learners.actions import Choices, distribution_for
from warpzone.learners.machine import has_bfloat16, sent
from warpzone.learners.native.layers import Chain
from warpzone.learners.settings import DQNSettings, NetworkSettings, PPOSettings
from warpzone.spaces import ActionSpace, is_picture

_ACTIVATIONS: dict[str, Callable[[], nn.Module]] = {
    "relu": lambda: nn.ReLU(inplace=True),
    "swish": nn.SiLU,
    "tanh": nn.Tanh,
}
MAX_WEIGHTS = 200_000_000
_SMALLEST_SPREAD = 0.1
_WEIGHTS_WORTH_HALVING = 1_000_000
_CODE_GAIN = 10.0  # each code is seldom used, so it must learn in larger steps

Reading = tuple[list[np.ndarray], Callable[[Sequence[np.ndarray]], None]]
"""Outputs, and a function that gives the weights their gradients, from those of the outputs."""


@contextmanager
def weights_from(rng: np.random.Generator) -> Iterator[None]:
    """Layers made inside take their first weights from `rng`, and leave torch's own stream be."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(int(rng.integers(2**63)))
        yield


def _check_size(new_weights: int, so_far: nn.Module | None = None) -> None:
    if new_weights + sum(map(torch.numel, so_far.parameters() if so_far else ())) > MAX_WEIGHTS:
        raise InputError(f"the network is over the limit of {MAX_WEIGHTS:,} weights")


def dense(inputs: int, outputs: int, gain: float) -> nn.Linear:
    _check_size(inputs * outputs)
    layer = nn.Linear(inputs, outputs)
    nn.init.normal_(layer.weight, std=gain / math.sqrt(inputs))
    nn.init.zeros_(layer.bias)
    return layer


class Codes(nn.Module):
    """What has been learned about each name, to add to the first dense layer."""

    def __init__(self, settings: NetworkSettings) -> None:
        super().__init__()
        _check_size(settings.codes * settings.code_width)
        self.table = nn.Embedding(settings.codes, settings.code_width)
        nn.init.zeros_(self.table.weight)  # so that a name never met says nothing
        self.widen = dense(settings.code_width, settings.hidden[0], gain=1.0)

    def forward(self, names: Tensor) -> Tensor:
        rows = names.clamp(0, self.table.num_embeddings - 1).long()  # Unity clips only floats
        return self.widen(_CODE_GAIN * self.table(rows))


class Encoder(nn.Module):
    """Observations, and `extra` numbers beside them, to `width` features."""

    centre: Tensor
    scale: Tensor

    def __init__(self, space: Box, settings: NetworkSettings, extra: int = 0) -> None:
        super().__init__()
        self._settings = settings
        self._native: Chain | None = None
        self._in_bfloat16 = False
        self._is_picture = is_picture(space) and bool(settings.convolutions)
        self._channels_come_last = len(space.shape) == 3 and space.shape[2] < space.shape[0]
        activation = _ACTIVATIONS[settings.activation]
        width = math.prod(space.shape)
        self.register_buffer("centre", torch.zeros(1 if self._is_picture else width))
        self.register_buffer("scale", torch.ones_like(self.centre))
        if space.dtype == np.uint8:
            self.scale /= 255

        self.convolutions = nn.Sequential()
        if self._is_picture:
            _, channels, *sides = self.arrange(np.zeros((1, *space.shape), np.uint8)).shape
            for filters, size, stride in settings.convolutions:
                if size > min(sides):
                    raise InputError(
                        f"pictures of {space.shape} are too small for the convolutions"
                    )
                _check_size(channels * filters * size**2, self)
                layer = nn.Conv2d(channels, filters, size, stride)
                nn.init.kaiming_normal_(layer.weight)
                self.convolutions.extend([layer, activation()])
                channels, sides = filters, [(side - size) // stride + 1 for side in sides]
            self.convolutions.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
            width = channels * math.prod(sides)

        self.codes = Codes(settings) if settings.codes else None

        self.layers = nn.Sequential()
        width += extra
        for units in settings.hidden:
            _check_size(width * units, self)
            self.layers.append(dense(width, units, gain=1.0))
            self.layers.extend([nn.LayerNorm(units)] * settings.layer_norm + [activation()])
            width = units
        self.width = width
        if not (self.codes or (self._is_picture and extra)):  # the layers form a plain chain
            chain = Chain([*self.convolutions, *self.layers], settings.activation)
            self._native = chain if chain.is_possible else None

    def arrange(self, obs: np.ndarray) -> Tensor:
        """A batch as `forward` wants it. Pictures stay bytes, as [batch, channel, y, x]."""
        batch = torch.from_numpy(np.require(obs, requirements=["C", "W"]))
        if not self._is_picture:
            return sent(batch.flatten(1).float(), self.centre.device)
        batch = sent(batch, self.centre.device)
        if batch.ndim == 3:
            batch = batch[..., None]
        elif not self._channels_come_last:
            if self._native and batch.is_cpu:
                return batch
            # torch's convolutions are quickest with the channels interleaved in memory.
            batch = torch.stack(batch.unbind(1), dim=-1)
        return batch.permute(0, 3, 1, 2)

    def use_bfloat16(self, wanted: bool | None) -> None:
        """`None` wants it where it pays. The weights themselves stay in float32."""
        if wanted is None:
            is_large = sum(map(torch.numel, self.parameters())) >= _WEIGHTS_WORTH_HALVING
            wanted = is_large and self._is_picture and self.centre.is_cpu and has_bfloat16()
        if wanted:
            self._in_bfloat16, self._native = True, None

    def calibrate(self, obs: Tensor) -> None:
        if self._settings.standardise:
            spread, centre = torch.std_mean(obs.float(), dim=None if self._is_picture else 0)
            self.centre.copy_(centre)
            # A number that has not varied yet may do so later.
            self.scale.copy_(1 / torch.where(spread > 0, spread.clamp(_SMALLEST_SPREAD), 1))

    def forward(self, obs: Tensor, extra: Tensor | None = None) -> Tensor:
        return self.read(obs, extra=extra)[0]

    def read(self, obs: Tensor, *heads: nn.Linear, extra: Tensor | None = None) -> Sequence[Tensor]:
        """What each of `heads` makes of the features, or with no heads, the features."""
        if self._native and self._suits_native(obs):
            if extra is None:
                return self._native.run(obs, (self.centre, self.scale), heads)
            return self._native.run(torch.cat([self._scaled(obs), extra], dim=1), (), heads)
        if self._in_bfloat16:
            with torch.autocast(obs.device.type, torch.bfloat16):
                features = self._encode(obs, extra).float()
        else:
            features = self._encode(obs, extra)
        return [head(features) for head in heads] or [features]

    def read_by_hand(self, obs: Tensor, *heads: nn.Linear) -> Reading:
        """`read`, on a CPU, for a loss whose gradient is worked out without torch."""
        if self._native and self._suits_native(obs):
            trip = self._native.trip(obs, (self.centre, self.scale), heads)
            return trip.outputs(), trip.set_gradients
        outputs = self.read(obs, *heads)

        def set_gradients(by_outputs: Sequence[np.ndarray]) -> None:
            (torch.cat(list(outputs), 1) * torch.from_numpy(np.hstack(by_outputs))).sum().backward()

        return [one.numpy(force=True) for one in outputs], set_gradients

    def _encode(self, obs: Tensor, extra: Tensor | None) -> Tensor:
        features = self._see(obs) if self._is_picture else self._scaled(obs)
        if extra is not None:
            features = torch.cat([features, extra], dim=1)
        first, *rest = self.layers
        features = first(features)
        if self.codes:
            features = features + self.codes(obs[:, -1])
        for layer in rest:
            features = layer(features)
        return features

    def _suits_native(self, obs: Tensor) -> bool:
        """Otherwise torch runs the same layers: on a GPU, for export, or for second derivatives."""
        if torch.compiler.is_compiling() or torch.jit.is_tracing():
            return False
        usual_type = torch.uint8 if self._is_picture else torch.float32
        is_usual = obs.dtype == usual_type and self.scale.dtype == torch.float32
        return is_usual and obs.is_cpu and self.scale.is_cpu and not obs.requires_grad

    def _scaled(self, obs: Tensor) -> Tensor:
        return torch.addcmul(-self.centre * self.scale, obs, self.scale)

    def _see(self, pictures: Tensor) -> Tensor:
        first, *rest = self.convolutions
        assert isinstance(first, nn.Conv2d) and first.bias is not None
        # Scaling the few weights, and not the many pixels, gives the same sums.
        weight = first.weight * self.scale
        bias = first.bias - self.centre * weight.sum((1, 2, 3))
        maps = nn.functional.conv2d(pictures.to(weight.dtype), weight, bias, first.stride)
        for layer in rest:
            maps = layer(maps)
        return maps.permute(0, 2, 3, 1).flatten(1)


class QNetwork(nn.Module):
    def __init__(self, observations: Box, actions: ActionSpace, settings: DQNSettings) -> None:
        super().__init__()
        if not isinstance(actions, Discrete):
            raise InputError(f"DQN needs Discrete actions, not {actions}; use PPO")
        self._settings = settings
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

    def play(self, obs: Tensor, rng: np.random.Generator, deterministic: bool) -> Tensor:
        return self.explore(obs, rng, 0 if deterministic else self._settings.playing_epsilon)

    def value(self, obs: Tensor) -> Tensor:
        return self(obs).amax(1)


class ActorCritic(nn.Module):
    """A policy, and a value for each reward: the game's first, then GAIL's."""

    def __init__(self, observations: Box, actions: ActionSpace, settings: PPOSettings) -> None:
        super().__init__()
        self._settings = settings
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
        temperature = 0 if deterministic else self._settings.playing_temperature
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
def copy_weights(source: nn.Module, goal: nn.Module) -> None:
    torch._foreach_copy_(
        [*goal.parameters(), *goal.buffers()], [*source.parameters(), *source.buffers()]
    )
