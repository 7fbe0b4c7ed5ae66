"""Demonstrations from other programs' files: which format, and with which settings."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from warpzone.common.paths import user_path
from warpzone.demos.episode import Episode
from warpzone.demos.store import Demonstrations, EpisodeWriter
from warpzone.envs.game import Game
from warpzone.envs.registry import built_in_games
from warpzone.errors import InputError


class Like(NamedTuple):
    """A preset, a YAML file or an agent, whose settings a game's recording takes."""

    name: str
    env_id: str
    settings: Mapping[str, Any]


@dataclass(frozen=True)
class ImportOptions:
    like: Like | None = None
    set: Mapping[str, Any] = field(default_factory=dict)
    rom: Path | None = None
    timing: str | None = None
    env: str | None = None
    lag: int | None = None

    def given(self) -> dict[str, Any]:
        """By the name of its flag."""
        return {name: value for name, value in vars(self).items() if value not in (None, {})}


@dataclass(frozen=True)
class _Format:
    name: str
    flags: tuple[str, ...]
    read: Callable[[Path, ImportOptions], list[Episode]]


def import_demonstrations(
    sources: Sequence[str | Path], out: str | Path, options: ImportOptions | None = None
) -> Demonstrations:
    """Add the sources' episodes to `out`, and return them. If one is refused, none is added."""
    options, formats = options or ImportOptions(), _formats_by_suffix()
    found = [one for source in sources for one in _find(source, formats)]
    for flag in options.given():
        if not any(flag in kind.flags for kind, _ in found):
            users = {kind.name: 0 for kind in (*formats.values(), _MINARI) if flag in kind.flags}
            raise InputError(f"--{flag} is only for {' or '.join(users)}")
    episodes: list[Episode] = []
    for kind, path in found:
        for episode in kind.read(path, options):
            first = (episodes or [episode])[0].environment
            if difference := episode.environment.difference_from(first):
                raise InputError(f"{path} does not fit with {found[0][1]}: it has {difference}")
            episodes.append(episode)
    writer = EpisodeWriter(user_path(out), episodes[0].environment)
    writer.add_all(episodes)
    return Demonstrations(writer.folder, episodes)


def _formats_by_suffix() -> dict[str, _Format]:
    return {
        suffix: _Format(name, ("like", "set", "rom", "timing"), partial(_read_recording, game))
        for game in built_in_games()
        for suffix, name in game.recordings.items()
    } | {".demo": _UNITY}


def _find(source: str | Path, formats: Mapping[str, _Format]) -> list[tuple[_Format, Path]]:
    """The format and the path of each thing that `source` stands for."""
    path = user_path(source)
    if not path.exists() and re.search(r"-v\d+$", path.name) and not path.is_absolute():
        from warpzone.interop.minari_dataset import local_folder

        path = local_folder(path.as_posix())
    if not path.exists():
        raise InputError(f"there is nothing to import at {path}")
    for data in (path / "data", path):
        if (data / "metadata.json").is_file():
            return [(_MINARI, data)]
    files = sorted(path.glob("[!.]*")) if path.is_dir() else [path]
    found = [(formats[f.suffix.lower()], f) for f in files if f.suffix.lower() in formats]
    if not found:
        suffixes: dict[str, list[str]] = {}
        for suffix, kind in formats.items():
            suffixes.setdefault(kind.name, []).append(suffix)
        known = ", ".join(f"{name} ({', '.join(own)})" for name, own in suffixes.items())
        raise InputError(
            f"{path} is not {known}, a folder of those, or the folder of {_MINARI.name}"
        )
    return found


def _read_recording(game: Game, path: Path, options: ImportOptions) -> list[Episode]:
    if (like := options.like) and like.env_id != game.id:
        raise InputError(f"--like {like.name} is for {like.env_id}, but {path} is of {game.id}")
    flags = {name: value for name, value in options.given().items() if name in ("rom", "timing")}
    return game.read_recording(path, like.settings if like else {}, options.set, **flags)


# These two need an extra, which the other formats can do without.
def _read_unity(path: Path, options: ImportOptions) -> list[Episode]:
    from warpzone.interop.unity.demo_file import read_unity_demo

    return read_unity_demo(path, options.lag)


def _read_minari(path: Path, options: ImportOptions) -> list[Episode]:
    from warpzone.interop.minari_dataset import read_dataset

    return read_dataset(path, options.env, options.set)


_UNITY = _Format("an ML-Agents demonstration", ("lag",), _read_unity)
_MINARI = _Format("a Minari dataset", ("set", "env"), _read_minari)
