"""Eyes: from the convolutions' features of a screen, find the player and draw a sketch."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from warpzone import sketch
from warpzone.learners.weights import dense

_DETAIL = 3  # a map has this many cells, each way, for one of the features
_GLANCES = 4  # weighted means of the features, of which the first looks for the player
_TOP_SHARE = 7  # games keep their status in about this part of the screen
_TOP_WIDTH, _WIDTH = 64, 256
_NUDGE = 1 / 16  # the first glance finds the player to within about this share of the screen


class Seen(NamedTuple):
    sketch: Tensor
    player_logits: Tensor
    """[batch, y, x], over the features."""
    choice_logits: Tensor


def margin_for(convolutions: Sequence[tuple[int, int, int]]) -> int:
    """The border round a picture with which the features cover it evenly."""
    reach = step = 1
    for _, size, stride in convolutions:
        reach, step = reach + (size - 1) * step, step * stride
    return max(0, reach - step + 1) // 2


class Eyes(nn.Module):
    def __init__(self, picture: Sequence[int], channels: int, sides: Sequence[int]) -> None:
        super().__init__()
        self._channels, (self._high, self._wide) = channels, sides
        self._top_rows = picture[1] // _TOP_SHARE + 1
        self.maps = dense(channels, sketch.LAYERS * _DETAIL**2, gain=0.1)
        self.glances = dense(channels, _GLANCES, gain=1.0)
        self.top = dense(picture[0] * self._top_rows * picture[2], _TOP_WIDTH, gain=1.0)
        self.mix = dense(_GLANCES * (channels + 2) + _TOP_WIDTH, _WIDTH, gain=1.0)
        self.numbers = dense(_WIDTH, sketch.PLAIN_NUMBERS + sketch.CHOICES, gain=0.1)
        ys, xs = ((torch.arange(side) + 0.5) / side for side in sides)
        self.register_buffer("centres", torch.cartesian_prod(ys, xs).flip(1), persistent=False)
        self._rows = _Cells(
            [window.top for window in sketch.WINDOWS], sketch.SCREEN_HEIGHT, sides[0]
        )
        self._columns = _Cells(
            [window.left for window in sketch.WINDOWS], sketch.SCREEN_WIDTH, sides[1]
        )

    centres: Tensor

    def hidden(self) -> list[nn.Module]:
        return [self.top, self.mix]

    def top_of(self, pictures: Tensor) -> Tensor:
        return pictures[:, :, : self._top_rows].flatten(1)

    def forward(self, features: Tensor, top: Tensor, centre: Tensor | None = None) -> Seen:
        """The windows lie round `centre`, if given, and not round where the player is found."""
        features = features.reshape(-1, self._high * self._wide, self._channels)
        logits = self.glances(features).transpose(1, 2).float()
        weights = logits.softmax(2)
        # Summed by hand, as a product would be rounded when training in bfloat16.
        places = torch.stack([(weights * axis).sum(2) for axis in self.centres.T], 2)
        found = (weights @ features).flatten(1), places.flatten(1), self.top(top).relu()
        numbers = self.numbers(self.mix(torch.cat(found, 1)).relu()).float()
        player = places[:, 0] + _NUDGE * numbers[:, :2]
        plain, choices = numbers[:, 2 : sketch.PLAIN_NUMBERS], numbers[:, sketch.PLAIN_NUMBERS :]
        grids = self._grids(features, player if centre is None else centre)
        parts = *grids, player, plain, choices.softmax(1)
        return Seen(torch.cat(parts, 1), logits[:, 0].reshape(-1, self._high, self._wide), choices)

    def _grids(self, features: Tensor, player: Tensor) -> list[Tensor]:
        """Maps of the whole screen, averaged over the cells of each window round the player."""
        maps = self.maps(features).reshape(
            -1, self._high, self._wide, _DETAIL, sketch.LAYERS * _DETAIL
        )
        maps = maps.transpose(2, 3).reshape(
            -1, self._high * _DETAIL, self._wide * _DETAIL * sketch.LAYERS
        )
        rows, columns = self._rows(player[:, 1]), self._columns(player[:, 0])
        # Across a line, the layers of each of the map's cells lie side by side.
        lines = (rows @ maps).reshape(-1, self._rows.count, self._wide * _DETAIL, sketch.LAYERS)
        lines = lines.permute(0, 3, 1, 2).reshape(
            -1, sketch.LAYERS * self._rows.count, self._wide * _DETAIL
        )
        both = (lines @ columns.transpose(1, 2)).reshape(
            -1, sketch.LAYERS, self._rows.count, self._rows.count
        )
        grids, first = [], 0
        for window in sketch.WINDOWS:
            own = slice(first, first := first + window.side)
            grids.append(both[:, :, own, own].flatten(1).float())
        return grids


class _Cells(nn.Module):
    """Along one axis, the share of each window's each cell that each of a map's cells covers."""

    starts: Tensor
    sizes: Tensor
    edges: Tensor

    def __init__(self, firsts: Sequence[int], screen: int, features: int) -> None:
        super().__init__()
        cells = [
            (first + window.cell * index, window.cell)
            for first, window in zip(firsts, sketch.WINDOWS, strict=True)
            for index in range(window.side)
        ]
        self.count = len(cells)
        starts, sizes = torch.tensor(cells).T[:, :, None] / screen
        edges = torch.linspace(0, 1, features * _DETAIL + 1)
        for name, values in (("starts", starts), ("sizes", sizes), ("edges", edges)):
            self.register_buffer(name, values, persistent=False)

    def forward(self, player: Tensor) -> Tensor:
        passed = ((self.edges - (player[:, None, None] + self.starts)) / self.sizes).clamp(0, 1)
        return passed[:, :, 1:] - passed[:, :, :-1]
