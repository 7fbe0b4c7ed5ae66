"""Measuring a run as `warpzone eval` does, while noting where those same episodes go."""

import copy
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium.vector import VectorEnv

from warpzone.envs.games import KART, MARIO
from warpzone.evaluation.evaluate import evaluate
from warpzone.evaluation.intervals import share_interval
from warpzone.learners.loading import Player, load_agent
from warpzone.runs.folder import Run
from warpzone.runs.result import Drive, Ending, Result, Verdict

Tests = Mapping[str, Mapping[str, Any]]
"""By name, keywords for `evaluate`."""


def judge(run: Run, tests: Tests, rom: str | Path | None = None) -> Result:
    player = load_agent(run)
    verdicts = {name: _verdict(player, asked, rom) for name, asked in tests.items()}
    return Result(steps=run.steps(), verdicts=verdicts)


def _verdict(player: Player, asked: Mapping[str, Any], rom: str | Path | None) -> Verdict:
    endings: list[Ending] = []
    drives: list[Drive] = []

    def make_env(num_envs: int = 1, **overrides: Any) -> VectorEnv[Any, Any, Any]:
        env = player.make_env(num_envs, **overrides)
        if player.env_id == MARIO:
            from warpzone.mario.report.endings import NotingEndings

            return NotingEndings(env, endings)
        if player.env_id == KART:
            from warpzone.kart.report.drives import NotingDrive

            return NotingDrive(env, drives)
        return env

    watched = copy.copy(player)
    watched.make_env = make_env  # type: ignore[method-assign]
    measured = evaluate(watched, rom=rom, **asked)
    del measured["agent"], measured["seed"]
    places = measured.get("levels") or measured.get("tracks") or {"": measured}
    if "full_game" in measured:
        places = {"the full game": measured["full_game"]}
    first_drives: dict[str, Drive] = {}
    for drive in drives:
        first_drives.setdefault(drive.track, drive)
    return Verdict(
        asked=dict(asked),
        places=places,
        overall=_overall(list(places.values())),
        endings=endings,
        drives=list(first_drives.values()),
    )


def _overall(places: list[dict[str, Any]]) -> dict[str, Any]:
    """Means over the places. A mean lap time needs a lap on every track, or it would flatter."""
    if len(places) == 1:
        return places[0]
    episodes = sum(place["episodes"] for place in places)
    overall: dict[str, Any] = {}
    for key in places[0]:
        values = [place[key] for place in places]
        if not key.endswith("_interval"):
            overall[key] = None if None in values else float(np.mean(values))
        if key.endswith("_rate"):
            overall[f"{key}_interval"] = share_interval(round(overall[key] * episodes), episodes)
    return overall | {"episodes": episodes}
