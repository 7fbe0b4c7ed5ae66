"""One array of an episode's observations, with each frame of a stack kept once."""

import math
import zlib
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium import Space

from warpzone.common.spaces import Leaf, leaves
from warpzone.errors import InputError

MAX_FRAME_BYTES = 8 * 2**30


@dataclass(frozen=True, eq=False)
class Frames:
    distinct: np.ndarray
    """The distinct parts of all observations, flat."""
    indices: np.ndarray
    """[steps + 1, parts]: the rows of `distinct` that make up each observation."""

    def observations(self, space: Leaf) -> np.ndarray:
        return self.distinct[self.indices].reshape(len(self.indices), *(space.shape or ()))

    def packed(self) -> dict[str, np.ndarray]:
        data = zlib.compress(self.distinct.tobytes(), level=1)
        return {"frames": np.frombuffer(data, np.uint8), "frame_indices": self.indices}

    @classmethod
    def unpacked(
        cls, frames: np.ndarray, indices: np.ndarray, space: Leaf, most_bytes: int
    ) -> "Frames":
        dtype, size = np.dtype(space.dtype), math.prod(space.shape or ())
        is_table = indices.ndim == 2 and indices.size and indices.dtype.kind == "u"
        if not is_table or size % indices.shape[1]:
            raise InputError("its observations do not have their space's shape")
        shape = int(indices.max()) + 1, size // indices.shape[1]
        byte_count = math.prod(shape) * dtype.itemsize
        if byte_count > most_bytes:
            raise InputError(f"its frames take more than {MAX_FRAME_BYTES >> 30} GiB")
        try:
            data = zlib.decompressobj().decompress(frames.tobytes(), byte_count + 1)
        except zlib.error as error:
            raise InputError(f"its frames cannot be unpacked: {error}") from None
        if len(data) != byte_count:
            raise InputError("it does not have the frames that its observations name")
        return cls(np.frombuffer(data, dtype).reshape(shape), indices)


class FrameCollector:
    def __init__(self, space: Leaf) -> None:
        self._space = space
        self._rows: dict[bytes, int] = {}
        self._indices: list[list[int]] = []

    def add(self, obs: Any) -> None:
        obs = as_member(obs, self._space, "an observation")
        # Stacks run along the first axis, and share all but one frame with the one before.
        parts = obs if obs.ndim > 1 else [obs]
        self._indices.append([self._rows.setdefault(p.tobytes(), len(self._rows)) for p in parts])

    def finish(self) -> Frames:
        distinct = np.frombuffer(b"".join(self._rows), self._space.dtype)
        return Frames(distinct.reshape(len(self._rows), -1), np.array(self._indices, np.uint32))


def bytes_of(space: Space) -> int:
    return sum(math.prod(leaf.shape) * leaf.dtype.itemsize for leaf in leaves(space))


def as_member(value: Any, space: Leaf, what: str) -> np.ndarray:
    """A copy with the space's type and shape."""
    array = np.array(value, space.dtype)
    if array.size != math.prod(space.shape or ()):
        raise InputError(f"{what} has the shape {array.shape}, which does not fit {space}")
    return array.reshape(space.shape or ())
