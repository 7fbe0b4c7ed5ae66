"""Unity's sensors and actuators as Gymnasium spaces, for recordings and running games alike.

Messages that make no sense raise ValueError, with a reason such as "it has a sensor of shape []".
"""

import io
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from gymnasium import Space
from gymnasium.spaces import Box, Dict, MultiDiscrete
from PIL.PngImagePlugin import PngImageFile

from warpzone.common.spaces import MAX_LEAVES, MAX_NUMBERS, is_picture
from warpzone.interop.unity.schema import without_team

UNITY = "unity/"
"""Begins the id of a Unity behaviour, such as `unity/3DBall`."""

Shape = tuple[int, ...]
_VECTOR = "vector"
_MAX_ACTIONS = 65_536
_PNG_END = b"IEND\xaeB`\x82"
_SPATIAL = 2
"""The dimension property of a picture's height and width: translational equivariance."""
_ROUNDING = 0.5 / 255


def behaviour_id(name: str) -> str:
    """Of a behaviour as Unity names it, such as "Walker?team=0"."""
    return UNITY + without_team(name)


@dataclass(frozen=True)
class Sensor:
    index: int
    """Among a record's observations."""
    shape: Shape
    """A camera's or a grid's has the channels first, whichever way it is sent."""
    is_camera: bool
    """Whether it is seen as a picture of bytes. Any other is part of the one vector."""
    is_sent_channels_last: bool = False

    @classmethod
    def of(cls, index: int, samples: Sequence[Any]) -> Self:
        first = samples[0]
        shape = tuple(first.shape)
        if not shape or min(shape) < 0 or math.prod(shape) > MAX_NUMBERS:
            raise ValueError(f"it has a sensor of shape {list(shape)}")
        if len(shape) != 3:
            return cls(index, shape, False)
        is_last = _has_channels_last(first)
        shape = (shape[2], *shape[:2]) if is_last else shape
        # A grid sensor that is not compressed may hold any numbers, which bytes would lose.
        is_camera = is_picture(_camera_space(shape)) and (
            bool(first.png) or _are_pixels(_floats(samples, math.prod(shape)))
        )
        return cls(index, shape, is_camera, is_last)

    def read(self, infos: Sequence[Any]) -> np.ndarray:
        """[records, *shape]: bytes for a camera, and otherwise floats."""
        sent = [info.observations[self.index] for info in infos]
        if len(self.shape) == 3 and sent and sent[0].png:
            pixels = np.stack([_decoded(one, self.shape) for one in sent])
            return pixels if self.is_camera else pixels / np.float32(255)
        numbers = _floats(sent, math.prod(self.shape))
        if self.is_sent_channels_last:
            numbers = numbers.reshape(-1, *self.shape[1:], self.shape[0]).transpose(0, 3, 1, 2)
        numbers = numbers.reshape(-1, *self.shape)
        if not self.is_camera:
            return numbers
        if not _are_pixels(numbers):
            raise ValueError(f"its camera of shape {list(self.shape)} has values outside 0 to 1")
        return (numbers * 255).round().astype(np.uint8, order="C")


@dataclass(frozen=True)
class Sensors:
    """All that an agent observes.

    Sensors other than cameras are joined, in order, into one float32 vector. A camera is uint8
    [channels, height, width]. Where that makes more than one array, they are a `Dict` of
    "vector" and "camera_N", where N is the camera's place among all the sensors, from 0.
    """

    each: tuple[Sensor, ...]
    sent: int
    """How many observations a record has, with the empty ones of older Unity packages."""

    @classmethod
    def of(cls, infos: Sequence[Any]) -> Self:
        """From one or more `AgentInfo` records of a behaviour."""
        sent = len(infos[0].observations)
        if sent > MAX_LEAVES:
            raise ValueError(f"it has {sent:,} sensors, and the limit is {MAX_LEAVES:,}")
        _check_counts(infos, sent)
        each = tuple(
            Sensor.of(index, [info.observations[index] for info in infos])
            for index, first in enumerate(infos[0].observations)
            if all(first.shape)
        )
        if not _fit(each):
            raise ValueError(f"its sensors must hold 1 to {MAX_NUMBERS:,} numbers")
        return cls(each, sent)

    @classmethod
    def behind(cls, space: Space, shapes: Sequence[Sequence[int]]) -> Self | None:
        """Those with these `shapes` that make `space`, if any do."""
        keys = list(space) if isinstance(space, Dict) else ["camera_0"] * (space.dtype == np.uint8)
        each = [Sensor(n, tuple(shape), f"camera_{n}" in keys) for n, shape in enumerate(shapes)]
        sensors = cls(tuple(each), len(each))
        is_possible = all(min(shape, default=0) > 0 for shape in shapes) and _fit(each)
        return sensors if is_possible and sensors.space == space else None

    @property
    def shapes(self) -> list[list[int]]:
        """The environment's setting `observation_shapes`."""
        return [list(sensor.shape) for sensor in self.each]

    @cached_property
    def parts(self) -> dict[str, list[Sensor]]:
        """By its key, the sensors that make up each array of an observation."""
        parts = {f"camera_{n}": [sensor] for n, sensor in enumerate(self.each) if sensor.is_camera}
        others = [sensor for sensor in self.each if not sensor.is_camera]
        return parts | ({_VECTOR: others} if others else {})

    @cached_property
    def space(self) -> Space:
        spaces: dict[str, Space] = {
            key: _vector_space(sensors) if key == _VECTOR else _camera_space(sensors[0].shape)
            for key, sensors in self.parts.items()
        }
        return Dict(spaces) if len(spaces) > 1 else spaces.popitem()[1]

    def observations(self, infos: Sequence[Any]) -> Any:
        """A batch in `space`, with a row for each `AgentInfo`."""
        _check_counts(infos, self.sent)
        batch = {
            key: _joined(sensors, infos) if key == _VECTOR else sensors[0].read(infos)
            for key, sensors in self.parts.items()
        }
        return batch if len(batch) > 1 else batch.popitem()[1]


@dataclass(frozen=True)
class Actuators:
    """All that an agent does: a `Box` from -1 to 1, a `MultiDiscrete`, or a `Dict` of both."""

    continuous: int
    branches: tuple[int, ...]

    @classmethod
    def of(cls, brain: Any) -> Self:
        continuous, branches = brain.actions.continuous, tuple(brain.actions.branches)
        if not (continuous or branches):
            old = tuple(brain.old_action_sizes)
            continuous, branches = (sum(old), ()) if brain.old_is_continuous else (0, old)
        sizes = [*branches, continuous] if continuous else [*branches]
        if min(sizes, default=0) < 1 or sum(sizes) > _MAX_ACTIONS:
            raise ValueError(f"its behaviour has actions of size {sizes!s:.60}")
        return cls(continuous, branches)

    @cached_property
    def space(self) -> Space:
        box = Box(-1, 1, (self.continuous,), np.float32)
        if not self.branches:
            return box
        choices = MultiDiscrete(list(self.branches))
        return Dict(continuous=box, discrete=choices) if self.continuous else choices

    def masks(self, infos: Sequence[Any]) -> np.ndarray:
        """Bool [records, sum(branches)], where True allows. Unity's own true forbids."""
        masks = np.ones((len(infos), sum(self.branches)), bool)
        # As in ML-Agents, a mask of another length counts as none.
        rows = [n for n, info in enumerate(infos) if len(info.forbidden_actions) == masks.shape[1]]
        if rows and self.branches:
            masks[rows] = ~np.array([infos[row].forbidden_actions[:] for row in rows], bool)
            # An agent must do something, so a branch with no choice left gets them all back.
            has_choice = np.logical_or.reduceat(masks, self.starts, axis=1)
            masks |= np.repeat(~has_choice, self.branches, axis=1)
        return masks

    @cached_property
    def starts(self) -> np.ndarray:
        """Where each branch begins in a mask."""
        return np.cumsum((0, *self.branches))[:-1]

    def read(self, messages: Sequence[Any]) -> Any:
        """A batch in `space`, from `Action` messages."""
        rows = [[*one.continuous, *one.discrete] or one.old[:] for one in messages]
        if any(len(row) != self.continuous + len(self.branches) for row in rows):
            raise ValueError(f"it has an action that does not fit {self.space}")
        continuous, discrete = np.split(np.array(rows), [self.continuous], axis=1)
        if not (
            (discrete >= 0) & (discrete < self.branches) & (discrete.round() == discrete)
        ).all():
            raise ValueError(f"it has an action outside {self.space}")
        batch = {"continuous": continuous.astype(np.float32), "discrete": discrete.astype(np.int64)}
        if self.continuous and self.branches:
            return batch
        return batch["discrete" if self.branches else "continuous"]

    def write(self, actions: Any, messages: Any) -> None:
        """Add an `Action` to the repeated field `messages` for each row of a batch in `space`."""
        if self.continuous and self.branches:
            continuous, discrete = actions["continuous"], actions["discrete"]
        else:
            nothing = np.empty((len(actions), 0), int)
            continuous, discrete = (nothing, actions) if self.branches else (actions, nothing)
        for numbers, choices in zip(
            continuous.clip(-1, 1).tolist(), discrete.tolist(), strict=True
        ):
            messages.add(continuous=numbers, discrete=choices, old=numbers + choices)


def _camera_space(shape: Shape) -> Box:
    return Box(0, 255, shape, np.uint8)


def _vector_space(sensors: Sequence[Sensor]) -> Box:
    return Box(-np.inf, np.inf, (sum(math.prod(one.shape) for one in sensors),), np.float32)


def _fit(sensors: Sequence[Sensor]) -> bool:
    return 0 < sum(math.prod(sensor.shape) for sensor in sensors) <= MAX_NUMBERS


def _check_counts(infos: Sequence[Any], sensors: int) -> None:
    if any(len(info.observations) != sensors for info in infos):
        raise ValueError("its records do not all have the same sensors")


def _joined(sensors: Sequence[Sensor], infos: Sequence[Any]) -> np.ndarray:
    rows = [one.read(infos).reshape(len(infos), math.prod(one.shape)) for one in sensors]
    vectors = np.concatenate(rows, axis=1)
    if not np.isfinite(vectors).all():
        raise ValueError("it has an observation that is not finite")
    return vectors


def _floats(observations: Sequence[Any], size: int) -> np.ndarray:
    """[observations, size], read from their packed bytes, which spares a Python float for each."""
    packed = []
    for observation in observations:
        floats = observation.floats
        if len(floats.values) != size:
            raise ValueError("its records do not all have the same sensors, with all their numbers")
        floats.DiscardUnknownFields()
        packed.append(floats.SerializeToString()[-4 * size :])
    return np.frombuffer(b"".join(packed), "<f4").reshape(-1, size)


def _are_pixels(numbers: np.ndarray) -> bool:
    return bool(((numbers > -_ROUNDING) & (numbers < 1 + _ROUNDING)).all())


def _has_channels_last(observation: Any) -> bool:
    """Unity's packages before 3.0 put them last, and no version in a message tells which."""
    first, middle, last = observation.shape
    if observation.png:
        return _opened(observation.png).size != (last, middle)
    if _SPATIAL in (properties := list(observation.dimension_properties)):
        return properties[-1] != _SPATIAL
    return last < first


def _opened(png: bytes) -> PngImageFile:
    try:
        return PngImageFile(io.BytesIO(png))
    except (OSError, SyntaxError, ValueError) as error:
        raise ValueError(f"it has a picture that is not a PNG: {error}") from None


def _decoded(observation: Any, shape: Shape) -> np.ndarray:
    """One camera's PNGs, which lie end to end and hold three channels each, as uint8 `shape`."""
    channels, mapping = shape[0], observation.channel_map[:]
    if not mapping:
        mapping = [0, 0, 0] if channels == 1 else list(range(channels))
    pngs = observation.png.split(_PNG_END)[:-1][: math.ceil(len(mapping) / 3)]
    if (
        len(mapping) > 3 * min(len(pngs), channels)
        or set(mapping) - {-1} != set(range(channels))
        or not pngs
    ):
        raise ValueError(
            f"its pictures do not hold the channels of a camera of shape {list(shape)}"
        )
    planes = np.concatenate([_planes(png + _PNG_END, shape) for png in pngs])
    if mapping == list(range(channels)):
        return planes[:channels]
    sources = [np.flatnonzero(np.equal(mapping, channel)) for channel in range(channels)]
    return np.stack([planes[own].mean(axis=0) for own in sources]).round().astype(np.uint8)


def _planes(png: bytes, shape: Shape) -> np.ndarray:
    picture = _opened(png)
    if picture.size != (shape[2], shape[1]):
        raise ValueError(f"it has a picture of size {picture.size} from a camera of another shape")
    try:
        return np.asarray(picture.convert("RGB")).transpose(2, 0, 1)
    except (OSError, SyntaxError, ValueError) as error:
        raise ValueError(f"it has a picture that cannot be decoded: {error}") from None
