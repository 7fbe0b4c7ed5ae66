"""Turns the `track` setting into tracks."""

import os
from pathlib import Path

from warpzone.errors import InputError
from warpzone.kart.generator import generate_track
from warpzone.kart.layouts import built_in_tracks
from warpzone.kart.settings import GENERATED, KartSettings
from warpzone.kart.track import Track

MAX_TRACKS = 10_000


def load_tracks(settings: KartSettings) -> list[Track]:
    names = settings.track_names
    count = len(names) + names.count(GENERATED) * (settings.generated_tracks - 1)
    if count > MAX_TRACKS:
        raise InputError(f"{count:,} tracks are over the limit of {MAX_TRACKS:,}")
    return [track for name in names for track in _tracks_called(name, settings)]


def _tracks_called(name: str, settings: KartSettings) -> list[Track]:
    if name == GENERATED:
        seed, share = settings.track_seed, settings.compound_corners
        return [generate_track(seed, index, share) for index in range(settings.generated_tracks)]
    if name in built_in_tracks():
        return [built_in_tracks()[name]]
    # Unlike Path.is_file, this does not raise for a name that is too long to be a file's.
    if not os.path.isfile(name):  # noqa: PTH113
        known = ", ".join([*built_in_tracks(), GENERATED])
        raise InputError(f"{name}: no such track file, and not one of {known}")
    # Only files need SciPy's splines, which are slow to import.
    from warpzone.kart.track_file import read_track

    return [read_track(Path(name), settings.track_scale, settings.track_width)]
