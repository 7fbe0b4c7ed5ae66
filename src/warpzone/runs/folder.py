"""A run folder: its configuration, metrics, agent and checkpoint."""

import json
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import filelock
from pydantic import BaseModel, Field, FiniteFloat

from warpzone.common.storage import DRAFT
from warpzone.errors import InputError
from warpzone.runs.yaml_files import read_config, write_config

_LOCK = ".lock"
_LIBRARIES = ("warpzone", "torch", "numba", "numpy", "gymnasium")


class _Line(BaseModel):
    """What every line of metrics has."""

    event: str
    steps: int = Field(ge=0, lt=2**63)
    seconds: FiniteFloat


@dataclass(frozen=True)
class Run:
    path: Path

    @property
    def config_file(self) -> Path:
        return self.path / "config.yaml"

    @property
    def metrics_file(self) -> Path:
        return self.path / "metrics.jsonl"

    @property
    def agent_file(self) -> Path:
        return self.path / "agent.safetensors"

    @property
    def checkpoint_file(self) -> Path:
        return self.path / "checkpoint.safetensors"

    @property
    def previous_checkpoint_file(self) -> Path:
        return self.path / "previous-checkpoint.safetensors"

    @property
    def has_checkpoint(self) -> bool:
        return self.checkpoint_file.exists() or self.previous_checkpoint_file.exists()

    @property
    def replay_folder(self) -> Path:
        return self.path / "replay"

    @property
    def result_file(self) -> Path:
        return self.path / "result.json"

    @property
    def demos_folder(self) -> Path:
        return self.path / "demos"

    def __fspath__(self) -> str:
        return str(self.path)

    def check_unused(self) -> None:
        if self.config_file.exists():
            raise InputError(
                f"{self.path} already holds a run; choose another --out, "
                f"or go on with `warpzone resume {self.path}`"
            )
        check_empty(self.path)

    @contextmanager
    def locked(self, wait_seconds: float = 0) -> Iterator[None]:
        # Training cuts and deletes files in these, and a stranger's link could lead anywhere.
        for path in (self.metrics_file, self.replay_folder, self.path / "stages"):
            if link := next(filter(Path.is_symlink, [path, *path.glob("*")]), None):
                raise InputError(f"{link} is a link; put a copy of what it names in its place")
        with locked(self.path, wait_seconds):
            _remove_drafts(self.replay_folder)
            yield

    def write_config(self, config: Mapping[str, Any]) -> None:
        versions = {name: version(name) for name in _LIBRARIES}
        write_config(self.config_file, {"versions": versions, **config})

    def config(self) -> dict[str, Any]:
        if not self.config_file.is_file():
            raise InputError(f"{self.path} is not a run folder: it has no config.yaml")
        return read_config(self.config_file)

    def metrics(self) -> list[dict[str, Any]]:
        """Every whole line so far, also while the run is going or after it was killed."""
        text = self.metrics_file.read_bytes() if self.metrics_file.exists() else b""
        lines = []
        for number, line in enumerate(text.split(b"\n")[:-1], start=1):
            if not line.strip():
                continue
            try:
                values = json.loads(line)
                _Line.model_validate(values, strict=True)
            except (ValueError, RecursionError):
                raise InputError(f"{self.metrics_file} is damaged at line {number}") from None
            lines.append(values)
        return lines

    def steps(self) -> int:
        """How far its metrics have got."""
        return max((line["steps"] for line in self.metrics()), default=0)


def check_empty(folder: Path) -> None:
    ours = {folder / _LOCK, *folder.glob(f"{DRAFT}*")}
    if folder.exists() and (not folder.is_dir() or set(folder.iterdir()) - ours):
        raise InputError(f"{folder} exists and is not an empty folder; choose another --out")


@contextmanager
def locked(folder: Path, wait_seconds: float = 0) -> Iterator[None]:
    folder.mkdir(parents=True, exist_ok=True)
    try:
        held = filelock.FileLock(folder / _LOCK).acquire(timeout=wait_seconds)
    except filelock.Timeout:
        raise InputError(f"another process is training {folder}") from None
    with held:
        _remove_drafts(folder)
        yield


def _remove_drafts(folder: Path) -> None:
    """What we, or safetensors, were writing when a process was killed."""
    for draft in [*folder.glob(f"{DRAFT}*"), *folder.glob(".tmp??????")]:
        if draft.is_dir() and not draft.is_symlink():
            shutil.rmtree(draft)
        else:
            draft.unlink()
