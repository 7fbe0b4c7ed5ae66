"""The kart, as the rest of warpzone sees it. Importing this does not load Numba."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import VectorEnv

from warpzone.common.paths import user_path
from warpzone.envs.game import Endings, Game, Measure, Values
from warpzone.errors import InputError
from warpzone.kart.settings import COURSE, GENERATED, KartSettings
from warpzone.settings import reasons

if TYPE_CHECKING:
    from warpzone.envs.controls import Controls
    from warpzone.envs.player import Player
    from warpzone.envs.report_part import ReportPart
    from warpzone.envs.scene import Rival, Scene

_EACH_LAP = ("wall_hits", "drift_boosts", "items_used")


class Kart(Game):
    id, title = "warpzone/Kart-v0", "Kart"
    settings = KartSettings
    meaningful = ("observation", "drift", "items")
    file_settings = ("track", "tracks")
    flags = ("tracks", "track_scale")
    measures = (
        Measure("on_pace_rate", "On pace", style=".1%"),
        Measure("finish_rate", "Finishes", "finished", ".1%"),
        Measure("lap_seconds", "Lap, s", "lap_seconds", ".2f", "finished", higher_is_better=False),
        Measure("wall_hits", "Wall hits a lap", "wall_hits", ".2f", "finished", False),
        Measure("drift_boosts", "Drift boosts", "drift_boosts", ".1f", "finished"),
        Measure("items_used", "Items used", "items_used", ".1f", "finished"),
    )
    episodes = 10
    places_are = "tracks"
    scripted_names = ("kart-scripted",)

    def make(self, settings: Values, render: bool = False) -> gym.Env:
        from warpzone.kart.env import KartEnv

        return KartEnv("rgb_array" if render else None, **self.completed(settings))

    def make_vector(self, num_envs: int, settings: Values) -> VectorEnv[Any, Any, Any]:
        return gym.make_vec(self.id, num_envs, **settings)

    def check(self, settings: Values) -> None:
        from warpzone.kart.catalogue import load_tracks

        parsed = KartSettings.parse(settings)
        if named := [name for name in parsed.track_names if name != GENERATED]:
            load_tracks(parsed.model_copy(update={"track": named}))

    def unused(self, settings: Values) -> dict[str, str]:
        from warpzone.kart.layouts import built_in_tracks

        parsed = KartSettings.parse(settings)
        names = set(parsed.track_names)
        return reasons(
            (
                names <= {GENERATED, *built_in_tracks()},
                "track_scale track_width",
                "no track is from a file",
            ),
            (parsed.reward == "paper", "wall_penalty", "the paper's reward has its own"),
        )

    def settings_from_flags(  # type: ignore[override]
        self,
        tracks: str | Path | Sequence[str | Path] | None = None,
        track_scale: float | None = None,
    ) -> dict[str, Any]:
        settings: dict[str, Any] = {} if track_scale is None else {"track_scale": track_scale}
        if tracks:
            paths = map(user_path, [tracks] if isinstance(tracks, str | Path) else tracks)
            # A run must still find its track when resumed from another folder.
            settings["track"] = [str(path.resolve() if path.is_file() else path) for path in paths]
        return settings

    def places(self, settings: Values, chosen: Values) -> dict[str, Values]:
        from warpzone.kart.layouts import built_in_tracks

        parsed = KartSettings.parse(settings)
        names = parsed.track_names
        if GENERATED in names and "track" not in chosen:
            names = [*built_in_tracks(), *(name for name in names if name != GENERATED)]
        files: dict[str, str] = {}
        for name in names:
            if files.setdefault(Path(name).stem, name) != name:
                raise InputError(f"two tracks are called {Path(name).stem}; rename {name}")
        # Another seed generates other tracks, so that these are unseen.
        unseen = parsed.track_seed + 2**32
        return {stem: {"track": name, "track_seed": unseen} for stem, name in files.items()}

    def measure(self, endings: Endings, settings: Values) -> dict[str, np.ndarray]:
        from warpzone.kart.pace import is_on_pace

        if not {"finished", "track", *_EACH_LAP} <= endings.keys():  # as in imported episodes
            return {}
        parsed, values = KartSettings.parse(settings), self.read_measures(endings)
        values |= {name: values[name] / parsed.laps for name in _EACH_LAP}
        return {"on_pace_rate": is_on_pace(endings, parsed)} | values

    def scripted(self, name: str, **flaws: float) -> "Player":
        from warpzone.kart.player import ScriptedPlayer

        return ScriptedPlayer(self.id, name, flaws)

    def scene(self, env: gym.Env, rival: "Rival | None" = None) -> "Scene":
        from warpzone.kart.scene import KartScene

        return KartScene(env, rival)

    def for_a_person(self, settings: Values, is_recorded: bool) -> dict[str, Any]:
        return {"track": "meadow", **settings}

    def controls(self, settings: Values) -> "Controls":
        from warpzone.kart.controls import CONTROLS

        return CONTROLS

    def for_a_rival(self, settings: Values) -> dict[str, Any]:
        return KartSettings.parse(settings).model_dump(include=COURSE)

    def report_part(self) -> "ReportPart":
        from warpzone.kart.report.part import KartReport

        return KartReport()
