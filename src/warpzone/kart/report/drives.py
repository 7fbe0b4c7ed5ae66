"""Noting the first race of the first kart."""

from typing import Any, Self

import numpy as np
from gymnasium.vector import VectorWrapper
from pydantic import model_validator

from warpzone.envs.report_part import Trace
from warpzone.kart.road import world_position
from warpzone.kart.track import Track
from warpzone.settings import Settings

Point = tuple[float, float]
_MOST_EDGE_POINTS = 600


class Drive(Settings):
    """One race, in metres, with a place in `line` for every step."""

    track: str
    left_edge: list[Point]
    right_edge: list[Point]
    line: list[Point]
    speeds: list[float]
    drifts: list[int]
    """The steps spent drifting. The other events are the steps at which they began."""
    boosts: list[int]
    items: list[int] | None = None
    """Results of format 1 have them among `boosts`."""
    wall_hits: list[int]
    seconds: float | None
    """None if it did not finish."""

    @model_validator(mode="after")
    def _check_lengths(self) -> Self:
        has_road = len(self.left_edge) == len(self.right_edge) > 1
        if not (has_road and 0 < len(self.line) == len(self.speeds)):
            raise ValueError("a drive needs two edges, and a speed for each place")
        return self


class NotingDrive(VectorWrapper):
    def __init__(self, env: Any, traces: list[Trace]) -> None:
        super().__init__(env)
        self._simulation, self._traces = env.unwrapped.simulation, traces
        self._states: list[np.ndarray] = []
        self._has_ended = False

    def step(self, actions: Any) -> Any:
        if self._has_ended:
            return self.env.step(actions)
        self._states.append(self._simulation.states[:1].copy())
        _, _, terminated, truncated, info = outcome = self.env.step(actions)
        if terminated[0] or truncated[0]:
            self._has_ended = True
            states = np.concatenate(self._states)
            lap_seconds = info["final_info"]["lap_seconds"][0]
            seconds = float(states["lap_started"][-1] + lap_seconds) if terminated[0] else None
            track = self._simulation.tracks[states["track"][0]]
            self._traces.append(_drive(track, states, seconds).model_dump(mode="json"))
        return outcome


def _drive(track: Track, states: np.ndarray, seconds: float | None) -> Drive:
    nodes = track.nodes[:: len(track.nodes) // _MOST_EDGE_POINTS + 1]
    centre = nodes["x"] + 1j * nodes["y"]
    to_the_left = 1j * np.exp(1j * nodes["heading"]) * nodes["half_width"]
    places = zip(states["distance"], states["offset"], strict=True)
    line = np.array([complex(*world_position(track.nodes, *place)) for place in places])
    return Drive(
        track=track.name,
        left_edge=_points(centre + to_the_left),
        right_edge=_points(centre - to_the_left),
        line=_points(line),
        speeds=states["speed"].round(1).tolist(),
        drifts=np.flatnonzero(states["drift"]).tolist(),
        boosts=_rises(states["small_boosts"] + states["big_boosts"]),
        items=_rises(states["items_used"]),
        wall_hits=_rises(states["wall_hits"]),
        seconds=seconds,
    )


def _points(places: np.ndarray) -> list[Point]:
    return [(round(place.real, 1), round(place.imag, 1)) for place in places.tolist()]


def _rises(counts: np.ndarray) -> list[int]:
    return (np.flatnonzero(np.diff(counts)) + 1).tolist()
