"""The optional parts of an install."""

import importlib.metadata
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from warpzone.errors import InputError


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Put round the imports of an extra's libraries, so that a missing one says how to get it."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise InputError(
            f"this needs the extra [{extra}], and {error.name} is not installed; "
            f"run: {install_command(extra)}"
        ) from None


def install_command(extra: str) -> str:
    # It names the extra's libraries: on PyPI, the name warpzone is not this project's.
    lines = (line.partition(";") for line in importlib.metadata.requires("warpzone") or ())
    libraries = [f'"{library}"' for library, _, marker in lines if f"'{extra}'" in marker]
    python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
    return f"{python} -m pip install {' '.join(libraries)}"
