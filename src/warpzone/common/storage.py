"""Files that are written whole or not at all, and versioned archives of arrays."""

import functools
import json
import operator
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

from warpzone.errors import UNREADABLE, Damaged, InputError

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
def reading(path: Path) -> Iterator[None]:
    """Blames the file for what checks refuse inside. Any other error is a bug, and stays one."""
    try:
        yield
    except Damaged:
        raise
    except InputError as error:
        raise Damaged(f"{path} is damaged: {error!s:.200}") from None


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
        try:
            with safetensors.safe_open(path, "np") as file:
                header = json.loads((file.metadata() or {})["warpzone"])
                if header["kind"] != self.kind:
                    raise Damaged(f"{path} is a warpzone {header['kind']:.40}, not {self.kind}")
                check_version(path, header["version"], self.version)
                arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
            # The first releases wrote no checksum.
            if "checksum" in header and header.pop("checksum") != _checksum(header, arrays):
                raise ValueError("its contents do not match their checksum")
            return _put_back(dict(header["tree"]), arrays)
        except InputError:
            raise
        except (safetensors.SafetensorError, *UNREADABLE) as error:
            raise Damaged(
                f"{path} is damaged, or not a warpzone {self.kind}: {error!s:.200}"
            ) from None


def _checksum(header: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> int:
    checksum = zlib.crc32(json.dumps(header).encode())
    for name, array in sorted(arrays.items()):
        checksum = zlib.crc32(f"{name} {array.dtype} {array.shape}".encode(), checksum)
        checksum = zlib.crc32(array.data, checksum)
    return checksum


def _put_back(tree: dict[str, Any], arrays: Mapping[str, np.ndarray]) -> dict[str, Any]:
    for name, array in arrays.items():
        *parents, leaf = name.split("/")
        functools.reduce(operator.getitem, parents, tree)[leaf] = array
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
