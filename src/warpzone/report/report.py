"""From run folders to one page."""

import logging
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from warpzone.common.paths import user_path
from warpzone.envs.games import MARIO, game_of
from warpzone.errors import InputError
from warpzone.evaluation.episodes import MAX_EPISODES
from warpzone.learners.loading import load_agent
from warpzone.mario.levels import LEVELS
from warpzone.mario.report.level_maps import LevelPictures, endings_by_level
from warpzone.mario.rom import read_rom
from warpzone.report import clips
from warpzone.report.judge import Tests, judge
from warpzone.report.page import (
    Clip,
    by_environment,
    check_page_path,
    lay_out,
    write_page,
    write_tables,
)
from warpzone.report.variants import Subject, Trial, Variant, read_subject

_MARIO_EPISODES, _MOST_A_LEVEL, _FEWEST_A_LEVEL = 400, 100, 10
_log = logging.getLogger(__name__)


def report(
    runs: Sequence[str | os.PathLike[str]],
    out: str | Path = "report.html",
    *,
    episodes: int | None = None,
    rom: str | Path | None = None,
    tables: Path | None = None,
) -> Path:
    """Report on runs and studies, and change none of them. `episodes=0` plays nothing.

    `tables` is a folder that also gets each table as CSV and as Markdown.
    """
    out = user_path(out)
    check_page_path(out)
    if episodes is not None and not 0 <= episodes <= MAX_EPISODES:
        raise InputError(f"episodes must be from 0 to {MAX_EPISODES:,}, not {episodes}")
    if rom:
        read_rom(rom)
    subject = read_subject([user_path(run) for run in runs])
    pictures: LevelPictures = {}
    videos = {}
    for env_id, variants in by_environment(subject.variants).items():
        subject.notes += _notes_on(variants)
        if episodes == 0:
            continue
        try:
            own_rom = _find_rom(variants, rom) if env_id == MARIO else None
        except InputError as error:
            subject.notes.append(f"Mario was not played or drawn: {error}")
            continue
        _judge_all(subject, variants, episodes, own_rom)
        if env_id == MARIO:
            pictures = _level_pictures(variants, own_rom)
        if clip := _clip(subject, variants, own_rom):
            videos[env_id] = clip
    for note in subject.notes:
        _log.info("Note: %s", note)
    sections = lay_out(subject, pictures, videos)
    write_page(out, subject, sections)
    if tables:
        write_tables(tables, sections)
    return out


def _notes_on(variants: Sequence[Variant]) -> list[str]:
    trials = [trial for variant in variants for trial in variant.trials]
    names = [trial.name for trial in trials if not trial.run.agent_file.exists()]
    notes = [f"No agent has been saved yet by {'; '.join(names)}."] if names else []
    return notes + [
        f"{trial.name} shows its last stage. The runs in its `stages` folder can be reported too."
        for trial in trials
        if trial.config.get("stages")
    ]


def _find_rom(variants: Sequence[Variant], given: str | Path | None) -> str | Path | None:
    """The one that was given, or else one that a run names and is still there, or the usual."""
    named = (str(_env_settings(trial).get("rom")) for v in variants for trial in v.trials)
    rom = given or next(filter(os.path.isfile, named), None)
    read_rom(rom)
    return rom


def _env_settings(trial: Trial) -> dict[str, Any]:
    settings = trial.config.get("env")
    return settings if isinstance(settings, dict) else {}


def _judge_all(
    subject: Subject, variants: Sequence[Variant], episodes: int | None, rom: str | Path | None
) -> None:
    """Judge the runs that have an agent and no result. Those of a study wait for their own."""
    for variant in variants:
        for trial in variant.trials:
            if not trial.run.agent_file.exists() or (trial.result and not episodes):
                continue
            if variant.in_study and not trial.result:
                subject.notes.append(f"{trial.name} is unfinished, so the results leave it out.")
                continue
            _log.info("Playing %s.", trial.name)
            try:
                trial.result = judge(trial.run, _tests(trial, episodes), rom)
            except InputError as error:
                subject.notes.append(f"{trial.name} could not be played: {error}")


def _tests(trial: Trial, episodes: int | None) -> Tests:
    if trial.result:
        verdicts = trial.result.verdicts.items()
        return {name: verdict.asked | {"episodes": episodes} for name, verdict in verdicts}
    levels = _env_settings(trial).get("levels")
    if episodes is None and trial.config.get("env_id") == MARIO and isinstance(levels, list):
        share = _MARIO_EPISODES // max(len(levels), 1)
        episodes = min(max(share, _FEWEST_A_LEVEL), _MOST_A_LEVEL)
    return {"": {"episodes": episodes}}


def _level_pictures(variants: Sequence[Variant], rom: str | Path | None) -> LevelPictures:
    from warpzone.mario.report.level_pictures import level_pictures
    from warpzone.mario.starts import machine_for

    return {
        level: level_pictures(
            machine_for(read_rom(rom)), level, {e.area for _, e in endings if e.kind != "cleared"}
        )
        for level, endings in endings_by_level(variants).items()
        if level in LEVELS
    }


def _clip(subject: Subject, variants: Sequence[Variant], rom: str | Path | None) -> Clip | None:
    env_id = variants[0].env_id
    trials = [t for v in variants for t in v.trials if t.result and t.run.agent_file.exists()]
    if env_id not in clips.SECONDS or not trials:
        return None
    best = max(trials, key=_merit)
    try:
        video = clips.record_clip(load_agent(best.run), rom)
    except InputError as error:
        subject.notes.append(f"{best.name} could not be filmed: {error}")
        return None
    which = ", the run with the best result" if len(trials) > 1 else ""
    return Clip(video, f"Up to {clips.SECONDS[env_id]} s of one episode of {best.name}{which}.")


def _merit(trial: Trial) -> list[Any]:
    assert trial.result
    figures: Any = next((verdict.overall for verdict in trial.result.verdicts.values()), {})
    success = figures.get(game_of(str(trial.config.get("env_id"))).success_rate)
    return [success or 0, figures.get("x_pos") or 0, -(figures.get("lap_seconds") or 0)]
