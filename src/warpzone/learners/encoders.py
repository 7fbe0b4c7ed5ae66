"""The first part of every network, which turns observations into features."""

import math
from collections import OrderedDict
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
import torch
from gymnasium import Space
from gymnasium.spaces import Box, Discrete, MultiDiscrete
from torch import Tensor, nn

from warpzone.common.spaces import choice_sizes, from_leaves, is_picture, leaves
from warpzone.errors import InputError
from warpzone.jit.layers.modules import FlattenMaps, Standardise
from warpzone.learners.settings import NetworkSettings
from warpzone.learners.weights import ACTIVATIONS, check_size, dense

Obs: TypeAlias = Tensor | tuple[Tensor, ...]
"""A batch of observations: a tensor, or one for each of several leaves. Pictures stay bytes."""
MakeEncoder: TypeAlias = Callable[[Space, NetworkSettings], nn.Module | None]
"""Someone else's encoder, or None for the usual one."""


def encoder_for(
    space: Space, settings: NetworkSettings, make: MakeEncoder | None
) -> tuple[nn.Module, int]:
    """A module from `Obs` to features, and how many of those there are."""
    if make and (module := make(space, settings)) is not None:
        custom = CustomEncoder(module, space)
        return custom, custom.width()
    branches, widths = zip(*(_branch(leaf, settings) for leaf in leaves(space)), strict=True)
    encoder = branches[0] if len(branches) == 1 else Branches(branches)
    check_size(0, encoder)
    return encoder, sum(widths)


def leaves_of(obs: Obs) -> tuple[Tensor, ...]:
    return obs if isinstance(obs, tuple) else (obs,)


def as_obs(parts: Any) -> Obs:
    """The inverse of `leaves_of`."""
    parts = tuple(parts)
    return parts[0] if len(parts) == 1 else parts


def standardisers(encoder: nn.Module, space: Space) -> dict[int, Standardise]:
    """By the number of the leaf that each one scales. A user's encoder has none."""
    boxes = [number for number, leaf in enumerate(leaves(space)) if isinstance(leaf, Box)]
    found = [module for module in encoder.modules() if isinstance(module, Standardise)]
    return dict(zip(boxes, found, strict=False))


def calibrate(encoder: nn.Module, space: Space, obs: Obs) -> None:
    """Fit the scaling of its inputs to these."""
    for leaf, standardise in standardisers(encoder, space).items():
        standardise.fit(leaves_of(obs)[leaf])


def _branch(leaf: Any, settings: NetworkSettings) -> tuple[nn.Module, int]:
    layers: OrderedDict[str, nn.Module] = OrderedDict()
    width = math.prod(leaf.shape)
    if isinstance(leaf, Discrete | MultiDiscrete):
        check_size((width := sum(choice_sizes(leaf))) * settings.hidden[0])
        return OneHot(leaf), width
    if not isinstance(leaf, Box):
        return Flatten(width), width
    if is_picture(leaf) and settings.convolutions:
        layers["channels_first"] = order = ChannelsFirst(leaf)
        convolved, shape = convolutions(order.shape, settings)
        layers.update(convolved)
        width = math.prod(shape)
    else:
        layers.update(flatten=Flatten(width), standardise=standardise_for(leaf, width))
    if is_picture(leaf) and (units := settings.picture_features):
        activation = ACTIVATIONS[settings.picture_activation or settings.activation]
        layers["dense"], width = nn.Sequential(dense(width, units, gain=1.0), activation()), units
    return nn.Sequential(layers), width


def standardise_for(box: Box, width: int) -> Standardise:
    return Standardise(width, 1 / 255 if box.dtype == np.uint8 else 1.0)


def convolutions(
    picture: tuple[int, ...], settings: NetworkSettings
) -> tuple[OrderedDict[str, nn.Module], tuple[int, ...]]:
    """Layers from pixels, with channels first, to flattened maps; and the shape of those maps."""
    activation = ACTIVATIONS[settings.picture_activation or settings.activation]
    (channels, *sides), layers = picture, nn.Sequential()
    for filters, size, stride in settings.convolutions:
        if size > min(sides):
            if settings.convolutions == NetworkSettings().convolutions:
                break  # the usual layers go as far as the picture lets them
            raise InputError(f"pictures of {picture} are too small for the convolutions")
        check_size(channels * filters * size**2, layers)
        layer = nn.Conv2d(channels, filters, size, stride)
        nn.init.kaiming_normal_(layer.weight)
        layers.extend([layer, activation()])
        channels, sides = filters, [(side - size) // stride + 1 for side in sides]
    layers.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    named = OrderedDict[str, nn.Module](
        standardise=Standardise(1, 1 / 255), convolutions=layers, flatten=FlattenMaps()
    )
    return named, (channels, *sides)


class ChannelsFirst(nn.Module):
    def __init__(self, picture: Box) -> None:
        super().__init__()
        shape = picture.shape
        self._come_last = len(shape) == 3 and shape[2] < shape[0]
        self.shape = (shape[2], *shape[:2]) if self._come_last else (1, *shape)[-3:]

    def forward(self, pictures: Tensor) -> Tensor:
        if self._come_last:
            return pictures.permute(0, 3, 1, 2)
        return pictures if pictures.ndim == 4 else pictures[:, None]


class Flatten(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self._width = width

    def forward(self, values: Tensor) -> Tensor:
        # Even a step that changes nothing would be traced into an exported model.
        rows = values if values.ndim == 2 else values.reshape(-1, self._width)
        return rows if rows.is_floating_point() else rows.float()


class OneHot(nn.Module):
    sources: Tensor
    values: Tensor

    def __init__(self, space: Discrete | MultiDiscrete) -> None:
        super().__init__()
        sizes, starts = choice_sizes(space), np.ravel(space.start).tolist()
        self._width = len(sizes)
        sources = torch.arange(len(sizes)).repeat_interleave(torch.tensor(sizes))
        values = [torch.arange(size) + start for size, start in zip(sizes, starts, strict=True)]
        self.register_buffer("sources", sources, persistent=False)
        self.register_buffer("values", torch.cat(values), persistent=False)

    def forward(self, choices: Tensor) -> Tensor:
        repeated = choices.reshape(-1, self._width).index_select(1, self.sources)
        return (repeated == self.values).float()


class Branches(nn.ModuleList):
    """A module for each leaf, with their features side by side."""

    def forward(self, obs: tuple[Tensor, ...]) -> Tensor:
        return torch.cat([branch(leaf) for branch, leaf in zip(self, obs, strict=True)], dim=1)


class CustomEncoder(nn.Module):
    """Gives a user's or a game's module observations nested like their space.

    Pictures run from 0 to 1, unless the module has a true `takes_bytes`.
    """

    def __init__(self, module: nn.Module, space: Space) -> None:
        super().__init__()
        if not isinstance(module, nn.Module):
            raise InputError(f"the encoder must make a torch.nn.Module, not {module!r:.60}")
        self.module, self._space = module, space
        self._takes_bytes = getattr(module, "takes_bytes", False)
        self._is_divided = [is_picture(leaf) for leaf in leaves(space)]

    def forward(self, obs: Obs) -> Tensor:
        if self._takes_bytes:
            return self.module(from_leaves(self._space, leaves_of(obs)))
        parts = zip(leaves_of(obs), self._is_divided, strict=True)
        # Copies, as a module may well change its input in place.
        given = (leaf / 255 if is_divided else leaf.clone() for leaf, is_divided in parts)
        return self.module(from_leaves(self._space, given))

    @torch.no_grad()
    def width(self) -> int:
        """Found by a dry run."""
        samples = (np.stack([_example(leaf)] * 2) for leaf in leaves(self._space))
        name = f"the encoder {type(self.module).__name__}"
        try:
            features = self.eval()(as_obs(map(as_tensor, leaves(self._space), samples)))
        except Exception as error:  # it is someone else's code
            raise InputError(f"{name} fails on a batch of {self._space}: {error!r}") from error
        if not isinstance(features, Tensor):
            raise InputError(f"{name} must return a tensor, not a {type(features).__name__}")
        if features.ndim != 2 or len(features) != 2 or features.dtype != torch.float32:
            raise InputError(
                f"{name} must return float32 [batch, features], but for a batch of 2 "
                f"it returns {features.dtype} {list(features.shape)}"
            )
        return features.shape[1]


def _example(leaf: Any) -> Any:
    if isinstance(leaf, Box):
        return np.zeros(leaf.shape, leaf.dtype).clip(leaf.low, leaf.high)
    return np.zeros(leaf.shape, np.int64) + getattr(leaf, "start", 0)


def as_tensor(leaf: Space, batch: np.ndarray) -> Tensor:
    """Bytes for pictures, int64 for choices, and float32 for everything else."""
    if isinstance(leaf, Discrete | MultiDiscrete):
        kind: Any = np.int64
    else:
        kind = np.uint8 if batch.dtype == np.uint8 and is_picture(leaf) else np.float32
    return torch.from_numpy(np.require(batch, kind, ["C", "W"]))
