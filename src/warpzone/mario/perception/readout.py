"""From two frames, and their convolutions' features, to an estimate of the privileged state."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from warpzone.errors import InputError
from warpzone.learners.weights import Head, dense
from warpzone.mario import sketch
from warpzone.mario.sketch import LAYERS, PLANES, PLAYER_PLANE, SCREEN_HEIGHT, SCREEN_WIDTH, WINDOWS

Span = tuple[int, int]
"""Where a cell begins, from the player, and its length."""

_DETAIL = 3  # a map has this many cells, each way, for one of the features
_CLOSE_ROWS = [(top, 3) for top in range(-18, 24, 3)]
_CLOSE_COLUMNS = [(left, 3) for left in range(-15, 15, 3)]
_UNSEEN = (0.47, 0.0)  # where a player who shows nowhere is most likely to be
_TOP_SHARE = 7  # games keep their status in about this part of the screen
_SCROLLS = range(-1, 6)  # to try, in a picture's pixels
_BAND = 3  # rows that are compared as one
_TILE = 16
_POSE_WIDTH, _TOP_WIDTH, _WIDTH = 96, 48, 192


class Estimate(NamedTuple):
    sketch: Tensor
    choice_logits: Tensor


def margin_for(convolutions: Sequence[tuple[int, int, int]]) -> int:
    """The border round a picture with which the features cover it evenly."""
    reach = step = 1
    for _, size, stride in convolutions:
        reach, step = reach + (size - 1) * step, step * stride
    return max(0, reach - step + 1) // 2


class Readout(nn.Module):
    """Places are in the screen's pixels, as x and y."""

    screen: Tensor

    def __init__(self, picture: Sequence[int], channels: int, sides: Sequence[int]) -> None:
        super().__init__()
        planes, high, wide = picture
        if planes != 2 * PLANES or min(high, wide) < 2 * len(_SCROLLS):
            raise InputError(
                f"network.eyes needs two tinted frames, not pictures of {tuple(picture)}"
            )
        self._channels, self._sides, self._top_rows = channels, sides, high // _TOP_SHARE + 1
        self.register_buffer("screen", torch.tensor([SCREEN_WIDTH, SCREEN_HEIGHT]), False)
        self._close = _Cutter(_CLOSE_ROWS, _CLOSE_COLUMNS, high, wide)
        rows = [(w.top + w.cell * i, w.cell) for w in WINDOWS for i in range(w.side)]
        columns = [(w.left + w.cell * i, w.cell) for w in WINDOWS for i in range(w.side)]
        self._windows = _Cutter(rows, columns, *(side * _DETAIL for side in sides))

        self.maps = dense(channels, LAYERS * _DETAIL**2, gain=0.1, kind=Head)
        self.pose = _two_layers(PLANES * len(_CLOSE_ROWS) * len(_CLOSE_COLUMNS), _POSE_WIDTH)
        self.offset = dense(_POSE_WIDTH, 2, gain=0.1, kind=Head)
        self.top = dense(2 * self._top_rows * wide, _TOP_WIDTH, gain=1.0)
        self.mix = _two_layers(2 * _POSE_WIDTH + _TOP_WIDTH + len(_SCROLLS) + 6, _WIDTH)
        self.numbers = dense(_WIDTH, 2 + sketch.PLAIN_NUMBERS + sketch.CHOICES, gain=0.1, kind=Head)

    def draw_maps(self, features: Tensor) -> Tensor:
        """Of the whole screen, as [batch, layer, y, x]."""
        high, wide = self._sides
        maps = self.maps(features.reshape(-1, high * wide, self._channels))
        maps = maps.reshape(-1, high, wide, LAYERS, _DETAIL, _DETAIL).permute(0, 3, 1, 4, 2, 5)
        return maps.reshape(-1, LAYERS, high * _DETAIL, wide * _DETAIL)

    def forward(self, maps: Tensor, pictures: Tensor, centre: Tensor | None = None) -> Estimate:
        """The windows lie round `centre`, if given, and not round where the player is found."""
        frames = _as_floats(pictures).reshape(-1, PLANES, *pictures.shape[2:])
        greys = frames[:, 0].reshape(-1, 2, *pictures.shape[2:])
        places, poses = self._find_player(frames)
        before, now = places[:, :2], places[:, 2:]
        turn = 2 * torch.pi / _TILE * now[:, 1:].detach()  # floors lie at whole tiles
        top = self.top(greys[:, :, : self._top_rows].flatten(1) / 128 - 1).relu()
        motion = (now - before).clamp(-32, 32) / 4, _scroll_misfits(greys[:, :, self._top_rows :])
        known = poses, top, *motion, now / self.screen, turn.sin(), turn.cos()
        numbers = self.numbers(self.mix(torch.cat(known, 1)))

        # A picture is a frame behind the game, so the player and the view have both moved on.
        shift, lead = 4 * numbers[:, :2], 4 * numbers[:, 2:4]
        plain, choices = numbers[:, 4 : -sketch.CHOICES], numbers[:, -sketch.CHOICES :]
        player = now + lead
        both = self._windows(maps, (player if centre is None else centre * self.screen) + shift)
        grids, first = [], 0
        for window in WINDOWS:
            own = slice(first, first := first + window.side)
            grids.append(both[:, :, own, own].flatten(1).float())
        parts = *grids, player / self.screen, plain, choices.softmax(1)
        return Estimate(torch.cat(parts, 1), choices)

    def _find_player(self, frames: Tensor) -> tuple[Tensor, Tensor]:
        """In each frame: the middle of the player's colours, set right by a close look there."""
        plane, middles = frames[:, PLAYER_PLANE], []
        for profile, unseen in zip((plane.sum(1), plane.sum(2)), _UNSEEN, strict=True):
            length = profile.shape[1]
            shares = (torch.arange(length, device=frames.device) + 0.5) / length
            middles.append(((profile * shares).sum(1) + unseen) / (profile.sum(1) + 1))
        middle = torch.stack(middles, 1) * self.screen
        close = self._close(frames, middle) / 64
        poses = self.pose((close - close.new_tensor([1.5, 0, 2])[:, None, None]).flatten(1))
        places = middle - _TILE / 2 + 4 * self.offset(poses)
        return places.reshape(-1, 4), poses.reshape(-1, 2 * _POSE_WIDTH)


def _as_floats(pixels: Tensor) -> Tensor:
    """NumPy converts bytes many times as fast as torch."""
    if pixels.is_cpu and pixels.dtype == torch.uint8:
        return torch.from_numpy(pixels.numpy().astype(np.float32))
    return pixels.float()


def _two_layers(inputs: int, width: int) -> nn.Module:
    return nn.Sequential(dense(inputs, width, 1.4), nn.ReLU(), dense(width, width, 1.4), nn.ReLU())


def _scroll_misfits(greys: Tensor) -> Tensor:
    """How badly the older frame fits the newer at each scroll, beside the other scrolls."""
    count, wide = int(greys.shape[2]) // _BAND, int(greys.shape[3])  # fixed, for export
    bands = greys[:, :, : count * _BAND].reshape(-1, 2, count, _BAND, wide).mean(3)
    first, end = -_SCROLLS[0], wide - _SCROLLS[-1]
    older = torch.stack([bands[:, 0, :, first + s : end + s] for s in _SCROLLS], 1)
    misfits = (older - bands[:, 1:, :, first:end]).abs().flatten(2).mean(2)
    return 4 * (misfits / (misfits.mean(1, keepdim=True) + 0.01) - 1)


class _Cutter(nn.Module):
    """Averages pictures of the screen over cells that lie round a place."""

    def __init__(self, rows: Sequence[Span], columns: Sequence[Span], high: int, wide: int) -> None:
        super().__init__()
        self.rows, self.columns = (
            _Axis(rows, SCREEN_HEIGHT, high),
            _Axis(columns, SCREEN_WIDTH, wide),
        )

    def forward(self, pictures: Tensor, place: Tensor) -> Tensor:
        rows, columns = self.rows(place[:, 1]), self.columns(place[:, 0]).transpose(1, 2)
        _, planes, high, wide = pictures.shape
        narrow = pictures.reshape(-1, planes * high, wide) @ columns.to(pictures.dtype)
        return rows.to(pictures.dtype)[:, None] @ narrow.reshape(-1, planes, high, columns.shape[2])


class _Axis(nn.Module):
    """Along one axis, the share of each cell that each of a picture's pixels covers."""

    starts: Tensor
    sizes: Tensor
    edges: Tensor

    def __init__(self, cells: Sequence[Span], screen: int, pixels: int) -> None:
        super().__init__()
        starts, sizes = torch.tensor(cells).T[:, :, None].float()
        edges = torch.linspace(0, screen, pixels + 1)
        for name, values in (("starts", starts), ("sizes", sizes), ("edges", edges)):
            self.register_buffer(name, values, persistent=False)

    def forward(self, place: Tensor) -> Tensor:
        passed = ((self.edges - (place[:, None, None] + self.starts)) / self.sizes).clamp(0, 1)
        return passed[:, :, 1:] - passed[:, :, :-1]
