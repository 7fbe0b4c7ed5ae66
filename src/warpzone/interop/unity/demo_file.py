"""Unity ML-Agents' `.demo` files: a header, the behaviour, then a record for each decision."""

import io
import logging
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from warpzone.common.extras import needs_extra
from warpzone.common.spaces import leaves
from warpzone.demos.environment import Environment
from warpzone.demos.episode import Episode
from warpzone.demos.frames import MAX_FRAME_BYTES
from warpzone.demos.recorder import imported_episode
from warpzone.errors import Damaged, InputError
from warpzone.interop.unity.messages import Brain, Meta, Record
from warpzone.interop.unity.sensors import Actuators, Sensors, behaviour_id

with needs_extra("mlagents"):
    from google.protobuf.message import DecodeError
    from google.protobuf.proto import parse_length_prefixed

MAX_BYTES = 2 << 30
_BRAIN_OFFSET = 33
_UNREADABLE = (DecodeError, ValueError, OverflowError)

_log = logging.getLogger(__name__)


def read_unity_demo(path: Path, lag: int | None = None) -> list[Episode]:
    """`lag` is how many records late each action is stored: 0 or 1. By default the file decides."""
    brain, records = _read_messages(path)
    try:
        episodes = list(_episodes(path, brain, records, lag))
    except ValueError as error:
        raise Damaged(f"{path} is damaged: {error}") from None
    if not episodes:
        raise InputError(f"{path} holds no steps")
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
        raise Damaged(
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
    infos, actions = [record.info for record in records], [record.action for record in records]
    # Unity's recorder stores the previous action. Its older examples were converted to store
    # the next one, and so have none for their last record.
    ends_in_action = bool(actions[-1].continuous or actions[-1].discrete or actions[-1].old)
    if lag is None:
        lag = int(ends_in_action)
    held = "the previous action, so each is moved back" if lag else "their own action"
    _log.info("The records of %s hold %s.", path, held)

    sensors, actuators = Sensors.of(infos), Actuators.of(brain)
    sizes = (math.prod(leaf.shape) * leaf.dtype.itemsize for leaf in leaves(sensors.space))
    if len(records) * sum(sizes) > MAX_FRAME_BYTES:
        raise ValueError(f"its observations take more than {MAX_FRAME_BYTES >> 30} GiB")
    settings = {"observation_shapes": sensors.shapes}
    environment = Environment(behaviour_id(brain.name), settings, sensors.space, actuators.space)
    has_masks = any(any(info.forbidden_actions) for info in infos)

    last = len(records) - 1 - int(lag and not ends_in_action)
    ends = [index for index, info in enumerate(infos[:last]) if info.done]
    # In a converted file, the record that ends one episode also begins the next.
    starts = [0, *(end + lag for end in ends)]
    for start, end in zip(starts, [*ends, last], strict=True):
        if start >= end:
            continue
        terminated = infos[end].done and not infos[end].timed_out
        yield imported_episode(
            environment,
            sensors.observations(infos[start : end + 1]),
            actuators.read(actions[start + lag : end + lag]),
            np.array([info.reward for info in infos[start + 1 : end + 1]]),
            terminated,
            not terminated,
            {},
            actuators.masks(infos[start:end]) if has_masks else None,
        )
