"""Reading a level's file, with its name on whatever is wrong."""

import functools
import logging
import os
from pathlib import Path

from warpzone.errors import InputError
from warpzone.mario.courses.encoding import Encoded, encode
from warpzone.mario.courses.enemies import FIRST_COLUMN
from warpzone.mario.courses.text import read_level

_log = logging.getLogger(__name__)


def encode_file(name: str) -> Encoded:
    # Unlike Path.is_file, this does not raise for a name that is too long to be a file's.
    if not os.path.isfile(name):  # noqa: PTH113
        raise InputError(f"there is no level file at {name}")
    try:
        encoded = encode(read_level(Path(name)))
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    if encoded.left_out:
        _say_left_out(name, ", ".join(dict.fromkeys(str(n + 1) for n in encoded.left_out)))
    return encoded


@functools.cache
def _say_left_out(name: str, columns: str) -> None:
    _log.warning(
        "%s: what moves in column %s is left out, as the game has no enemies in the first %d.",
        *(name, columns, FIRST_COLUMN),
    )
