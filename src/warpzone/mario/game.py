"""Super Mario Bros., as the rest of warpzone sees it. Importing this does not load Numba."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import VectorEnv

from warpzone.common.paths import user_path
from warpzone.envs.game import Endings, Game, Measure, Values
from warpzone.errors import InputError
from warpzone.mario.actions import EVERY_ACTION, action_buttons, can_enter_pipes
from warpzone.mario.levels import (
    GENERATED,
    LEVELS,
    LOST,
    MAZES,
    THROUGH_PIPES,
    Names,
    by_title,
    is_built_in,
    parse_levels,
)
from warpzone.mario.settings import MARIO, MarioSettings

if TYPE_CHECKING:
    from torch import nn

    from warpzone.demos.episode import Episode
    from warpzone.envs.controls import Controls
    from warpzone.envs.report_part import ReportPart
    from warpzone.envs.scene import Rival, Scene

_READ_FROM_RAM = ("surroundings", "sketch")
_FULL_GAME = "the full game"
_IN_A_MAZE = {"route_starts": 0.3, "footholds": 0.4}


class Mario(Game):
    id, title = MARIO, "Mario"
    settings = MarioSettings
    observation_settings = ("observation", "size", "frame_stack", "show_actions")
    meaningful = ("actions", *observation_settings, "frame_skip")
    training_only = (
        *("practice", "drills", "focus", "route_starts", "footholds", "variety"),
        *("snapshots", "rough", "patience", "guided", "rom"),
    )
    # An agent that is stuck has failed, and waiting for the game's clock is slow.
    kept_in_validation = ("patience", "guided", "rom")
    file_settings = ("levels", "snapshots", "rom")
    flags = ("levels", "full_game", "rom")
    measuring = {"sticky": 0.25, "noop_max": 30}  # noqa: RUF012
    measures = (
        Measure("clear_rate", "Clears", of="flag_get", style=".1%"),
        Measure("levels_cleared", "Levels cleared", style=".1f"),
        Measure("x_pos", "Distance, pixels", of="x_pos", style=",.0f"),
    )
    places_are = "levels"
    recordings = dict.fromkeys((".fm2", ".zip"), "an FCEUX movie")

    def make(self, settings: Values, render: bool = False) -> gym.Env:
        from warpzone.mario.env import MarioEnv

        return MarioEnv("rgb_array" if render else None, **self.completed(settings))

    def make_vector(self, num_envs: int, settings: Values) -> VectorEnv[Any, Any, Any]:
        return gym.make_vec(self.id, num_envs, **settings)

    def check(self, settings: Values) -> None:
        from warpzone.mario.courses.files import encode_file
        from warpzone.mario.rom import read_lost_levels, read_rom

        read_rom(settings.get("rom"))
        parsed = MarioSettings.parse(settings)
        levels = [] if parsed.full_game else by_title(parsed.levels).values()
        for name in levels:
            if not is_built_in(name):
                encode_file(name)
        if any(name in LOST for name in levels):
            read_lost_levels()

    def unused(self, settings: Values) -> dict[str, str]:
        return MarioSettings.parse(settings).unused()

    def called_for(self, settings: Values) -> dict[str, Any]:
        parsed = MarioSettings.parse(settings)
        changes: dict[str, Any] = {}
        if parsed.snapshots:
            # So that validation and results are of the levels that it trains in.
            changes["levels"] = _levels_of_snapshots(parsed)
        levels = set(LEVELS if parsed.full_game else changes.get("levels", parsed.levels))
        if parsed.guided == "mazes" and levels & MAZES and not (parsed.full_game or changes):
            changes |= {k: v for k, v in _IN_A_MAZE.items() if not getattr(parsed, k)}
        if levels & THROUGH_PIPES and not can_enter_pipes(action_buttons(parsed.actions)):
            changes["actions"] = "explorer"
        return changes

    def settings_from_flags(  # type: ignore[override]
        self,
        levels: Names | None = None,
        full_game: bool = False,
        rom: str | Path | None = None,
    ) -> dict[str, Any]:
        if levels is not None and full_game:
            raise InputError("give --levels or --full-game, not both")
        settings: dict[str, Any] = {}
        if levels is not None:
            settings |= {"levels": parse_levels(levels), "full_game": False}
        if full_game:
            settings["full_game"] = True
        if rom:
            settings["rom"] = str(user_path(rom).resolve())
        return settings

    def is_built_in(self, name: str) -> bool:
        return is_built_in(name) or name in ("all", "lost")

    def located(self, settings: Values) -> dict[str, Any]:
        from warpzone.mario.rom import find_rom

        return {**settings, "rom": str(find_rom(settings.get("rom")).resolve())}

    def places(self, settings: Values, chosen: Values) -> dict[str, Values]:
        parsed = MarioSettings.parse(settings)
        if parsed.full_game:
            return {_FULL_GAME: {}}
        places: dict[str, Values] = {
            title: {"levels": name if is_built_in(name) else [name]}
            for title, name in by_title(parsed.levels).items()
        }
        if GENERATED in places:
            # Beyond the numbers that training draws, so that these levels are unseen.
            unseen = {"first_generated": parsed.first_generated + 2**32, "generated_levels": 0}
            places[GENERATED] = {"levels": GENERATED} | {
                name: value for name, value in unseen.items() if name not in chosen
            }
        return places

    def results(self, places: dict[str, Any]) -> dict[str, Any]:
        return {"full_game": places[_FULL_GAME]} if _FULL_GAME in places else {"levels": places}

    def measure(self, endings: Endings, settings: Values) -> dict[str, np.ndarray]:
        if not (settings.get("full_game") and "levels_cleared" in endings):
            return self.read_measures(endings)
        cleared = endings["levels_cleared"]
        return {"clear_rate": cleared == len(LEVELS), "levels_cleared": cleared}

    def real_attempts(self, endings: Endings) -> Endings:
        if "practice" not in endings:
            return endings
        return {name: values[endings["practice"] == 0] for name, values in endings.items()}

    def scene(self, env: gym.Env, rival: "Rival | None" = None) -> "Scene":
        from warpzone.mario.scene import MarioScene

        return MarioScene(env)

    def for_a_person(self, settings: Values, is_recorded: bool) -> dict[str, Any]:
        # A recording must have an agent's few actions and long steps. Free play need not.
        usual = (
            {"actions": "complex"} if is_recorded else {"actions": EVERY_ACTION, "frame_skip": 1}
        )
        return usual | dict(settings)

    def controls(self, settings: Values) -> "Controls":
        from warpzone.mario.controls import controls_for

        return controls_for(action_buttons(MarioSettings.parse(settings).actions))

    def read_recording(
        self, path: Path, like: Values, settings: Values, **flags: Any
    ) -> list["Episode"]:
        from warpzone.mario.movies.importing import movie_to_episodes

        known = (*self.meaningful, "reward")
        for name in settings:
            if name not in known:
                raise InputError(f"a movie takes {', '.join(known)}, but not {name!r}")
        borrowed = {name: value for name, value in like.items() if name in known}
        return movie_to_episodes(path, borrowed | dict(settings), **flags)

    def encoder(self, space: gym.Space, network: Any) -> "nn.Module | None":
        from warpzone.mario.perception.encoders import encoder_for

        return encoder_for(space, network)

    def teachers_view(
        self, env: VectorEnv[Any, Any, Any], teacher: Values
    ) -> Callable[[], np.ndarray] | None:
        if teacher.get("observation") not in _READ_FROM_RAM:
            return None
        return env.unwrapped.simulation.seen_as(teacher["observation"])  # type: ignore[attr-defined]

    def report_part(self) -> "ReportPart":
        from warpzone.mario.report.part import MarioReport

        return MarioReport()


def _levels_of_snapshots(settings: MarioSettings) -> list[str]:
    from warpzone.mario.snapshot import Snapshot

    named, levels = by_title(settings.levels), []
    for file in settings.snapshots:
        snapshot = Snapshot.load(file)
        title = snapshot.level
        is_drawn = snapshot.course is not None and (title in LEVELS or not is_built_in(title))
        if is_drawn and is_built_in(named.get(title, GENERATED)):
            raise InputError(f"the snapshot {file} is of {title!r}, so give its file in --levels")
        levels.append(title if snapshot.course is None else named.get(title, title))
    return parse_levels(levels)
