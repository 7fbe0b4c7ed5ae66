"""A run's last two checkpoints. A large replay lies beside them, and only its news is written."""

import logging
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import Field, PositiveInt

from warpzone.common.storage import DRAFT, Archive, Stored
from warpzone.errors import Damaged, InputError, call_parser
from warpzone.runs.folder import Run

CHECKPOINT = Archive("checkpoint", version=3)
PART = Archive("replay part", version=1)
_MOST_BYTES_INSIDE = 256 << 20
_BYTES_IN_A_PART = 64 << 20
_log = logging.getLogger(__name__)


class Ring(NamedTuple):
    """The last of `count` rows that never change, with row `n` at `n % len(rows)`.

    A state may hold one. It is loaded as a plain array, whole or up to `count`.
    """

    rows: np.ndarray
    count: int  # type: ignore[assignment]


class _Part(NamedTuple):
    first: int
    end: int
    checksum: int

    @property
    def name(self) -> str:
        # A run that goes back to a checkpoint need not meet the same rows again.
        return f"{self.first:012d}-{self.checksum:08x}.safetensors"


_Count = Annotated[int, Field(ge=0, lt=2**63)]


class _StoredRing(Stored):
    ring_shape: list[PositiveInt] = Field(min_length=1)
    parts: list[Annotated[list[_Count], Field(min_length=3, max_length=3)]]


class _StoredRows(Stored):
    rows: np.ndarray


class Checkpoints:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._sound: Path | None = None
        """The newest checkpoint that is known to be whole."""
        self._parts: list[_Part] = []
        """Those that it relies on."""

    def save(self, state: Mapping[str, Any]) -> None:
        """However this ends, the last checkpoint is still whole under one of the two names."""
        run, parts = self._run, list[_Part]()

        def stored(ring: Ring) -> Any:
            if ring.rows.nbytes <= _MOST_BYTES_INSIDE:
                return ring.rows[: ring.count]
            parts.extend(self._parts_of(ring))
            return {"ring_shape": ring.rows.shape, "parts": parts}

        draft = run.path / f"{DRAFT}checkpoint"
        CHECKPOINT.save(draft, _replace(state, lambda one: isinstance(one, Ring), stored))
        if self._sound:
            self._sound.replace(run.previous_checkpoint_file)
        draft.replace(run.checkpoint_file)
        needed = {part.name for part in parts + self._parts}
        for file in run.replay_folder.glob("*.safetensors"):
            if file.name not in needed:
                file.unlink()
        self._sound, self._parts = run.checkpoint_file, parts

    def load(self) -> dict[str, Any]:
        latest, previous = self._run.checkpoint_file, self._run.previous_checkpoint_file
        if not latest.exists():
            return self._load(previous)
        try:
            return self._load(latest)
        except Damaged as error:
            with suppress(InputError):
                state = self._load(previous)
                _log.warning("%s. Going back to the checkpoint before it.", error)
                return state
            raise

    def _load(self, file: Path) -> dict[str, Any]:
        parts: list[_Part] = []

        def loaded(tree: dict[str, Any]) -> np.ndarray:
            stored = _StoredRing.parse(tree)
            parts.extend(_Part(*numbers) for numbers in stored.parts)
            ring = call_parser(np.zeros, stored.ring_shape, np.uint8)
            for part in parts:
                rows = _StoredRows.parse(PART.load(self._run.replay_folder / part.name)).rows
                place = ring[part.first % len(ring) :][: part.end - part.first]
                if rows.shape != place.shape or rows.dtype != place.dtype:
                    raise InputError(f"{part.name} does not have the rows of its name")
                place[:] = rows
            return ring

        state = CHECKPOINT.load(file)
        try:
            state = _replace(
                state, lambda one: isinstance(one, dict) and "ring_shape" in one, loaded
            )
        except (MemoryError, InputError) as error:
            raise Damaged(f"the replay of {file} cannot be read: {error!s:.300}") from None
        self._sound, self._parts = file, parts
        return state

    def _parts_of(self, ring: Ring) -> Iterator[_Part]:
        length = len(ring.rows)
        first = max(0, ring.count - length)
        for part in self._parts:
            if part.end > first:
                first = part.end
                yield part
        most = max(1, _BYTES_IN_A_PART // ring.rows[0].nbytes)
        while first < ring.count:
            rows = ring.rows[first % length :][: min(most, ring.count - first)]
            part = _Part(first, first + len(rows), zlib.crc32(rows.data))
            PART.save(self._run.replay_folder / part.name, {"rows": rows})
            first = part.end
            yield part


def _replace(tree: Any, is_wanted: Callable[[Any], bool], change: Callable[[Any], Any]) -> Any:
    if is_wanted(tree):
        return change(tree)
    if isinstance(tree, Mapping):
        return {key: _replace(value, is_wanted, change) for key, value in tree.items()}
    return tree
