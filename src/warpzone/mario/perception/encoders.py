"""The encoders that `network.eyes` and `network.codes` ask for."""

import math

import torch
from gymnasium import Space
from gymnasium.spaces import Box
from torch import Tensor, nn

from warpzone.common.spaces import is_picture
from warpzone.errors import InputError
from warpzone.learners.encoders import ChannelsFirst, Flatten, convolutions, standardise_for
from warpzone.learners.machine import keep_freed_memory
from warpzone.learners.settings import NetworkSettings
from warpzone.learners.weights import check_size
from warpzone.mario.perception.readout import Estimate, Readout, margin_for
from warpzone.mario.perception.training import PerceptionTrainer

_PICTURES_IN_CACHE = 16
_EMBEDDING_GAIN = 10.0  # each one is seldom used, so it must learn in larger steps


def encoder_for(space: Space, settings: NetworkSettings) -> nn.Module | None:
    has_pictures = is_picture(space) and bool(settings.convolutions)
    if settings.eyes:
        if not (isinstance(space, Box) and has_pictures):
            raise InputError("network.eyes needs pictures and convolutions")
        if settings.codes or settings.picture_features:
            raise InputError("network.eyes cannot have codes or picture_features")
        return PerceptionNetwork(space, settings)
    if settings.codes:
        if has_pictures or not isinstance(space, Box):
            raise InputError(f"network.codes needs observations that are a vector, not {space}")
        return VectorWithEmbedding(space, settings)
    return None


class PerceptionNetwork(nn.Module):
    """From pictures to a sketch: the privileged state that a teacher reads from RAM."""

    takes_bytes = prefers_bfloat16 = True
    distiller = PerceptionTrainer

    def __init__(self, space: Box, settings: NetworkSettings) -> None:
        super().__init__()
        keep_freed_memory()
        self.channels_first, self._margin = ChannelsFirst(space), margin_for(settings.convolutions)
        planes, *sides = self.channels_first.shape
        padded = planes, *(side + 2 * self._margin for side in sides)
        layers, (channels, *map_sides) = convolutions(padded, settings)
        check_size(channels * math.prod(map_sides))
        self.backbone = nn.Sequential(layers)
        self.readout = Readout(self.channels_first.shape, channels, map_sides)

    def forward(self, pictures: Tensor) -> Tensor:
        is_usual = pictures.is_cpu and pictures.dtype == torch.uint8  # and so not being exported
        parts = pictures.split(_PICTURES_IN_CACHE) if is_usual else [pictures]
        return torch.cat([self.estimate(part).sketch for part in parts])

    def estimate(self, pictures: Tensor, centre: Tensor | None = None) -> Estimate:
        """The windows lie round `centre`, if given, and not round where the player is found."""
        pictures = self.channels_first(pictures)
        padded = nn.functional.pad(pictures, [self._margin] * 4)
        maps = self.readout.draw_maps(self.backbone(padded))
        with torch.autocast(pictures.device.type, enabled=False):  # places need every digit
            return self.readout(maps, pictures, centre)


class VectorWithEmbedding(nn.Module):
    """A vector, and beside it the embedding that its last number picks."""

    takes_bytes = True

    def __init__(self, space: Box, settings: NetworkSettings) -> None:
        super().__init__()
        check_size(settings.codes * settings.code_width)
        width = math.prod(space.shape)
        self.flatten, self.standardise = Flatten(width), standardise_for(space, width)
        self.table = nn.Embedding(settings.codes, settings.code_width)
        nn.init.zeros_(self.table.weight)  # so that a place never met says nothing

    def forward(self, obs: Tensor) -> Tensor:
        obs = self.flatten(obs)
        rows = obs[:, -1].clamp(0, self.table.num_embeddings - 1).long()  # Unity clips only floats
        return torch.cat([self.standardise(obs), _EMBEDDING_GAIN * self.table(rows)], dim=1)
