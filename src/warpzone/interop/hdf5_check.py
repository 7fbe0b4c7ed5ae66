"""A trial reading of an HDF5 file in its own process: the library can hang or crash on damage."""

import faulthandler
import subprocess
import sys
import traceback
from pathlib import Path
from typing import Any

from warpzone.errors import InputError

_SECONDS_FOR_AN_ITEM, _BYTES_A_SECOND = 10, 5_000_000
_REFUSED, _OUR_BUG = 3, 4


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
    if done.returncode == _OUR_BUG:
        raise RuntimeError(f"the trial reading of {file} failed:\n{done.stderr}")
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
            raise InputError(f"{item.name} appears twice")
        seen.add(item.id)
        dict(item.attrs)
        if isinstance(item, h5py.Group):
            for name in item:
                allow()
                if not isinstance(item.get(name, getlink=True), h5py.HardLink):
                    raise InputError(f"{name} is a link")
                waiting.append(item[name])
        elif not isinstance(item, h5py.Dataset):
            continue  # a named type
        elif item.external or item.is_virtual:
            raise InputError(f"{item.name} is kept in another file")
        elif item.nbytes > most_bytes:
            raise InputError(f"{item.name} takes more than {most_bytes >> 30} GiB")
        else:
            allow(item.nbytes)
            item[()]


def _status(file: str, most_bytes: int, seconds: float) -> int:
    try:
        _read_all(file, most_bytes, seconds)
    except Exception as error:  # the library may raise any kind
        is_raised_here = traceback.extract_tb(error.__traceback__)[-1].filename == __file__
        if is_raised_here and not isinstance(error, InputError):
            traceback.print_exc()
            return _OUR_BUG
        print(f"{error!s:.200}")
        return _REFUSED
    return 0


if __name__ == "__main__":
    sys.exit(_status(sys.argv[1], int(sys.argv[2]), float(sys.argv[3])))
