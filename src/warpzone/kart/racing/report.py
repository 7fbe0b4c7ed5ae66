"""What the race adds to the report: places lap by lap, and where passes happen."""

import math
from collections.abc import Mapping, Sequence
from typing import Annotated, Any

import numpy as np
from gymnasium.vector import VectorEnv, VectorWrapper
from pydantic import Field

from warpzone.common.chart import Axis, Chart, Line, Marks, Row, Series, View, colour_of, dash_of
from warpzone.envs.report_part import Gallery, ReportPart, Trace, Traced
from warpzone.kart.racing.state import MAX_KARTS
from warpzone.kart.track import NODE_METRES, Track
from warpzone.settings import Settings

STRETCHES = 60
"""Passes are counted in this many parts of a lap."""
_OUTLINE_POINTS = 5 * STRETCHES
_HEIGHT = 390
_Counts = Annotated[
    list[Annotated[int, Field(ge=0, le=10**12)]], Field(min_length=STRETCHES, max_length=STRETCHES)
]
_Places = Annotated[list[Annotated[int, Field(ge=1, le=MAX_KARTS)]], Field(min_length=1)]


class Races(Settings):
    """Some races on one track."""

    track: str
    outline: list[tuple[float, float]] = Field(
        min_length=_OUTLINE_POINTS, max_length=_OUTLINE_POINTS
    )
    places: list[_Places] = Field(min_length=1)
    """Of each race: on the grid, and after each lap that was finished."""
    gained: _Counts
    lost: _Counts


class _NotingRaces(VectorWrapper):
    def __init__(self, env: Any, count: int, traces: list[Trace]) -> None:
        super().__init__(env)
        self._simulation, self._traces = env.unwrapped.simulation, traces
        self._is_racing = np.arange(self.num_envs) < count
        self._changes = np.zeros((2, self.num_envs, STRETCHES), int)
        self._places: list[list[int]] = []

    def step(self, actions: Any) -> Any:
        before = self._simulation.info()
        if not self._places:
            self._places = [[place] for place in before["place"].tolist()]
            self._tracks = np.where(self._is_racing, before["track"], -1)
        _, _, terminated, truncated, info = outcome = self.env.step(actions)
        ended, last = terminated | truncated, info.get("final_info", info)
        place, laps = (np.where(ended, last[name], info[name]) for name in ("place", "laps"))
        for race in np.flatnonzero(self._is_racing & (laps > before["laps"])):
            self._places[race].append(int(place[race]))
        stretch = (before["progress"] * self._simulation.settings.laps % 1 * STRETCHES).astype(int)
        gained = (before["place"] - place) * (self._is_racing & ~truncated)
        self._changes[:, range(self.num_envs), stretch % STRETCHES] += np.clip(
            [gained, -gained], 0, None
        )
        was_racing, self._is_racing = self._is_racing, self._is_racing & ~ended
        if was_racing.any() and not self._is_racing.any():
            self._traces.extend(map(self._trace, np.unique(self._tracks[self._tracks >= 0])))
        return outcome

    def _trace(self, number: int) -> Trace:
        track, races = self._simulation.tracks[number], np.flatnonzero(self._tracks == number)
        gained, lost = self._changes[:, races].sum(axis=1).tolist()
        places = [self._places[race] for race in races]
        noted = Races(
            track=track.name, outline=_outline(track), places=places, gained=gained, lost=lost
        )
        return noted.model_dump(mode="json")


def _outline(track: Track) -> list[tuple[float, float]]:
    along = np.linspace(0, track.length, _OUTLINE_POINTS, endpoint=False)
    nodes = np.arange(len(track.nodes)) * NODE_METRES
    centre = np.interp(along, nodes, track.centre, period=track.length).round(1)
    return [(place.real, place.imag) for place in centre.tolist()]


class RaceReport(ReportPart):
    clip_seconds = 15

    def tracing(
        self, env: VectorEnv[Any, Any, Any], count: int, traces: list[Trace]
    ) -> VectorEnv[Any, Any, Any]:
        return _NotingRaces(env, count, traces)

    def gallery(self, runs: Sequence[Traced], flags: Mapping[str, Any] | None) -> Gallery | None:
        variants: dict[tuple[int, str], list[Races]] = {}
        for run in runs:
            variants.setdefault((run.variant, run.variant_name), []).extend(
                map(Races.parse, run.traces)
            )
        folds = {"Places lap by lap": [_places_chart(variants)]}
        for (_, name), noted in variants.items():
            tracks = dict.fromkeys(races.track for races in noted)
            folds[f"Where passes happen: {name}"] = [
                _passes_map(name, [races for races in noted if races.track == track])
                for track in tracks
            ]
        return Gallery("The races", "Over all the races of the results.", folds)


def _places_chart(variants: Mapping[tuple[int, str], list[Races]]) -> Chart:
    series: list[Series] = []
    rows = []
    for (variant, name), noted in variants.items():
        races = [places for some in noted for places in some.places]
        laps = range(max(map(len, races), default=0))
        by_lap = [[places[lap] for places in races if lap < len(places)] for lap in laps]
        means = np.round([np.mean(places) for places in by_lap], 2)
        look = colour_of(variant), name, variant
        series.append(Line(np.array(laps), means, *look, dash=dash_of(variant), has_dots=True))
        rows += [Row((name, lap, means[lap], len(by_lap[lap])), variant, lap) for lap in laps]
    axes = Axis("Laps finished"), Axis("Mean place", (MAX_KARTS, 1))
    view = View(*axes, series, ("variant", "laps", "mean place", "races"), rows)
    return Chart("Place, lap by lap", "Lap 0 is the grid.", {"laps": view}, _HEIGHT)


def _passes_map(name: str, noted: Sequence[Races]) -> Chart:
    outline, count = np.array(noted[0].outline), sum(len(races.places) for races in noted)
    gained, lost = np.sum([(races.gained, races.lost) for races in noted], axis=0) / count
    each = _OUTLINE_POINTS // STRETCHES
    x, y = outline[each // 2 :: each].T
    loop, most = np.vstack([outline, outline[:1]]), max(gained.max(), lost.max(), 1e-9)
    series: list[Series] = [Line(loop[:, 0], loop[:, 1], "#8a93a0")]
    net = gained - lost
    for label, colour, shown in (
        ("Passes more", "#1f77b4", net > 0),
        ("Is passed as much or more", "#ff7f0e", (net <= 0) & (lost > 0)),
    ):
        pairs = list(zip(gained[shown], lost[shown], strict=True))
        tips = [f"{up:.2f} gained and {down:.2f} lost a race" for up, down in pairs]
        sizes = [4 + 18 * math.sqrt((up + down) / 2 / most) for up, down in pairs]
        series.append(Marks(x[shown], y[shown], colour, label, tips=tips, size=sizes))
    series.append(Marks(outline[:1, 0], outline[:1, 1], name="Start", symbol="square"))
    rows = [Row(cells) for cells in zip(x, y, gained.round(3), lost.round(3), strict=True)]
    columns = "x", "y", "places gained a race", "places lost a race"
    view = View(Axis("x, metres"), Axis("y, metres"), series, columns, rows, is_map=True)
    caption = (
        f"A race has {gained.sum():.1f} places gained and {lost.sum():.1f} lost, over {count:,} "
        "races. A larger mark has more changes of place."
    )
    return Chart(f"{noted[0].track}: {name}", caption, {"map": view}, _HEIGHT)
