"""Files that are written whole or not at all, and versioned archives of arrays."""

import json
import os
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import safetensors
import safetensors.numpy
from pydantic import BaseModel, ConfigDict, ValidationError

from warpzone.errors import Damaged, InputError, call_parser

DRAFT = ".draft-warpzone-"
"""Begins the name of whatever is still being written."""


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a draft to write, which takes the place of `path` only once it is complete."""
    if path.is_dir():
        raise InputError(f"cannot write {path}: it is a folder")
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f"{DRAFT}{os.getpid()}-{path.name}")
    try:
        yield draft
        with draft.open("r+b") as file:
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise OSError(f"cannot write {path}: {error.strerror or error}") from None
    finally:
        draft.unlink(missing_ok=True)


def check_new(path: Path) -> None:
    """Refuse to write over something."""
    if os.path.lexists(path):
        raise InputError(f"{path} already exists; choose another name")


def check_version(path: Path, found: object, newest: int) -> None:
    if not isinstance(found, int) or found < 1:
        raise Damaged(f"{path} is damaged: its format version is {found!r:.40}")
    if found > newest:
        raise InputError(
            f"{path} has format version {found}, but this warpzone reads up to {newest}; upgrade it"
        )


class Stored(BaseModel):
    """The fields of a stored tree, so that the code which reads it can trust their types."""

    model_config = ConfigDict(strict=True, arbitrary_types_allowed=True, defer_build=True)

    @classmethod
    def parse(cls, tree: object) -> Self:
        try:
            return cls.model_validate(tree)
        except ValidationError as error:
            problem = error.errors()[0]
            where = ".".join(map(str, problem["loc"]))
            raise InputError(f"{where}: {problem['msg']}" if where else problem["msg"]) from None


@contextmanager
def reading(file: Path | str, verdict: str = "is damaged") -> Iterator[None]:
    """Blames the file for what checks refuse inside. Any other error is a bug, and stays one."""
    try:
        yield
    except Damaged:
        raise
    except InputError as error:
        raise Damaged(f"{file} {verdict}: {error!s:.200}") from None


class _Header(Stored):
    kind: str
    version: object
    tree: dict[str, Any]


@dataclass(frozen=True)
class Archive:
    """A safetensors file that holds nested dictionaries of arrays and JSON values."""

    kind: str
    version: int

    def save(self, path: Path, tree: Mapping[str, Any]) -> None:
        arrays: dict[str, np.ndarray] = {}
        header = {"kind": self.kind, "version": self.version, "tree": _lift(tree, "", arrays)}
        header["checksum"] = _checksum(header, arrays)
        with replacing(path) as draft:
            try:
                draft.touch()
                usual_mode = draft.stat().st_mode
                safetensors.numpy.save_file(arrays, draft, {"warpzone": json.dumps(header)})
                draft.chmod(usual_mode)  # safetensors makes files that only their owner can read
            except safetensors.SafetensorError as error:
                raise OSError(str(error)) from None

    def load(self, path: Path) -> dict[str, Any]:
        if not path.is_file():
            raise InputError(f"there is no {self.kind} file at {path}")
        verdict = f"is damaged, or not a warpzone {self.kind}"
        with reading(path, verdict):
            file = call_parser(safetensors.safe_open, path, "np")
        with file:
            with reading(path, verdict):
                if "warpzone" not in (metadata := file.metadata() or {}):
                    raise InputError("it has no header of ours")
                header = call_parser(json.loads, metadata["warpzone"])
                stored = _Header.parse(header)
            if stored.kind != self.kind:
                raise Damaged(f"{path} is a warpzone {stored.kind:.40}, not {self.kind}")
            check_version(path, stored.version, self.version)
            with reading(path, verdict):
                arrays = {name: call_parser(file.get_tensor, name) for name in file.keys()}  # noqa: SIM118
                # The first releases wrote no checksum.
                if "checksum" in header and header.pop("checksum") != _checksum(header, arrays):
                    raise InputError("its contents do not match their checksum")
                return _put_back(stored.tree, arrays)


def _checksum(header: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> int:
    checksum = zlib.crc32(json.dumps(header).encode())
    for name, array in sorted(arrays.items()):
        checksum = zlib.crc32(f"{name} {array.dtype} {array.shape}".encode(), checksum)
        checksum = zlib.crc32(array.data, checksum)
    return checksum


def _put_back(tree: dict[str, Any], arrays: Mapping[str, np.ndarray]) -> dict[str, Any]:
    for name, array in arrays.items():
        *parents, leaf = name.split("/")
        branch: Any = tree
        for parent in parents:
            if not isinstance(branch := branch.get(parent), dict):
                raise InputError(f"its header has no place for the array {name!r}")
        branch[leaf] = array
    return tree


def _lift(tree: Mapping[str, Any], prefix: str, arrays: dict[str, np.ndarray]) -> dict[str, Any]:
    """Move a tree's arrays into `arrays`, and return the rest."""
    rest = {}
    for key, value in tree.items():
        if isinstance(value, np.ndarray):
            arrays[prefix + key] = np.asarray(value, order="C")
        else:
            is_branch = isinstance(value, Mapping)
            rest[key] = _lift(value, f"{prefix}{key}/", arrays) if is_branch else value
    return rest
