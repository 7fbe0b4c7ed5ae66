"""A trial reading of an HDF5 file in its own process: the library can hang or crash on damage."""

import faulthandler
import subprocess
import sys
from pathlib import Path
from typing import Any

_SECONDS_FOR_AN_ITEM, _BYTES_A_SECOND = 10, 5_000_000
_REFUSED = 3


def hdf5_fault(file: Path, most_bytes: int) -> str | None:
    """Why it cannot be read safely, if it cannot. `most_bytes` is for each array."""
    command = [
        sys.executable,
        "-P",
        "-m",
        __name__,
        *map(str, (file, most_bytes, _SECONDS_FOR_AN_ITEM)),
    ]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if done.returncode == _REFUSED:
        return done.stdout
    return "the HDF5 library hangs or crashes on it" if done.returncode else None


def _read_all(file: str, most_bytes: int, seconds: float) -> None:
    import h5py

    def allow(size: int = 0) -> None:
        faulthandler.dump_traceback_later(seconds + size / _BYTES_A_SECOND, exit=True)

    allow()
    waiting: list[Any] = [h5py.File(file)]
    seen = set()
    while waiting:
        allow()
        item = waiting.pop()
        if item.id in seen:
            raise ValueError(f"{item.name} appears twice")
        seen.add(item.id)
        dict(item.attrs)
        if isinstance(item, h5py.Group):
            for name in item:
                allow()
                if not isinstance(item.get(name, getlink=True), h5py.HardLink):
                    raise ValueError(f"{name} is a link")
                waiting.append(item[name])
        elif item.external or item.is_virtual:
            raise ValueError(f"{item.name} is kept in another file")
        elif item.nbytes > most_bytes:
            raise ValueError(f"{item.name} takes more than {most_bytes >> 30} GiB")
        else:
            allow(item.nbytes)
            item[()]


if __name__ == "__main__":
    try:
        _read_all(sys.argv[1], int(sys.argv[2]), float(sys.argv[3]))
    except Exception as error:
        print(f"{error!s:.200}")
        sys.exit(_REFUSED)
