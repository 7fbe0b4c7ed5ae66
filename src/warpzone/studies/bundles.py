"""A job's files on their way between the study's folder and a worker that shares no disk."""

import json
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
import yaml

from warpzone.common.storage import replacing
from warpzone.runs.folder import Run
from warpzone.runs.yaml_files import to_yaml
from warpzone.studies.job import Job, map_paths

Bundle = dict[str, np.ndarray | None]
"""Files' bytes by path, or None once deleted. Ray moves arrays without copying them."""

# A reader, or a study that was killed, must never find a file without those that it relies on.
_LAST = (
    "config.yaml",
    "metrics.jsonl",
    "previous-checkpoint.safetensors",
    "checkpoint.safetensors",
    "agent.safetensors",
    "result.json",
)


def files_in(folder: Path) -> list[Path]:
    return [file for file in folder.rglob("[!.]*") if file.is_file()]


def pack(files: Iterable[Path], base: Path) -> Bundle:
    return {file.relative_to(base).as_posix(): np.fromfile(file, np.uint8) for file in files}


def unpack(bundle: Bundle, base: Path) -> None:
    def turn(name: str) -> int:
        leaf = PurePosixPath(name).name
        # A stage's configuration says that the stage before it is done.
        if bundle[name] is None or (leaf == "config.yaml" and name != leaf):
            return len(_LAST)
        return _LAST.index(leaf) if leaf in _LAST else -1

    for name in sorted(bundle, key=turn):
        if not (base / name).resolve().is_relative_to(base.resolve()):
            raise ValueError(f"{name} is outside {base}")
        if (contents := bundle[name]) is None:
            (base / name).unlink(missing_ok=True)
            continue
        with replacing(base / name) as draft:
            contents.tofile(draft)


def input_paths(job: Job) -> list[str]:
    """The files and folders that a job reads. Planning has made their paths whole."""
    paths = []

    def note(name: str) -> str:
        if Path(name).is_absolute() and Path(name).exists():
            paths.append(name)
        return name

    map_paths(job, note)
    return paths


def pack_input(name: str) -> Bundle:
    path = Path(name)
    return pack(files_in(path) if path.is_dir() else [path], path.parent)


class Visit:
    """A job set up in a worker's scratch folder. What it sends home names the caller's paths."""

    def __init__(self, job: Job, inputs: Mapping[str, Bundle], so_far: Bundle, scratch: Path):
        here = {}
        for number, (name, bundle) in enumerate(inputs.items()):
            unpack(bundle, scratch / str(number))
            here[name] = str(scratch / str(number) / Path(name).name)
        self._at_home = {visiting: name for name, visiting in here.items()}
        self.job = map_paths(job, lambda name: here.get(name, name))
        self.run = Run(scratch / "run")
        unpack(so_far, self.run.path)
        self._sent = self._stamps()

    def news(self) -> Bundle:
        """The files that have changed since it was last asked."""
        before, self._sent = self._sent, self._stamps()
        changed = [file for file, stamp in self._sent.items() if before.get(file) != stamp]
        bundle = pack(changed, self.run.path)
        for file in before.keys() - self._sent.keys():
            bundle[file.relative_to(self.run.path).as_posix()] = None
        for file in (self.run.config_file, self.run.result_file, self.run.agent_file):
            if self._at_home and file in changed:
                bundle[file.name] = np.frombuffer(self._naming_home(file), np.uint8)
        return bundle

    def _stamps(self) -> dict[Path, tuple[int, int]]:
        stats = {file: file.stat() for file in files_in(self.run.path)}
        return {file: (stat.st_mtime_ns, stat.st_size) for file, stat in stats.items()}

    def _naming_home(self, file: Path) -> bytes:
        if file == self.run.config_file:
            return to_yaml(self._homeward(yaml.safe_load(file.read_bytes()))).encode()
        if file == self.run.result_file:
            return json.dumps(self._homeward(json.loads(file.read_bytes()))).encode()
        from warpzone.learners.agent import Agent

        agent = Agent.load(file)
        agent.env_settings = self._homeward(agent.env_settings)
        with tempfile.TemporaryDirectory() as scratch:
            agent.save(Path(scratch, file.name))
            return Path(scratch, file.name).read_bytes()

    def _homeward(self, tree: Any) -> Any:
        if isinstance(tree, dict):
            return {self._homeward(key): self._homeward(value) for key, value in tree.items()}
        if isinstance(tree, list):
            return [self._homeward(value) for value in tree]
        return self._at_home.get(tree, tree) if isinstance(tree, str) else tree
