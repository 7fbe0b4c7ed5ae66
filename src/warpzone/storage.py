"""Files that are written whole or not at all, and versioned archives of arrays."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from warpzone.errors import InputError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a draft to write, which takes the place of `path` only once it is complete."""
    if path.is_dir():
        raise InputError(f"cannot write {path}: it is a folder")
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".draft-{os.getpid()}-{path.name}")
    try:
        yield draft
        with draft.open("r+b") as file:
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def check_version(path: Path, found: object, newest: int) -> None:
    if not isinstance(found, int) or not 1 <= found <= newest:
        raise InputError(
            f"{path} has format version {found}, but this warpzone reads up to {newest}; upgrade it"
        )


@dataclass(frozen=True)
class Archive:
    """A safetensors file that holds nested dictionaries of arrays and JSON values."""

    kind: str
    version: int

    def save(self, path: Path, tree: Mapping[str, Any]) -> None:
        arrays: dict[str, np.ndarray] = {}
        header = {"kind": self.kind, "version": self.version, "tree": _lift(tree, "", arrays)}
        with replacing(path) as draft:
            try:
                draft.touch()
                usual_mode = draft.stat().st_mode
                safetensors.numpy.save_file(arrays, draft, {"warpzone": json.dumps(header)})
                draft.chmod(usual_mode)  # safetensors makes files that only their owner can read
            except safetensors.SafetensorError as error:
                raise OSError(f"cannot write {path}: {error}") from None

    def load(self, path: Path) -> dict[str, Any]:
        if not path.is_file():
            raise InputError(f"there is no {self.kind} file at {path}")
        try:
            with safetensors.safe_open(path, "np") as file:
                header = json.loads((file.metadata() or {})["warpzone"])
                if header["kind"] != self.kind:
                    raise InputError(f"{path} is a warpzone {header['kind']}, not {self.kind}")
                check_version(path, header["version"], self.version)
                tree: dict[str, Any] = header["tree"]
                for name in file.keys():  # noqa: SIM118
                    *parents, leaf = name.split("/")
                    branch = tree
                    for parent in parents:
                        branch = branch[parent]
                    branch[leaf] = file.get_tensor(name)
                return tree
        except (safetensors.SafetensorError, json.JSONDecodeError, KeyError, TypeError) as error:
            raise InputError(f"{path} is damaged, or not a warpzone {self.kind}: {error}") from None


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
