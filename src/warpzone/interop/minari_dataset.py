"""Minari datasets, written and read by Minari's own storage classes."""

import dataclasses
import json
import logging
import math
import os
import re
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.envs.registration import EnvSpec

from warpzone.common.extras import needs_extra
from warpzone.common.storage import DRAFT
from warpzone.demos.environment import Environment
from warpzone.demos.episode import Episode
from warpzone.demos.frames import MAX_FRAME_BYTES
from warpzone.demos.recorder import imported_episode
from warpzone.errors import UNREADABLE, InputError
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
_DATASET_ID = re.compile(r"(?:([-\w]{2,}(?:/[-\w]+)*)/)?[-\w]+-v\d+")

_log = logging.getLogger(__name__)


def local_folder(dataset_id: str) -> Path:
    """Where `minari.load_dataset` looks for a dataset."""
    if not _DATASET_ID.fullmatch(dataset_id):
        raise InputError(f"{dataset_id!r} is not a Minari id, such as mario/my-games-v0")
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
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} already exists; choose another name or version")
    if dataset_id is None:
        name = re.sub(r"[^-\w]", "_", folder.resolve().name)
        dataset_id = name if _DATASET_ID.fullmatch(name) else f"{name}-v0"
    environment = episodes[0].environment
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=DRAFT, dir=folder.parent) as drafts:
        draft = Path(drafts, "dataset").resolve()  # Minari cannot size a relative path
        draft.mkdir()
        spaces = environment.observation_space, environment.action_space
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
        draft.replace(folder)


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
    return EpisodeBuffer(
        seed=episode.seed,
        observations=episode.observations,
        actions=episode.actions,
        rewards=episode.rewards,
        terminations=is_last & episode.terminated,
        truncations=is_last & episode.truncated,
    )


def _our_metadata(episode: Episode) -> dict[str, str]:
    ours = {
        "env_id": episode.environment.id,
        "settings": dict(episode.environment.settings),
        "source": episode.source,
        "last_info": episode.last_info,
    }
    return {_OUR_KEY: json.dumps(ours, default=os.fspath)}


def read_dataset(data: Path, env_id: str | None, settings: Mapping[str, Any]) -> list[Episode]:
    """`data` is the folder with metadata.json. The other two replace what the dataset says."""
    try:
        episodes = list(_episodes(data, env_id, settings))
    except (InputError, ImportError, NotImplementedError) as error:
        raise InputError(f"cannot import {data}: {error}") from None
    except (OSError, MemoryError, *UNREADABLE) as error:
        raise InputError(f"the Minari dataset {data} is unreadable: {error!r:.200}") from None
    if not episodes:
        raise InputError(f"the Minari dataset {data} holds no steps")
    return episodes


def _episodes(data: Path, env_id: str | None, settings: Mapping[str, Any]) -> Iterator[Episode]:
    metadata = MinariStorage.read_raw_metadata(data)
    # Minari would find missing spaces by running whatever code the dataset names.
    if not {"observation_space", "action_space"} <= metadata.keys():
        raise InputError("its metadata does not state its observation and action spaces")
    for file in data.glob("*.hdf5"):
        if fault := hdf5_fault(file, MAX_FRAME_BYTES):
            raise InputError(f"{file.name} is unreadable: {fault}")
    dataset = minari.MinariDataset(data)
    observations, actions = dataset.observation_space, dataset.action_space
    if isinstance(actions, gym.spaces.Discrete):
        actions = gym.spaces.Discrete(int(actions.n), start=int(actions.start))  # as int64
    spec = dataset.env_spec
    stated = Environment(
        spec.id if spec else f"minari/{dataset.id}",
        {k: v for k, v in (spec.kwargs if spec else {}).items() if k != "render_mode"},
        observations,
        actions,
    )
    details = list(dataset.storage.get_episode_metadata(dataset.episode_indices))
    step_bytes = math.prod(observations.shape) * observations.dtype.itemsize
    if any(int(one["total_steps"]) * step_bytes > MAX_FRAME_BYTES for one in details):
        raise InputError(f"an episode's observations take more than {MAX_FRAME_BYTES >> 30} GiB")

    has_infos = False
    for stored, detail in zip(dataset.iterate_episodes(), details, strict=True):
        if not len(stored):
            continue
        ours = json.loads(detail.get(_OUR_KEY, "{}"))
        environment = dataclasses.replace(
            stated,
            id=env_id or str(ours.get("env_id", stated.id)),
            settings={**ours.get("settings", stated.settings), **settings},
        )
        has_infos |= bool(stored.infos)
        info = ours.get("last_info") or _last_info(stored.infos or {})
        arrays = stored.observations, stored.actions, stored.rewards
        ends = stored.terminations[-1], stored.truncations[-1]
        episode = imported_episode(environment, *arrays, *ends, info)
        # A seed leads to the same start only with the same options, which we do not keep.
        seed = None if detail.get("options") else detail.get("seed")
        episode = dataclasses.replace(episode, seed=seed, source=ours.get("source", "imported"))
        episode.check()
        yield episode

    if has_infos:
        _log.warning("Of the infos in %s, only each episode's last is kept.", data)
    if dataset.storage.jpeg_encoding and is_image_space(observations):
        _log.warning("Minari stored the pictures in %s as JPEG, so they are not exact.", data)
    if spec and spec.additional_wrappers:
        names = ", ".join(wrapper.name for wrapper in spec.additional_wrappers)
        _log.warning("%s was recorded through wrappers that training will lack: %s.", data, names)


def _last_info(infos: Mapping[str, Any]) -> dict[str, Any]:
    last = {k: v[-1] for k, v in infos.items() if isinstance(v, np.ndarray | list) and np.size(v)}
    return {k: v.decode(errors="replace") if isinstance(v, bytes) else v for k, v in last.items()}
