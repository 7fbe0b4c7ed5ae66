"""The keywords of `warpzone/Kart-v0`. Importing them does not load Numba."""

import os
from typing import Any, Literal

from pydantic import Field, field_validator

from warpzone.settings import Settings

GENERATED = "generated"
DEFAULT_TRACK_WIDTH = 10.0
COURSE = {
    "track",
    "track_scale",
    "track_width",
    "generated_tracks",
    "track_seed",
    "compound_corners",
    "laps",
}
"""The settings that say where a race goes."""


class KartSettings(Settings):
    track: str | list[str] = GENERATED
    """A built-in track, a CSV or GeoJSON file, "generated", or a list. Each episode draws one."""
    track_scale: float = Field(default=1.0, gt=0, le=1000)
    """Multiplies every length in track files."""
    track_width: float = Field(default=DEFAULT_TRACK_WIDTH, ge=4, le=60)
    """Metres, for track files that give only a centre line."""
    generated_tracks: int = Field(default=256, ge=1, le=4096)
    """How many tracks "generated" stands for."""
    track_seed: int = Field(default=0, ge=0)
    """Another seed generates other tracks."""
    compound_corners: float = Field(default=0.0, ge=0, le=1)
    """The share of generated corners that tighten, open out or have two apexes, if they fit."""
    laps: int = Field(default=1, ge=1, le=99)
    """Laps in a race."""
    checkpoint_seconds: float = Field(default=10.0, gt=0, le=86_400)
    """The episode is truncated when the next checkpoint takes this long."""
    race_seconds: float | None = Field(default=None, gt=0, le=86_400)
    """The episode is truncated when the whole race takes this long."""
    drift: bool = True
    """When off, the drift button does nothing."""
    items: bool = True
    """When off, there are no item boxes."""
    observation: Literal["default", "paper"] = "default"
    """The road ahead as seen from the kart, or the paper's Table 1."""
    reward: Literal["default", "paper"] = "default"
    """Seconds gained, or the paper's Table 2."""
    wall_penalty: float = Field(default=0.0, ge=0)
    """Seconds that the default reward takes off for a wall hit, beyond the time that it costs."""

    @property
    def track_names(self) -> list[str]:
        return [self.track] if isinstance(self.track, str) else self.track

    @field_validator("track", mode="before")
    @classmethod
    def _paths_as_text(cls, track: Any) -> Any:
        several = isinstance(track, list | tuple)
        names = track if several else [track]
        if not names or not all(isinstance(name, str | os.PathLike) for name in names):
            raise ValueError(f"give a name, a path or a list of them, not {track!r:.60}")
        return [os.fspath(name) for name in names] if several else os.fspath(track)
