"""A moment of a game, which users can save, load and start episodes from."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from warpzone.common.storage import Archive, Stored, reading
from warpzone.errors import InputError
from warpzone.jit.kernels import Record
from warpzone.mario.course import COURSE, course_of, level_name, start_of
from warpzone.mario.rom import describe_revision
from warpzone.nes.console import Machine, is_on_time
from warpzone.nes.state import CONSOLE

_ARCHIVE = Archive("snapshot", version=2)
_NO_COURSE = np.zeros(1, COURSE)[0]


@dataclass(frozen=True)
class Snapshot:
    console: Record
    rom_md5: str
    course: Record | None = None
    """The level's data, unless it is the ROM's own."""

    @property
    def level(self) -> str:
        return level_name(_NO_COURSE if self.course is None else self.course, self.console["ram"])

    def save(self, path: str | Path) -> None:
        tree = {"rom_md5": self.rom_md5, "console": _fields_of(self.console)}
        if self.course is not None:
            tree["course"] = _fields_of(self.course)
        _ARCHIVE.save(Path(path), tree)

    @classmethod
    def load(cls, path: str | Path) -> "Snapshot":
        tree = _ARCHIVE.load(Path(path))
        with reading(f"the snapshot {path}"):
            stored = _StoredSnapshot.parse(tree)
            course = None if stored.course is None else _record_of(stored.course, COURSE)
            if course is not None and course["key"] <= 0:
                raise InputError("its level has no key")
            return cls(_record_of(stored.console, CONSOLE), stored.rom_md5, course)


class _StoredSnapshot(Stored):
    rom_md5: str
    console: dict[str, np.ndarray]
    course: dict[str, np.ndarray] | None = None


def _fields_of(record: Record) -> dict[str, np.ndarray]:
    return {name: np.array(record[name]) for name in record.dtype.names}


def _record_of(fields: dict[str, np.ndarray], layout: np.dtype) -> Record:
    record = np.zeros(1, layout)[0]
    for name in layout.names or ():
        kind, values = layout[name], fields.get(name)
        size = math.prod(kind.shape)
        if values is None or values.size != size or not np.can_cast(values.dtype, kind.base):
            raise InputError(f"its {name} is not {size:,} of {kind.base}")
        record[name] = values.reshape(kind.shape)
    return record


def start_from(given: Snapshot | str | Path, machine: Machine) -> Record:
    """The `START` of a snapshot or its file, if it can run on `machine`."""
    is_file = not isinstance(given, Snapshot)
    snapshot = given if isinstance(given, Snapshot) else Snapshot.load(str(given))
    name = f"the snapshot {given}" if is_file else "the snapshot"
    if snapshot.rom_md5 != machine.cartridge.md5:
        raise InputError(
            f"{name} is of {describe_revision(snapshot.rom_md5)}, "
            f"but this is {describe_revision(machine.cartridge.md5)}"
        )
    if not is_on_time(snapshot.console, machine.board):
        raise InputError(f"{name} is damaged: its CPU and picture clocks disagree")
    course = course_of(machine.cartridge) if snapshot.course is None else snapshot.course
    return start_of(snapshot.console, course)
