"""The race, as the rest of warpzone sees it. Importing this does not load Numba."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import VectorEnv

from warpzone.common.paths import user_path
from warpzone.envs.game import Endings, Measure, Values
from warpzone.errors import InputError
from warpzone.kart.game import Kart
from warpzone.kart.racing.settings import RACE_ID, SCRIPTED, RaceSettings
from warpzone.kart.settings import KartSettings
from warpzone.runs.folder import Run
from warpzone.settings import reasons

if TYPE_CHECKING:
    from warpzone.envs.player import Player, Policy
    from warpzone.envs.report_part import ReportPart
    from warpzone.envs.scene import Rival, Scene


class KartRace(Kart):
    id, title = RACE_ID, "Kart race"
    settings = RaceSettings  # type: ignore[assignment]
    extends = Kart.id
    meaningful = ("drift", "items")  # type: ignore[assignment]
    training_only = ("learners",)
    file_settings = (*Kart.file_settings, "against")  # type: ignore[assignment]
    flags = (*Kart.flags, "karts", "against", "difficulty")  # type: ignore[assignment]
    measures = (
        Measure("win_rate", "Wins", "won", ".1%"),
        Measure("mean_place", "Place", "place", ".2f", higher_is_better=False),
        Measure("contacts", "Contacts", "contacts", ".1f", higher_is_better=False),
        Measure("spins", "Spins", "spins", ".1f", higher_is_better=False),
        Measure("finish_rate", "Finishes", "finished", ".1%"),
        Measure("race_seconds", "Race, s", "seconds", ".2f", "finished", higher_is_better=False),
    )
    episodes = 24  # which most grids divide
    scripted_names = ()  # type: ignore[assignment]

    def make(self, settings: Values, render: bool = False) -> gym.Env:
        from warpzone.kart.racing.env import KartRaceEnv

        return KartRaceEnv("rgb_array" if render else None, **self.completed(settings))

    def check(self, settings: Values) -> None:
        from warpzone.learners.loading import find_agent

        super().check(_of_time_trial(settings))
        for name in set(RaceSettings.parse(settings).opponents) - {SCRIPTED}:
            find_agent(name)

    def unused(self, settings: Values) -> dict[str, str]:
        parsed = RaceSettings.parse(settings)
        return super().unused(_of_time_trial(settings)) | reasons(
            (parsed.karts == parsed.learners, "against difficulty", "no kart is an opponent's"),
            (parsed.karts == 1, "pass_reward contact_penalty", "there is only one kart"),
        )

    def settings_from_flags(  # type: ignore[override]
        self,
        karts: int | None = None,
        against: str | Path | Sequence[str | Path] | None = None,
        difficulty: str | None = None,
        **course: Any,
    ) -> dict[str, Any]:
        settings = super().settings_from_flags(**course)
        if karts is not None:
            settings["karts"] = karts
        if difficulty:  # which by itself means the usual opponents, not those of an agent's run
            settings |= {"difficulty": difficulty, "against": []}
        if against:
            paths = map(user_path, [against] if isinstance(against, str | Path) else against)
            settings["against"] = [str(_found_from_anywhere(path)) for path in paths]
        return settings

    def places(self, settings: Values, chosen: Values) -> dict[str, Values]:
        return super().places(_of_time_trial(settings), chosen)

    def measure(self, endings: Endings, settings: Values) -> dict[str, np.ndarray]:
        return self.read_measures(endings)

    def adopted(self, player: "Player") -> "Player":
        from warpzone.kart.racing.opponents import as_racer

        return as_racer(player)

    def add_opponents(self, env: VectorEnv[Any, Any, Any], policies: Sequence["Policy"]) -> None:
        simulation = env.unwrapped.simulation  # type: ignore[attr-defined]
        if simulation.karts == simulation.settings.learners:
            raise InputError("self_play needs karts for its past selves; give fewer learners")
        simulation.opponents.add(policies)

    def scene(self, env: gym.Env, rival: "Rival | None" = None) -> "Scene":
        from warpzone.kart.racing.scene import RaceScene

        return RaceScene(env)

    def for_a_person(self, settings: Values, is_recorded: bool) -> dict[str, Any]:
        is_open = not (settings.get("against") or settings.get("difficulty"))
        usual = {"difficulty": "normal"} if is_open else {}
        return super().for_a_person({**settings, **usual}, is_recorded)

    def report_part(self) -> "ReportPart":
        from warpzone.kart.racing.report import RaceReport

        return RaceReport()


def _found_from_anywhere(agent: Path) -> Path:
    return agent.resolve() if agent.is_file() or Run(agent).config_file.is_file() else agent


def _of_time_trial(settings: Values) -> dict[str, Any]:
    return RaceSettings.parse(settings).model_dump(include=set(KartSettings.model_fields))
