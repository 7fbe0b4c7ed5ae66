"""What travels beside the steps: engine settings and parameters to a game, and its statistics."""

import math
import struct
from collections.abc import Iterator
from uuid import UUID

from warpzone.interop.unity.settings import Sampler, UnitySettings

_ENGINE = UUID("e951342c-4f7e-11ea-b238-784f4387d1f7").bytes_le
_PARAMETERS = UUID("534c891e-810f-11ea-a9d0-822485860400").bytes_le
_STATISTICS = UUID("a1d8f7b7-cec8-50f9-b78b-d3e165a78520").bytes_le
_HEAD = struct.Struct("<16sI")
_LATEST, _SUM = 1, 2
_MAX_STATISTICS, _MAX_NAME = 1000, 200


def engine_frames(settings: UnitySettings) -> bytes:
    bodies = (
        struct.pack("<iii", 0, settings.width, settings.height),
        struct.pack("<ii", 1, settings.quality_level),
        struct.pack("<if", 2, settings.time_scale),
        struct.pack("<ii", 3, settings.target_frame_rate),
        struct.pack("<ii", 4, settings.capture_frame_rate),
    )
    return b"".join(_frame(_ENGINE, body) for body in bodies)


def parameter_frame(name: str, value: float | Sampler, seed: int) -> bytes:
    """`seed` is for a sampler that has none of its own."""
    body = struct.pack("<i", len(name)) + name.encode("ascii")
    if not isinstance(value, Sampler):
        return _frame(_PARAMETERS, body + struct.pack("<if", 0, value))
    body += struct.pack("<ii", 1, seed if value.seed is None else value.seed)
    if pair := value.uniform or value.gaussian:
        return _frame(_PARAMETERS, body + struct.pack("<iff", bool(value.gaussian), *pair))
    bounds = [bound for interval in value.intervals or () for bound in interval]
    return _frame(_PARAMETERS, body + struct.pack(f"<ii{len(bounds)}f", 2, len(bounds), *bounds))


def _frame(channel: bytes, body: bytes) -> bytes:
    return _HEAD.pack(channel, len(body)) + body


def _frames(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    end = 0
    while end < len(data):
        channel, size = _HEAD.unpack_from(data, end)
        (body,) = struct.unpack_from(f"{size}s", data, end + _HEAD.size)
        end += _HEAD.size + size
        yield channel, body


class Statistics:
    """What a game gives its StatsRecorder. A histogram counts as a mean."""

    def __init__(self) -> None:
        self._totals: dict[str, tuple[float, int]] = {}

    def read(self, data: bytes) -> None:
        """Frames of other channels are passed over."""
        try:
            for channel, body in _frames(data):
                if channel == _STATISTICS:
                    self._add(*struct.unpack(f"<4x{len(body) - 12}sfi", body))
        except struct.error:
            raise ValueError("it has a side channel that is cut short") from None

    def _add(self, raw_name: bytes, value: float, kind: int) -> None:
        name = raw_name[:_MAX_NAME].decode("ascii", "replace")
        name = "".join(letter if letter.isprintable() else "?" for letter in name)
        if math.isfinite(value) and (name in self._totals or len(self._totals) < _MAX_STATISTICS):
            total, count = (0.0, 0) if kind == _LATEST else self._totals.get(name, (0.0, 0))
            self._totals[name] = total + value, 1 if kind == _SUM else count + 1

    def take(self) -> dict[str, float]:
        """Each one since the last call."""
        totals, self._totals = self._totals, {}
        return {name: total / count for name, (total, count) in totals.items()}
