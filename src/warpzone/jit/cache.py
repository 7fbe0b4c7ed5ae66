"""What is slow to make and the same every time, kept between runs.

Processes can share it. One that is damaged or cannot be written only costs time.
"""

import hashlib
import os
import uuid
from contextlib import suppress
from pathlib import Path

import platformdirs

_CHECKSUM_BYTES = 32


def cache_folder() -> Path:
    return Path(os.environ.get("WARPZONE_CACHE") or platformdirs.user_cache_dir("warpzone"))


def cache_file(kind: str, *key: object) -> Path:
    """`key` is all that the contents depend on."""
    return cache_folder() / kind / hashlib.sha256(repr(key).encode()).hexdigest()[:32]


def recall(file: Path) -> bytes | None:
    with suppress(OSError):
        stored = file.read_bytes()
        contents = stored[_CHECKSUM_BYTES:]
        if stored[:_CHECKSUM_BYTES] == _checksum(file, contents):
            return contents
    return None


def keep(file: Path, contents: bytes) -> None:
    draft = file.with_suffix(f".{uuid.uuid4().hex}")
    with suppress(OSError):
        file.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.write_bytes(_checksum(file, contents) + contents)
            draft.replace(file)
        finally:
            draft.unlink(missing_ok=True)


def _checksum(file: Path, contents: bytes) -> bytes:
    return hashlib.sha256(file.name.encode() + contents).digest()
