"""Whether a race was on pace. Finishing says nothing, because the walls lead any kart round."""

import struct
from pathlib import Path

import numpy as np

from warpzone.envs.game import Endings
from warpzone.jit.cache import cache_file, keep, recall
from warpzone.jit.kernels import source_digest
from warpzone.kart.catalogue import load_tracks
from warpzone.kart.scripted import ScriptedDriver
from warpzone.kart.settings import KartSettings
from warpzone.kart.simulation import KartSimulation
from warpzone.kart.state import STEP_SECONDS
from warpzone.kart.track import Track

SLOWEST_ON_PACE = 1.07
"""Times as long as the scripted driver takes."""
_STARTS = 8


def is_on_pace(endings: Endings, settings: KartSettings) -> np.ndarray:
    tracks, finished = load_tracks(settings), endings["finished"] == 1
    places = np.nan_to_num(endings["track"]).clip(0, len(tracks) - 1).astype(int)
    # The first demonstrations did not note a race's time.
    seconds = endings.get("seconds", endings["length"] * STEP_SECONDS)
    raced = np.unique(places[finished])
    limits = np.zeros(len(tracks))
    limits[raced] = SLOWEST_ON_PACE * scripted_seconds([tracks[n] for n in raced], settings.laps)
    return finished & (seconds <= limits[places])


def scripted_seconds(tracks: list[Track], laps: int) -> np.ndarray:
    """Its mean time on each, under the default rules. It is the same every time, so it is kept."""
    files = [_file(track, laps) for track in tracks]
    known = {file: recall(file) for file in files}
    new = {file: track for file, track in zip(files, tracks, strict=True) if not known[file]}
    for file, seconds in zip(new, _race(list(new.values()), laps) if new else (), strict=True):
        keep(file, stored := struct.pack("d", seconds))
        known[file] = stored
    return np.frombuffer(b"".join(known[file] or b"" for file in files))


def _file(track: Track, laps: int) -> Path:
    road = [track.nodes[name].tobytes() for name in track.nodes.dtype.names or ()]
    return cache_file("pace", source_digest(__name__), laps, road)


def _race(tracks: list[Track], laps: int) -> np.ndarray:
    count, driver = len(tracks) * _STARTS, ScriptedDriver()
    simulation = KartSimulation(KartSettings(laps=laps), count, tracks)
    karts, obs = simulation.states, np.empty((count, *simulation.observation_space.shape), "f")
    for place, track in enumerate(tracks):
        alone = KartSimulation(simulation.settings, _STARTS, [track])
        alone.states["rng"] = np.arange(_STARTS)
        own = slice(place * _STARTS, (place + 1) * _STARTS)
        alone.reset(np.arange(_STARTS), obs[own], {})
        karts[own] = alone.states
        karts["track"][own] = place
    while not (karts["finished"] | karts["out_of_time"]).all():
        simulation.step(driver.predict(obs)[0], obs)
    # On a track that it cannot finish, any finish beats it.
    return np.where(karts["finished"], karts["seconds"], np.inf).reshape(-1, _STARTS).mean(1)
