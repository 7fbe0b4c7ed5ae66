"""A run folder: its configuration, metrics, agent and checkpoint."""

import json
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import filelock
import yaml
from pydantic import BaseModel, FiniteFloat

from warpzone.errors import InputError
from warpzone.storage import Archive, check_version, replacing

FORMAT = 1
"""Of config.yaml and metrics.jsonl."""
CHECKPOINT = Archive("checkpoint", version=1)
_LOCK = ".lock"
_MAX_YAML_BYTES = 1_000_000
_MAX_DEPTH = 32
_LIBRARIES = ("warpzone", "torch", "numba", "numpy", "gymnasium")


class _Line(BaseModel):
    """What every line of metrics has."""

    event: str
    steps: int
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

    def locked(self, wait_seconds: float = 0) -> AbstractContextManager[None]:
        return locked(self.path, wait_seconds)

    def write_config(self, config: Mapping[str, Any]) -> None:
        stamp = {"format": FORMAT, "versions": {name: version(name) for name in _LIBRARIES}}
        with replacing(self.config_file) as draft:
            draft.write_text(to_yaml(stamp | dict(config)), encoding="utf-8")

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
    if folder.exists() and (not folder.is_dir() or set(folder.iterdir()) - {folder / _LOCK}):
        raise InputError(f"{folder} exists and is not an empty folder; choose another --out")


@contextmanager
def locked(folder: Path, wait_seconds: float = 0) -> Iterator[None]:
    folder.mkdir(parents=True, exist_ok=True)
    try:
        held = filelock.FileLock(folder / _LOCK).acquire(timeout=wait_seconds)
    except filelock.Timeout:
        raise InputError(f"another process is training {folder}") from None
    with held:
        # What we, or safetensors, were writing when a process was killed.
        for draft in [*folder.glob(".draft-*"), *folder.glob(".tmp??????")]:
            draft.unlink()
        yield


def to_yaml(config: Mapping[str, Any]) -> str:
    return yaml.safe_dump(
        dict(config), sort_keys=False, allow_unicode=True, default_flow_style=None
    )


def read_config(path: Path) -> dict[str, Any]:
    """The settings in a YAML file, which may be a run's own."""
    if path.stat().st_size > _MAX_YAML_BYTES:
        raise InputError(f"{path} is over the limit of {_MAX_YAML_BYTES:,} bytes for settings")
    try:
        config = yaml.safe_load(path.read_bytes())
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        raise InputError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(config, dict):
        raise InputError(
            f"{path} must hold `name: value` settings; `warpzone presets NAME` shows some"
        )
    _check_unfolded_size(path, config)
    check_version(path, config.pop("format", FORMAT), FORMAT)
    config.pop("versions", None)
    return config


def _check_unfolded_size(path: Path, config: dict[str, Any]) -> None:
    """With aliases, a few lines of YAML can stand for a huge or an endless tree."""
    level: list[Any] = [config]
    for _ in range(_MAX_DEPTH):
        branches = [one for one in level if isinstance(one, dict | list)]
        if sum(map(len, branches)) > _MAX_YAML_BYTES:
            break
        level = [v for one in branches for v in (one.values() if isinstance(one, dict) else one)]
        if not level:
            return
    raise InputError(
        f"{path} is over the limit of {_MAX_YAML_BYTES:,} values or {_MAX_DEPTH} levels of nesting"
    )
