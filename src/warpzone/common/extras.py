"""The optional parts of an install."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from warpzone.errors import InputError

EXTRAS = {
    "atari": ["ale-py>=0.11"],
    "minari": ["minari[hdf5]>=0.6"],
    "mlagents": ["grpcio>=1.75", "onnx>=1.17", "protobuf>=6.30"],
    "onnx": ["onnx>=1.17"],
    "pettingzoo": ["pettingzoo>=1.25"],
    "ray": ["ray>=2.50"],
    "sb3": ["stable-baselines3>=2.9"],
}
"""Those that code imports, as in pyproject.toml. An editable install's own record goes stale."""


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
    libraries = " ".join(f'"{library}"' for library in EXTRAS[extra])
    python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
    return f"{python} -m pip install {libraries}"
