"""A moment of a game, which users can save, load and start episodes from."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from warpzone.common.storage import Archive, Stored, reading
from warpzone.errors import InputError
from warpzone.jit.kernels import Record
from warpzone.mario import ram
from warpzone.mario.levels import LEVELS
from warpzone.mario.rom import describe_revision
from warpzone.nes.console import Machine, is_on_time
from warpzone.nes.state import CONSOLE

_ARCHIVE = Archive("snapshot", version=1)
_FIELDS = CONSOLE.names or ()


@dataclass(frozen=True)
class Snapshot:
    console: Record
    rom_md5: str

    @property
    def level(self) -> str:
        return LEVELS[ram.level(self.console["ram"]) % len(LEVELS)]

    def save(self, path: str | Path) -> None:
        fields = {name: np.array(self.console[name]) for name in _FIELDS}
        _ARCHIVE.save(Path(path), {"rom_md5": self.rom_md5, "console": fields})

    @classmethod
    def load(cls, path: str | Path) -> "Snapshot":
        tree, console = _ARCHIVE.load(Path(path)), np.zeros(1, CONSOLE)[0]
        with reading(f"the snapshot {path}"):
            stored = _StoredSnapshot.parse(tree)
            for name in _FIELDS:
                kind, values = CONSOLE[name], stored.console.get(name)
                size = math.prod(kind.shape)
                if (
                    values is None
                    or values.size != size
                    or not np.can_cast(values.dtype, kind.base)
                ):
                    raise InputError(f"its {name} is not {size:,} of {kind.base}")
                console[name] = values.reshape(kind.shape)
        return cls(console, stored.rom_md5)


class _StoredSnapshot(Stored):
    rom_md5: str
    console: dict[str, np.ndarray]


def console_of(given: Snapshot | str | Path, machine: Machine) -> Record:
    """Of a snapshot or its file, if it can run on `machine`."""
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
    return snapshot.console
