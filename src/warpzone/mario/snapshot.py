"""A moment of a game, which users can save, load and start episodes from."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from warpzone.compiled import Record
from warpzone.errors import InputError
from warpzone.mario.rom import describe_revision
from warpzone.nes.console import Machine
from warpzone.nes.state import CONSOLE
from warpzone.storage import Archive

_ARCHIVE = Archive("snapshot", version=1)
_FIELDS = CONSOLE.names or ()


@dataclass(frozen=True)
class Snapshot:
    console: Record
    rom_md5: str

    def save(self, path: str | Path) -> None:
        fields = {name: np.array(self.console[name]) for name in _FIELDS}
        _ARCHIVE.save(Path(path), {"rom_md5": self.rom_md5, "console": fields})

    @classmethod
    def load(cls, path: str | Path) -> "Snapshot":
        stored = _ARCHIVE.load(Path(path))
        console = np.zeros(1, CONSOLE)[0]
        try:
            for name in _FIELDS:
                console[name] = stored["console"][name].reshape(CONSOLE[name].shape)
            return cls(console, str(stored["rom_md5"]))
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            raise InputError(f"the snapshot {path} is damaged: {error!r}") from None

    def console_for(self, machine: Machine) -> Record:
        if self.rom_md5 != machine.cartridge.md5:
            raise InputError(
                f"the snapshot is of {describe_revision(self.rom_md5)}, "
                f"but this is {describe_revision(machine.cartridge.md5)}"
            )
        if not machine.is_on_time(self.console):
            raise InputError("the snapshot is damaged: its CPU and picture clocks disagree")
        return self.console
