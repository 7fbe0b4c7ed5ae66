"""A folder of demonstrations, with one file for each episode."""

import secrets
import tempfile
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import Space
from gymnasium.spaces import Box

from warpzone.common.memory import check_memory
from warpzone.common.spaces import choice_sizes, from_leaves, leaf_values, leaves, mapped
from warpzone.demos.environment import Environment
from warpzone.demos.episode import Episode, choices_of
from warpzone.demos.frames import bytes_of
from warpzone.envs.registry import game_of
from warpzone.errors import InputError


@dataclass(frozen=True)
class Demonstrations:
    """At least one episode, and all with the same meaning of observations and actions."""

    path: Path
    episodes: list[Episode]

    def check_fits(
        self,
        observation_space: Space,
        action_space: Space,
        env_id: str,
        env_settings: Mapping[str, Any],
    ) -> None:
        """Refuse an environment of single spaces that these cannot teach. Any level will do."""
        own = self.episodes[0].environment
        name = own.id if game_of(env_id).learns_from(own.id) else env_id
        wanted = Environment(name, env_settings, observation_space, action_space)
        if difference := own.difference_from(wanted):
            raise InputError(
                f"the demonstrations in {self.path} do not fit: they have {difference}"
            )

    def pairs(self) -> tuple[Any, Any, np.ndarray]:
        """A row for each step: what was seen, what was done on seeing it, and in which episode.

        Observations and actions are nested like their spaces.
        """
        lengths = [len(episode) for episode in self.episodes]
        space = self.episodes[0].environment.observation_space
        check_memory("holding {} demonstrated steps", sum(lengths), bytes_of(space))
        # Filled in place, since stacks of pictures are too large to hold twice.
        arrays = [np.empty((sum(lengths), *leaf.shape), leaf.dtype) for leaf in leaves(space)]
        for episode, end in zip(self.episodes, np.cumsum(lengths), strict=True):
            for array, seen in zip(arrays, leaf_values(space, episode.observations), strict=True):
                array[end - len(episode) : end] = seen[:-1]
        numbers = np.repeat(np.arange(len(lengths)), lengths)
        return from_leaves(space, arrays), self._actions(), numbers

    def action_masks(self) -> np.ndarray | None:
        """bool [steps, choices] for the rows of `pairs`, if any episode has masks.

        The action that was taken is always allowed, since a forbidden one has no probability.
        """
        if all(episode.action_masks is None for episode in self.episodes):
            return None
        space = self.episodes[0].environment.action_space
        sizes = choice_sizes(space)
        masks = np.concatenate(
            [
                np.ones((len(one), sum(sizes)), bool)
                if one.action_masks is None
                else one.action_masks
                for one in self.episodes
            ]
        )
        parts = zip(leaves(space), leaf_values(space, self._actions()), strict=True)
        taken = [choices_of(values, leaf) for leaf, values in parts if not isinstance(leaf, Box)]
        np.put_along_axis(masks, np.hstack(taken) + np.cumsum([0, *sizes[:-1]]), True, axis=1)
        return masks

    def _actions(self) -> Any:
        return mapped(lambda *parts: np.concatenate(parts), *(e.actions for e in self.episodes))


def load_demonstrations(path: str | Path) -> Demonstrations:
    """Read a folder of episodes, or one episode's file."""
    path = Path(path)
    files = [path] if path.is_file() else episode_files(path)
    if not files:
        raise InputError(f"there are no demonstrations at {path}")
    episodes = [Episode.load(file) for file in files]
    for file, episode in zip(files, episodes, strict=True):
        if difference := episode.environment.difference_from(episodes[0].environment):
            raise InputError(f"{file} does not fit with {files[0].name}: it has {difference}")
    return Demonstrations(path, episodes)


class EpisodeWriter:
    """Adds episodes to a folder. Making one refuses a folder that could not take them."""

    def __init__(self, folder: Path, environment: Environment) -> None:
        files = episode_files(folder)
        if files and (
            difference := Episode.load(files[0]).environment.difference_from(environment)
        ):
            raise InputError(f"cannot add to {folder}: its episodes have {difference}")
        try:
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
        except OSError as error:
            raise InputError(f"cannot use {folder} as a folder: {error.strerror}") from None
        self.folder, self.environment = folder, environment
        self.count = len(files)
        """How many episodes the folder holds."""

    def fresh_seed(self, seed: int) -> int:
        """The first of a run of episode seeds, so that adding with the same `seed` repeats none."""
        return int(np.random.SeedSequence([seed, self.count]).generate_state(1)[0])

    def add(self, episode: Episode) -> Path:
        try:
            episode.check()  # or the whole folder would be refused from now on
        except InputError as error:
            raise InputError(f"cannot add an episode to {self.folder}: {error}") from None
        # The number keeps the order, and the token keeps two writers from taking one name.
        path = self.folder / f"episode-{self.count + 1:06d}-{secrets.token_hex(4)}.safetensors"
        episode.save(path)
        self.count += 1
        return path

    def add_all(self, episodes: Iterable[Episode]) -> None:
        """All or none, so that an import that failed can be run again and add nothing twice."""
        with ExitStack() as undo:
            for episode in episodes:
                undo.callback(self.add(episode).unlink)
            undo.pop_all()


def episode_files(folder: Path) -> list[Path]:
    # Names that start with a dot are unfinished drafts.
    return sorted(folder.glob("[!.]*.safetensors"))
