"""The body of every network, which turns raw observations into features."""

import math
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext

import numpy as np
import torch
from gymnasium.spaces import Box
from torch import Tensor, nn

from warpzone.common.spaces import is_picture
from warpzone.errors import InputError
from warpzone.jit.layers.chain import Chain
from warpzone.learners.eyes import Eyes, Seen, margin_for
from warpzone.learners.machine import has_bfloat16, sent
from warpzone.learners.settings import NetworkSettings
from warpzone.learners.weights import check_size, dense
from warpzone.mario import sketch

_ACTIVATIONS: dict[str, Callable[[], nn.Module]] = {
    "relu": lambda: nn.ReLU(inplace=True),
    "leaky_relu": nn.LeakyReLU,
    "swish": nn.SiLU,
    "tanh": nn.Tanh,
}
_SMALLEST_SPREAD = 0.1
_WEIGHTS_WORTH_HALVING = 1_000_000
_PICTURES_IN_CACHE = 16
_CODE_GAIN = 10.0  # each code is seldom used, so it must learn in larger steps

Reading = tuple[list[np.ndarray], Callable[[Sequence[np.ndarray]], None]]
"""Outputs, and a function that gives the weights their gradients, from those of the outputs."""


class Codes(nn.Module):
    """What has been learned about each name, to add to the first dense layer."""

    def __init__(self, settings: NetworkSettings) -> None:
        super().__init__()
        check_size(settings.codes * settings.code_width)
        self.table = nn.Embedding(settings.codes, settings.code_width)
        nn.init.zeros_(self.table.weight)  # so that a name never met says nothing
        self.widen = dense(settings.code_width, settings.hidden[0], gain=1.0)

    def forward(self, names: Tensor) -> Tensor:
        rows = names.clamp(0, self.table.num_embeddings - 1).long()  # Unity clips only floats
        return self.widen(_CODE_GAIN * self.table(rows))


def _interleaved(pictures: Tensor) -> Tensor:
    """torch's convolutions are quickest with the channels side by side in memory."""
    return torch.stack(pictures.unbind(1), dim=-1).permute(0, 3, 1, 2)


class Encoder(nn.Module):
    """Observations, and `extra` numbers beside them, to `width` features."""

    centre: Tensor
    scale: Tensor

    def __init__(self, space: Box, settings: NetworkSettings, extra: int = 0) -> None:
        super().__init__()
        self.settings = settings
        self._native: Chain | None = None
        self._native_convolutions: Chain | None = None
        self._in_bfloat16 = False
        self._is_picture = is_picture(space) and bool(settings.convolutions)
        self._channels_come_last = len(space.shape) == 3 and space.shape[2] < space.shape[0]
        activation = _ACTIVATIONS[settings.activation]
        width = math.prod(space.shape)
        self.register_buffer("centre", torch.zeros(1 if self._is_picture else width))
        self.register_buffer("scale", torch.ones_like(self.centre))
        if space.dtype == np.uint8:
            self.scale /= 255

        if settings.eyes and (settings.codes or not self._is_picture):
            raise InputError("eyes need pictures and convolutions, and cannot have codes")
        self.convolutions, self.eyes = nn.Sequential(), None
        self._margin = margin_for(settings.convolutions) if settings.eyes else 0
        if self._is_picture:
            _, *picture = self.arrange(np.zeros((1, *space.shape), np.uint8)).shape
            channels, sides = picture[0], [side + 2 * self._margin for side in picture[1:]]
            for filters, size, stride in settings.convolutions:
                if size > min(sides):
                    raise InputError(
                        f"pictures of {space.shape} are too small for the convolutions"
                    )
                check_size(channels * filters * size**2, self)
                layer = nn.Conv2d(channels, filters, size, stride)
                nn.init.kaiming_normal_(layer.weight)
                self.convolutions.extend([layer, activation()])
                channels, sides = filters, [(side - size) // stride + 1 for side in sides]
            self.convolutions.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
            width = channels * math.prod(sides)
            if settings.eyes:
                self.eyes, width = Eyes(picture, channels, sides), sketch.SIZE

        self.codes = Codes(settings) if settings.codes else None

        self.layers = nn.Sequential()
        width += extra
        for units in settings.hidden:
            check_size(width * units, self)
            self.layers.append(dense(width, units, gain=1.0))
            self.layers.extend([nn.LayerNorm(units)] * settings.layer_norm + [activation()])
            width = units
        self.width = width
        if self.eyes:
            chain = Chain(self.convolutions, settings.activation)
            self._native_convolutions = chain if chain.is_possible else None
        elif not (self.codes or (self._is_picture and extra)):  # the layers form a plain chain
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
            if self.eyes or (self._native and batch.is_cpu):
                return batch
            return _interleaved(batch)
        return batch.permute(0, 3, 1, 2)

    def use_bfloat16(self, wanted: bool | None) -> None:
        """`None` wants it where it pays. The weights themselves stay in float32."""
        if wanted is None:
            # The compiled layers are as quick as that, except on the large maps of eyes.
            is_large = sum(map(torch.numel, self.parameters())) >= _WEIGHTS_WORTH_HALVING
            pays = bool(self.eyes) or (is_large and self._is_picture and not self._native)
            wanted = pays and self.centre.is_cpu and has_bfloat16()
        if wanted:
            self._in_bfloat16, self._native, self._native_convolutions = True, None, None

    def calibrate(self, obs: Tensor) -> None:
        if self.settings.standardise:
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
        with self._precision(obs):
            features = self._encode(obs, extra)
        features = features.float() if self._in_bfloat16 else features
        return [head(features) for head in heads] or [features]

    def look(self, pictures: Tensor, centre: Tensor | None = None) -> Seen:
        """What the eyes make of pictures."""
        assert self.eyes
        padded = nn.functional.pad(pictures, [self._margin] * 4)
        with self._precision(pictures):
            if self._native_convolutions and self._suits_native(pictures):
                (features,) = self._native_convolutions.run(padded, (self.centre, self.scale), ())
            else:
                features = self._see(_interleaved(padded))
            maps = self.eyes.draw_maps(features)
        with torch.autocast(pictures.device.type, enabled=False):  # places need every digit
            return self.eyes(maps, pictures, centre)

    def sketch(self, pictures: Tensor) -> Tensor:
        """What the eyes draw. `read` takes this in place of the pictures."""
        parts = pictures.split(_PICTURES_IN_CACHE) if self._suits_native(pictures) else [pictures]
        return torch.cat([self.look(part).sketch for part in parts])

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
        if self.eyes:
            features = obs if obs.ndim == 2 else self.sketch(obs)
        else:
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

    def _precision(self, obs: Tensor) -> AbstractContextManager[object]:
        if self._in_bfloat16:
            return torch.autocast(obs.device.type, torch.bfloat16)
        return nullcontext()

    def _suits_native(self, obs: Tensor) -> bool:
        """Otherwise torch runs the same layers: on a GPU, for export, or for second derivatives."""
        if torch.compiler.is_compiling() or torch.jit.is_tracing():
            return False
        usual_type = torch.uint8 if self._is_picture else torch.float32
        is_usual = obs.dtype == usual_type and self.scale.dtype == torch.float32
        return is_usual and obs.is_cpu and self.scale.is_cpu and not obs.requires_grad

    def hidden_weights(self) -> list[nn.Parameter]:
        """The matrices that are neither tables nor a last layer."""
        layers = [*self.convolutions, *self.layers, *(self.eyes.hidden() if self.eyes else ())]
        return [p for layer in layers for p in layer.parameters() if p.ndim > 1]

    def _scaled(self, obs: Tensor) -> Tensor:
        return torch.addcmul(-self.centre * self.scale, obs, self.scale)

    def _see(self, pictures: Tensor) -> Tensor:
        first, *rest = self.convolutions
        assert isinstance(first, nn.Conv2d) and first.bias is not None
        # Scaling the few weights, and not the many pixels, gives the same sums.
        weight = first.weight * self.scale
        bias = first.bias - self.centre * weight.sum((1, 2, 3))
        pixels = pictures.to(torch.bfloat16 if self._in_bfloat16 else weight.dtype)
        maps = nn.functional.conv2d(pixels, weight, bias, first.stride)
        for layer in rest:
            maps = layer(maps)
        return maps.permute(0, 2, 3, 1).flatten(1)
