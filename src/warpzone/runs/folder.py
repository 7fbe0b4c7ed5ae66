"""A run folder: its configuration, metrics, agent and checkpoint."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import filelock
import yaml

from warpzone.errors import InputError
from warpzone.storage import Archive, check_version, replacing

FORMAT = 1
"""Of config.yaml and metrics.jsonl."""
CHECKPOINT = Archive("checkpoint", version=1)
_MAX_YAML_BYTES = 1_000_000
_LIBRARIES = ("warpzone", "torch", "numba", "numpy", "gymnasium")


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
        if self.path.exists() and (
            not self.path.is_dir() or set(self.path.iterdir()) - {self._lock}
        ):
            raise InputError(f"{self.path} exists and is not an empty folder; choose another --out")

    @property
    def _lock(self) -> Path:
        return self.path / ".lock"

    @contextmanager
    def locked(self) -> Iterator[None]:
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            held = filelock.FileLock(self._lock).acquire(blocking=False)
        except filelock.Timeout:
            raise InputError(f"another process is training {self.path}") from None
        with held:
            # What we, or safetensors, were writing when a process was killed.
            for draft in [*self.path.glob(".draft-*"), *self.path.glob(".tmp??????")]:
                draft.unlink()
            yield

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
        text = self.metrics_file.read_text(encoding="utf-8") if self.metrics_file.exists() else ""
        return [json.loads(line) for line in text.split("\n")[:-1]]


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
    except yaml.YAMLError as error:
        raise InputError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(config, dict):
        raise InputError(
            f"{path} must hold `name: value` settings; `warpzone presets NAME` shows some"
        )
    check_version(path, config.pop("format", FORMAT), FORMAT)
    config.pop("versions", None)
    return config
