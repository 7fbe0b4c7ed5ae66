"""Minari datasets, written and read by Minari's own storage classes."""

import dataclasses
import json
import logging
import os
import re
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.envs.registration import EnvSpec
from gymnasium.spaces import Dict, Tuple
from pydantic import NonNegativeInt

from warpzone.common.extras import needs_extra
from warpzone.common.spaces import choice_sizes, leaves, mapped
from warpzone.common.storage import DRAFT, Stored, check_new
from warpzone.demos.environment import Environment
from warpzone.demos.episode import Episode, Source
from warpzone.demos.frames import MAX_FRAME_BYTES, bytes_of
from warpzone.demos.recorder import imported_episode
from warpzone.errors import InputError, call_parser
from warpzone.interop.hdf5_check import hdf5_fault

with needs_extra("minari"):
    # Minari imports h5py only once it opens a dataset.
    import h5py  # noqa: F401
    import minari
    from minari.data_collector import EpisodeBuffer
    from minari.dataset.minari_storage import MinariStorage, is_image_space
    from minari.namespace import create_namespace, list_local_namespaces
    from minari.storage import get_dataset_path

_OUR_KEY = "warpzone"
"""Names, among an episode's metadata, the JSON of what Minari has no place for."""
_MASK = "action_mask"
_DATASET_ID = re.compile(r"(?:([-\w]{2,}(?:/[-\w]+)*)/)?[-\w]+-v\d+")

_log = logging.getLogger(__name__)


def local_folder(dataset_id: str) -> Path:
    """Where `minari.load_dataset` looks for a dataset."""
    if not _DATASET_ID.fullmatch(dataset_id):
        raise InputError(f"{dataset_id!r} is not a Minari id, such as cartpole/expert-v0")
    return Path(get_dataset_path(dataset_id))


def write_local_dataset(dataset_id: str, episodes: Sequence[Episode]) -> Path:
    folder = local_folder(dataset_id)
    namespace = dataset_id.rpartition("/")[0]
    if namespace and namespace not in list_local_namespaces():
        create_namespace(namespace)
    write_dataset(folder, episodes, dataset_id)
    return folder


def write_dataset(folder: Path, episodes: Sequence[Episode], dataset_id: str | None = None) -> None:
    """The folder appears whole or not at all. By default its name gives the id."""
    if not (is_empty := folder.is_dir() and not any(folder.iterdir())):
        check_new(folder)
    if dataset_id is None:
        name = re.sub(r"[^-\w]", "_", folder.resolve().name)
        dataset_id = name if _DATASET_ID.fullmatch(name) else f"{name}-v0"
    environment = episodes[0].environment
    spaces = environment.observation_space, environment.action_space
    for space in spaces:
        _check_keys(space)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=DRAFT, dir=folder.parent) as drafts:
        draft = Path(drafts, "dataset").resolve()  # Minari cannot size a relative path
        draft.mkdir()
        storage = MinariStorage.new(
            draft / "data", *spaces, _env_spec(episodes), jpeg_encoding=False
        )
        sources = ", ".join(sorted({episode.source for episode in episodes}))
        storage.update_metadata(
            {
                "dataset_id": dataset_id,
                "minari_version": minari.__version__,
                "description": f"Demonstrations of {environment.id} from warpzone ({sources})",
            }
        )
        storage.update_episodes(map(_buffer, episodes))
        storage.update_episode_metadata(map(_our_metadata, episodes))
        if is_empty:
            (draft / "data").rename(folder / "data")
        else:
            draft.rename(folder)


def _check_keys(space: gym.Space) -> None:
    if isinstance(space, Dict):
        for key in space.keys():  # noqa: SIM118
            if not isinstance(key, str) or key in ("", ".") or "/" in key:
                raise InputError(f"Minari cannot store a Dict with the key {key!r}")
    if isinstance(space, Dict | Tuple):
        for part in space.values() if isinstance(space, Dict) else space:
            _check_keys(part)


def _env_spec(episodes: Sequence[Episode]) -> EnvSpec | None:
    """With the settings that all the episodes share, but for the path of this user's ROM."""
    first, *others = (episode.environment for episode in episodes)
    if first.id not in gym.registry or not isinstance(gym.spec(first.id).entry_point, str):
        return None
    shared = {
        name: value
        for name, value in first.settings.items()
        if name != "rom" and all(other.settings.get(name) == value for other in others)
    }
    spec = gym.spec(first.id)
    return dataclasses.replace(spec, kwargs=spec.kwargs | shared)


def _buffer(episode: Episode) -> Any:
    is_last = np.arange(len(episode)) == len(episode) - 1
    infos = None
    if (masks := episode.action_masks) is not None:
        # There is an info for each observation, and no action follows the last.
        infos = {_MASK: np.vstack([masks, np.ones_like(masks[:1])]).astype(np.int8)}
    return EpisodeBuffer(
        seed=episode.seed,
        observations=episode.observations,
        actions=episode.actions,
        rewards=episode.rewards,
        terminations=is_last & episode.terminated,
        truncations=is_last & episode.truncated,
        infos=infos,
    )


def _our_metadata(episode: Episode) -> dict[str, str]:
    ours = {
        "env_id": episode.environment.id,
        "settings": dict(episode.environment.settings),
        "source": episode.source,
        "last_info": episode.last_info,
    }
    return {_OUR_KEY: json.dumps(ours, default=os.fspath)}


class _Spec(Stored):
    id: str
    kwargs: dict[str, Any]


class _Ours(Stored):
    env_id: str
    settings: dict[str, Any]
    source: Source = "imported"
    last_info: dict[str, Any] | None = None


class _Details(Stored):
    """An episode's metadata."""

    total_steps: int
    seed: NonNegativeInt | None = None
    options: dict[str, Any] | None = None
    warpzone: str | None = None


class _Steps(Stored):
    observations: object
    actions: object
    rewards: np.ndarray
    terminations: np.ndarray
    truncations: np.ndarray
    infos: dict[str, Any] | None


def read_dataset(data: Path, env_id: str | None, settings: Mapping[str, Any]) -> list[Episode]:
    """`data` is the folder with metadata.json. The other two replace what the dataset says."""
    try:
        episodes = list(_episodes(data, env_id, settings))
    except (InputError, ImportError, OSError, MemoryError) as error:
        raise InputError(f"cannot import {data}: {error}") from None
    if not episodes:
        raise InputError(f"the Minari dataset {data} holds no steps")
    return episodes


def _episodes(data: Path, env_id: str | None, settings: Mapping[str, Any]) -> Iterator[Episode]:
    dataset = _opened(data)
    stated, notes = _stated_environment(dataset), _losses(dataset)
    all_details: list[Any] = call_parser(
        list, dataset.storage.get_episode_metadata(dataset.episode_indices)
    )
    all_steps = dataset.iterate_episodes()
    for attributes in all_details:
        details = _Details.parse(mapped(_plain, attributes))
        if details.total_steps * bytes_of(stated.observation_space) > MAX_FRAME_BYTES:
            raise InputError(f"an episode's observations take over {MAX_FRAME_BYTES >> 30} GiB")
        steps = _Steps.parse(vars(call_parser(next, all_steps)))
        if not steps.rewards.size:
            continue
        ours = _Ours(env_id=stated.id, settings=dict(stated.settings))
        if details.warpzone is not None:
            ours = _Ours.parse(call_parser(json.loads, details.warpzone))
        environment = dataclasses.replace(
            stated, id=env_id or ours.env_id, settings={**ours.settings, **settings}
        )
        episode = _episode(environment, steps, ours.last_info)
        kept = set() if episode.action_masks is None else {_MASK}
        if set(steps.infos or ()) - kept:
            notes.add(f"of the {'other ' if kept else ''}infos, only each episode's last is kept")
        # A seed leads to the same start only with the same options, which we do not keep.
        seed = None if details.options else details.seed
        yield dataclasses.replace(episode, seed=seed, source=ours.source)
    for note in sorted(notes):
        _log.warning("In %s, %s.", data, note)


def _opened(data: Path) -> Any:
    metadata = call_parser(MinariStorage.read_raw_metadata, data)
    # Minari would find missing spaces by running whatever code the dataset names.
    if not (isinstance(metadata, dict) and {"observation_space", "action_space"} <= set(metadata)):
        raise InputError("its metadata does not state its observation and action spaces")
    for file in data.glob("*.hdf5"):
        if fault := hdf5_fault(file, MAX_FRAME_BYTES):
            raise InputError(f"{file.name} is unreadable: {fault}")
    return call_parser(minari.MinariDataset, data)


def _stated_environment(dataset: Any) -> Environment:
    spec = _Spec(id=f"minari/{dataset.id}", kwargs={})
    if dataset.env_spec:
        spec = _Spec.parse(vars(dataset.env_spec))
    settings = {name: value for name, value in spec.kwargs.items() if name != "render_mode"}
    return Environment(spec.id, settings, dataset.observation_space, dataset.action_space)


def _losses(dataset: Any) -> set[str]:
    notes = set()
    if dataset.storage.jpeg_encoding and any(
        map(is_image_space, leaves(dataset.observation_space))
    ):
        notes.add("Minari stored the pictures as JPEG, so they are not exact")
    if wrappers := dataset.env_spec and dataset.env_spec.additional_wrappers:
        names = ", ".join(str(wrapper.name) for wrapper in wrappers)
        notes.add(f"the episodes were recorded through these wrappers: {names}")
    return notes


def _episode(environment: Environment, steps: _Steps, last_info: dict[str, Any] | None) -> Episode:
    ends = steps.terminations, steps.truncations
    if any(end.shape != steps.rewards.shape or end.dtype.kind not in "biuf" for end in ends):
        raise InputError("an episode does not say how each step ended")
    infos = steps.infos or {}
    masks = _masks(infos.get(_MASK), environment.action_space, steps.rewards.size)
    return imported_episode(
        environment,
        steps.observations,
        steps.actions,
        steps.rewards,
        bool(steps.terminations.flat[-1]),
        bool(steps.truncations.flat[-1]),
        _last_info(infos) if last_info is None else last_info,
        masks,
    )


def _masks(stored: object, space: gym.Space, steps: int) -> np.ndarray | None:
    """One for each action, if there is one of `space` for each observation."""
    parts = _mask_parts(stored, space)
    for part in parts:
        is_numbers = isinstance(part, np.ndarray) and part.dtype.kind in "biuf"
        if not (is_numbers and part.shape[:1] == (steps + 1,) and part.size):
            return None
    if not parts or sum(part[0].size for part in parts) != sum(choice_sizes(space)):
        return None
    return np.hstack([part[:-1].reshape(steps, -1) for part in parts])


def _mask_parts(stored: object, space: gym.Space) -> list[Any]:
    """Gymnasium's own masks are nested like the space, with an array for each branch."""
    if not isinstance(stored, dict):
        return [stored]
    named = {name.removeprefix("_index_"): part for name, part in stored.items()}
    inner = space if isinstance(space, Tuple) else [space] * len(named)
    parts = space.items() if isinstance(space, Dict) else enumerate(inner)
    return [one for k, part in parts if str(k) in named for one in _mask_parts(named[str(k)], part)]


def _plain(value: object) -> object:
    return value.item() if isinstance(value, np.generic) else value


def _last_info(infos: Mapping[str, Any]) -> dict[str, Any]:
    columns = {k: v for k, v in infos.items() if isinstance(v, list) or np.ndim(v)}
    last = {name: column[-1] for name, column in columns.items() if len(column)}
    return {k: v.decode(errors="replace") if isinstance(v, bytes) else v for k, v in last.items()}
