"""Unity ML-Agents' `.demo` files: a header, the behaviour, then a record for each decision."""

import io
import logging
import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import av
import numpy as np
from gymnasium.spaces import Box, MultiDiscrete

from warpzone.common.extras import needs_extra
from warpzone.demos.environment import Environment
from warpzone.demos.episode import Episode
from warpzone.demos.frames import MAX_FRAME_BYTES
from warpzone.demos.recorder import imported_episode
from warpzone.errors import InputError

with needs_extra("mlagents"):
    from google.protobuf.message import DecodeError
    from google.protobuf.proto import parse_length_prefixed

    from warpzone.interop.unity.messages import Brain, Meta, Record

MAX_BYTES = 2 << 30
_BRAIN_OFFSET = 33
_MAX_PIXELS = 4096 * 4096
_MAX_ACTIONS = 65_536
_UNREADABLE = (DecodeError, ValueError, OverflowError)

_log = logging.getLogger(__name__)


def read_unity_demo(path: Path, lag: int | None = None) -> list[Episode]:
    """`lag` is how many records late each action is stored: 0 or 1. By default the file decides."""
    brain, records = _read_messages(path)
    try:
        episodes = list(_episodes(path, brain, records, lag))
    except InputError:
        raise
    except (ValueError, av.FFmpegError) as error:
        raise InputError(f"{path} is damaged: {error}") from None
    if not episodes:
        raise InputError(f"{path} holds no steps")
    if any(any(record.info.forbidden_actions) for record in records):
        _log.warning("%s has action masks, which are left out, as in Unity's cloning.", path)
    return episodes


def _read_messages(path: Path) -> tuple[Any, list[Any]]:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is too large: the limit is {MAX_BYTES >> 30} GiB")
        file = io.BytesIO(path.read_bytes())
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    meta = _next_message(Meta, file)
    file.seek(_BRAIN_OFFSET)
    brain = _next_message(Brain, file)
    if meta is None or brain is None or not brain.name or meta.records < 0:
        raise InputError(f"{path} is not an ML-Agents demonstration: its header is unreadable")
    if meta.api_version not in (0, 1):
        raise InputError(f"{path} has API version {meta.api_version}; only 0 and 1 are known")

    # Unity leaves stray bytes after the last record, and writes the count only on closing.
    records: list[Any] = []
    while not meta.records or len(records) < meta.records:
        record = _next_message(Record, file)
        if record is None or not record.info.observations:
            break
        records.append(record)
    if len(records) < meta.records:
        raise InputError(
            f"{path} is damaged: only {len(records):,} of its {meta.records:,} records can be read"
        )
    if len(records) < 2:
        raise InputError(f"{path} holds no steps")
    if not meta.records:
        _log.warning("Unity never closed %s. It has %d whole records.", path, len(records))
    return brain, records


def _next_message(kind: Any, file: io.BytesIO) -> Any:
    try:
        return parse_length_prefixed(kind, file)
    except _UNREADABLE:
        return None


def _episodes(path: Path, brain: Any, records: list[Any], lag: int | None) -> Iterator[Episode]:
    actions = [r.action.continuous or r.action.discrete or r.action.old for r in records]
    # Unity's recorder stores the previous action. Its older examples were converted to store
    # the next one, and so have none for their last record.
    if lag is None:
        lag = int(bool(actions[-1]))
    held = "the previous action, so each is moved back" if lag else "their own action"
    _log.info("The records of %s hold %s.", path, held)

    action_space = _action_space(path, brain)
    space, shapes, observations = _observations(path, records)
    name = "unity/" + brain.name.partition("?")[0]
    environment = Environment(name, {"observation_shapes": shapes}, space, action_space)
    last = len(records) - 1 - int(lag and not actions[-1])
    ends = [index for index, record in enumerate(records[:last]) if record.info.done]
    # In a converted file, the record that ends one episode also begins the next.
    starts = [0, *(end + lag for end in ends)]
    for start, end in zip(starts, [*ends, last], strict=True):
        if start >= end:
            continue
        taken = [list(action) for action in actions[start + lag : end + lag]]
        if any((len(action),) != action_space.shape for action in taken):
            raise ValueError(f"it has an action that does not fit {action_space}")
        ending = records[end].info
        terminated = ending.done and not ending.timed_out
        rewards = np.array([record.info.reward for record in records[start + 1 : end + 1]])
        seen = observations[start : end + 1]
        yield imported_episode(
            environment, seen, np.array(taken), rewards, terminated, not terminated, {}
        )


def _action_space(path: Path, brain: Any) -> Box | MultiDiscrete:
    continuous, branches = brain.actions.continuous, list(brain.actions.branches)
    if not (continuous or branches):
        old = list(brain.old_action_sizes)
        continuous, branches = (sum(old), []) if brain.old_is_continuous else (0, old)
    if continuous and branches:
        raise InputError(f"{path} has continuous and discrete actions together; we take one kind")
    if not all(0 < size <= _MAX_ACTIONS for size in branches or [continuous]):
        raise ValueError(f"its behaviour has actions of size {branches or continuous}")
    return MultiDiscrete(branches) if branches else Box(-1, 1, (continuous,), np.float32)


def _observations(path: Path, records: list[Any]) -> tuple[Box, list[list[int]], np.ndarray]:
    """The space, the shape of each sensor, and a row for each record."""
    # Older versions record an empty vector sensor beside a camera.
    sensed = [[one for one in r.info.observations if all(one.shape)] for r in records]
    shapes = [list(sensor.shape) for sensor in sensed[0]]
    if not shapes or any([list(one.shape) for one in sensors] != shapes for sensors in sensed):
        raise ValueError("its records do not all have the same sensors")

    if any(sensor.png for sensor in sensed[0]):
        if len(shapes) > 1:
            raise InputError(f"{path} has a camera beside other sensors; we take a camera alone")
        if len(records) * math.prod(shapes[0]) > MAX_FRAME_BYTES:
            raise InputError(f"{path} has more than {MAX_FRAME_BYTES >> 30} GiB of pictures")
        pictures = np.array([_picture(path, sensor.png, shapes[0]) for (sensor,) in sensed])
        return Box(0, 255, pictures.shape[1:], np.uint8), [list(pictures.shape[1:])], pictures

    sizes = [math.prod(shape) for shape in shapes]
    if any([len(one.floats.values) for one in sensors] != sizes for sensors in sensed):
        raise ValueError("a sensor's numbers do not fill its shape")
    rows = [np.concatenate([one.floats.values for one in sensors]) for sensors in sensed]
    return Box(-np.inf, np.inf, (sum(sizes),), np.float32), shapes, np.array(rows, np.float32)


def _picture(path: Path, png: bytes, shape: Sequence[int]) -> np.ndarray:
    """Channels first, whichever way round `shape` has them."""
    decoder: Any = av.CodecContext.create("png", "r")
    decoder.options = {"max_pixels": str(_MAX_PIXELS)}
    (frame,) = decoder.decode(av.Packet(png))
    picture = frame.to_ndarray(format="rgb24").transpose(2, 0, 1)
    size = list(picture.shape[1:])
    if shape in ([3, *size], [*size, 3]):
        return picture
    if shape in ([1, *size], [*size, 1]):
        return picture.mean(axis=0, keepdims=True).round().astype(np.uint8)
    raise InputError(f"{path} has a camera of shape {shape}; we take one grey or colour picture")
