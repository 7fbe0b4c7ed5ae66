"""Demonstrations to and from other programs' files: which format, and with which settings."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from warpzone.common.paths import user_path
from warpzone.demos.episode import Episode
from warpzone.demos.store import Demonstrations, EpisodeWriter, load_demonstrations
from warpzone.envs.games import MARIO
from warpzone.envs.registry import game_of
from warpzone.errors import InputError
from warpzone.mario.movies.fm2 import write_movie
from warpzone.training.preset_files import environment_of

_MOVIE, _UNITY, _MINARI = "an FCEUX movie", "an ML-Agents demonstration", "a Minari dataset"
_SUFFIXES = {".fm2": _MOVIE, ".zip": _MOVIE, ".demo": _UNITY}
_MOVIE_SETTINGS = (*game_of(MARIO).meaningful, "reward")


@dataclass(frozen=True)
class ImportOptions:
    like: str | None = None
    """A preset, a YAML file or an agent, whose settings a movie's episodes take."""
    settings: Mapping[str, Any] = field(default_factory=dict)
    rom: Path | None = None
    timing: str | None = None
    env_id: str | None = None
    lag: int | None = None

    def refuse_unused(self, kinds: set[str]) -> None:
        for flag, value, users in (
            ("--like", self.like, [_MOVIE]),
            ("--set", self.settings or None, [_MOVIE, _MINARI]),
            ("--rom", self.rom, [_MOVIE]),
            ("--timing", self.timing, [_MOVIE]),
            ("--env", self.env_id, [_MINARI]),
            ("--lag", self.lag, [_UNITY]),
        ):
            if value is not None and kinds.isdisjoint(users):
                raise InputError(f"{flag} is only for {' or '.join(users)}")


def import_demonstrations(
    sources: Sequence[str | Path], out: str | Path, options: ImportOptions | None = None
) -> Demonstrations:
    """Add the sources' episodes to `out`, and return them. If one is refused, none is added."""
    options = options or ImportOptions()
    found = [one for source in sources for one in _find(source)]
    options.refuse_unused({kind for kind, _ in found})
    episodes: list[Episode] = []
    for kind, path in found:
        for episode in _read(kind, path, options):
            first = (episodes or [episode])[0].environment
            if difference := episode.environment.difference_from(first):
                raise InputError(f"{path} does not fit with {found[0][1]}: it has {difference}")
            episodes.append(episode)
    writer = EpisodeWriter(Path(out), episodes[0].environment)
    for episode in episodes:
        writer.add(episode)
    return Demonstrations(Path(out), episodes)


def export_movie(demos: Path, out: Path, number: int | None, rom: Path | None = None) -> int:
    """Write episode `number`, from 1, or else the one with the most reward. Returns its number."""
    from warpzone.mario.movies.exporting import episode_to_movie

    if out.suffix.lower() != ".fm2":
        raise InputError(f"cannot write {out}: the name of a movie must end in .fm2")
    if out.exists():
        raise InputError(f"{out} already exists; choose another name")
    episodes = dict(enumerate(load_demonstrations(demos).episodes, 1))
    if number is None:
        number = max(episodes, key=lambda key: episodes[key].rewards.sum())
    if number not in episodes:
        raise InputError(f"{demos} has episodes 1 to {len(episodes):,}, and no episode {number}")
    try:
        movie = episode_to_movie(episodes[number], rom)
    except InputError as error:
        raise InputError(f"cannot export episode {number} of {demos}: {error}") from None
    write_movie(out, movie)
    return number


def _find(source: str | Path) -> list[tuple[str, Path]]:
    """The kind and the path of each thing that `source` stands for."""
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
    found = [(_SUFFIXES[f.suffix.lower()], f) for f in files if f.suffix.lower() in _SUFFIXES]
    if not found:
        raise InputError(
            f"{path} is not {_MOVIE} (.fm2, .zip), {_UNITY} (.demo), "
            f"a folder of those, or the folder of {_MINARI}"
        )
    return found


def _read(kind: str, path: Path, options: ImportOptions) -> list[Episode]:
    # Each reader needs an extra or the emulator, which the others can do without.
    if kind == _MINARI:
        from warpzone.interop.minari_dataset import read_dataset

        return read_dataset(path, options.env_id, options.settings)
    if kind == _UNITY:
        from warpzone.interop.unity.demo_file import read_unity_demo

        return read_unity_demo(path, options.lag)
    from warpzone.mario.movies.importing import movie_to_episodes

    return movie_to_episodes(path, _movie_settings(options), options.rom, options.timing)


def _movie_settings(options: ImportOptions) -> dict[str, Any]:
    for name in options.settings:
        if name not in _MOVIE_SETTINGS:
            raise InputError(f"a movie takes {', '.join(_MOVIE_SETTINGS)}, but not {name!r}")
    env_id, borrowed = environment_of(options.like) if options.like else (MARIO, {})
    if env_id != MARIO:
        raise InputError(f"--like {options.like} is for {env_id}, but a movie is of {MARIO}")
    return {k: v for k, v in borrowed.items() if k in _MOVIE_SETTINGS} | dict(options.settings)
