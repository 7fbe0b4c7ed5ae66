"""From runs, studies and baselines to one page."""

import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from warpzone.common.paths import user_path
from warpzone.envs.game import Game
from warpzone.envs.player import Player
from warpzone.envs.registry import built_in_games
from warpzone.envs.user_code import Encoder, Env, Wrapper
from warpzone.errors import InputError
from warpzone.evaluation.episodes import MAX_EPISODES
from warpzone.report import baselines, clips
from warpzone.report.figures import lacks_the_lead, measures_in
from warpzone.report.given_code import GivenCode
from warpzone.report.judge import judge, places_played
from warpzone.report.page import check_page_path, write_charts, write_page, write_tables
from warpzone.report.sameness import inputs_of
from warpzone.report.sections import Clip, Section, galleries_of, lay_out
from warpzone.report.variants import Subject, Trial, Variant, listed, read_subject
from warpzone.runs.result import Result, Verdict

_PLACES_IN_FULL, _FEWEST_A_PLACE = 4, 10
_log = logging.getLogger(__name__)


def report(
    runs: Sequence[str | os.PathLike[str]],
    out: str | Path = "report.html",
    *,
    episodes: int | None = None,
    rom: str | Path | None = None,
    env: Env | None = None,
    wrappers: Sequence[Wrapper] = (),
    encoder: Encoder | None = None,
    tables: str | Path | None = None,
    charts: str | Path | None = None,
) -> Path:
    """Report on runs and studies, and change none of them. `episodes=0` plays nothing.

    Agents and folders of demonstrations among `runs` are baselines. `env`, `wrappers` and `encoder`
    go to the runs that were made with such code. `tables` and `charts` are folders for their files.
    """
    out = user_path(out)
    check_page_path(out)
    if episodes is not None and not 0 <= episodes <= MAX_EPISODES:
        raise InputError(f"episodes must be from 0 to {MAX_EPISODES:,}, not {episodes}")
    for game in built_in_games() if rom else ():
        if "rom" in game.flags:
            game.check({"rom": rom})
    names = list(dict.fromkeys(os.fspath(run) for run in runs))
    if not names:
        raise InputError("a report needs a run, a study or an agent")
    others = [name for name in names if not baselines.is_run_or_study(name)]
    subject = read_subject([user_path(name) for name in names if name not in others])
    subject.title = subject.title or listed([baselines.short_name(name) for name in others])
    code = GivenCode(subject.variants, env, wrappers, encoder)
    making = _Making(subject, episodes, rom, code)
    for name in others:
        making.add_baseline(name)

    sections = [making.section(variants) for variants in subject.by_environment().values()]
    for note in subject.notes:
        _log.info("Note: %s", note)
    write_page(out, subject, sections)
    if tables:
        write_tables(user_path(tables), sections)
    if charts:
        write_charts(user_path(charts), sections)
    return out


class _Making:
    """Plays what the page needs. Whatever cannot be played becomes a note, and stops nothing."""

    def __init__(
        self, subject: Subject, episodes: int | None, rom: str | Path | None, code: GivenCode
    ) -> None:
        self._subject, self._episodes, self._rom, self._code = subject, episodes, rom, code
        self._agents: dict[str, Player] = {}
        self._recordings: dict[str, Verdict] = {}

    def add_baseline(self, name: str) -> None:
        short = baselines.short_name(name)
        if baselines.is_demonstrations(name):
            episodes = baselines.read_demonstrations(name)
            variant = Variant(short, episodes[0].environment.id)
            with self._noting(f"{short} could not be measured"):
                game = self._code.game(variant.env_id)
                self._recordings[short] = baselines.recorded_verdict(episodes, game)
        else:
            self._agents[short] = self._code.load(name)
            variant = Variant(short, self._agents[short].env_id)
        self._subject.variants.append(variant)

    def section(self, variants: Sequence[Variant]) -> Section:
        game = self._code.game(variants[0].env_id)
        trials = [trial for variant in variants for trial in variant.trials]
        flags, galleries, clip = None, [], None
        if self._episodes != 0:
            with self._noting(f"{game.title} was not played or drawn"):
                flags = self._flags(game, trials)
        if flags is not None:
            for variant in variants:
                self._judge(variant, variants, game, flags.get("rom"))
            clip = self._clip(trials, game, flags.get("rom"))
        for variant in variants:
            if not variant.is_trained and (verdict := self._recordings.get(variant.name)):
                tests = baselines.tests_like(verdict, variants)
                variant.baseline += [(test, verdict) for test in tests]
        with self._noting(f"{game.title}'s maps could not be drawn"):
            galleries = list(galleries_of(variants, game, flags))
        self._subject.notes += _notes_on(trials, game)
        return lay_out(variants, game, galleries, clip)

    def _flags(self, game: Game, trials: Sequence[Trial]) -> dict[str, Any]:
        """The ROM that was given, or else one that a run names and is still there, or the usual."""
        if "rom" not in game.flags:
            return {}
        named = (str(trial.env_settings.get("rom")) for trial in trials)
        flags = {"rom": self._rom or next(filter(os.path.isfile, named), None)}
        game.check(flags)
        return flags

    def _judge(self, variant: Variant, beside: Sequence[Variant], game: Game, rom: Any) -> None:
        for trial in variant.trials:
            is_old = any(lacks_the_lead(game, verdict) for verdict in trial.verdicts.values())
            if not trial.run.agent_file.exists():
                continue
            if variant.in_study and not trial.result:  # which waits for the study's own tests
                self._subject.notes.append(f"{trial.name} is unfinished, so it has no results.")
            elif is_old or self._episodes or not trial.result:
                with self._noting(f"{trial.name} could not be played"):
                    self._judge_run(trial, rom)
        if not variant.is_trained and (agent := self._agents.get(variant.name)):
            _log.info("Playing %s.", variant.name)
            tests = list(baselines.tests_for(agent, beside)) or [("", self._plain(agent), agent)]
            for test, asked, player in tests:
                with self._noting(f"{variant.name} could not be played"):
                    variant.baseline.append((test, judge(player, asked, rom)))

    def _judge_run(self, trial: Trial, rom: str | Path | None) -> None:
        player = self._code.load(trial.run)
        _log.info("Playing %s.", trial.name)
        count = {"episodes": self._episodes} if self._episodes else {}
        tests = {name: verdict.asked | count for name, verdict in trial.verdicts.items()}
        tests = tests or {"": self._plain(player)}
        verdicts = {name: judge(player, asked, rom) for name, asked in tests.items()}
        trial.result = Result(steps=trial.steps, verdicts=verdicts)

    def _plain(self, player: Player) -> dict[str, Any]:
        """As `eval`, but many places share their episodes, so that a report stays quick."""
        usual, places = player.game.episodes, places_played(player.game, player.env_settings, {})
        shared = min(usual, max(usual * _PLACES_IN_FULL // len(places), _FEWEST_A_PLACE))
        return {"episodes": self._episodes or shared}

    def _clip(self, trials: Sequence[Trial], game: Game, rom: str | Path | None) -> Clip | None:
        judged = [trial for trial in trials if trial.verdicts and trial.run.agent_file.exists()]
        if judged and game.report_part().clip_seconds:
            trial, verdict, why = clips.run_to_film(judged, game)
            with self._noting(f"{trial.name} could not be filmed"):
                return clips.film(self._code.load(trial.run), verdict, trial.name + why, rom)
        return None

    @contextmanager
    def _noting(self, what: str) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            if (note := f"{what}: {error}") not in self._subject.notes:
                self._subject.notes.append(note)


def _notes_on(trials: Sequence[Trial], game: Game) -> Iterator[str]:
    if names := [trial.name for trial in trials if not trial.run.agent_file.exists()]:
        yield f"No agent has been saved yet by {'; '.join(names)}."
    if names := [
        t.name for t in trials if any(_is_unmeasured(game, v) for v in t.verdicts.values())
    ]:
        yield (
            f"{listed(names)}: the stored results are older than the measure "
            f'"{game.measures[0].heading}", and do not show success. Run the study again.'
        )
    for trial in trials:
        if trial.config.get("stages"):
            yield f"{trial.name} shows its last stage. Its `stages` folder has the others."
        if not trial.run.result_file.exists() and (files := _changed_files(trial)):
            yield f"{files} has changed since {trial.name} trained on it."


def _changed_files(trial: Trial) -> str:
    played = {path: own for v in trial.verdicts.values() for path, own in v.inputs.items()}
    trained = " ".join(inputs_of(trial.config).values()).split()
    return ", ".join(path for path, own in played.items() if trained and own not in trained)


def _is_unmeasured(game: Game, verdict: Verdict) -> bool:
    return lacks_the_lead(game, verdict) and game.measures[0] in measures_in(
        game, [verdict.overall]
    )
