"""Reading runs, and grouping those that differ only in their seed."""

import json
import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from warpzone.errors import InputError
from warpzone.runs.folder import Run
from warpzone.runs.result import Result, read_result
from warpzone.runs.study import StudyFolder

MAX_RUNS = 10_000
_BESIDE_THE_POINT = {"seed", "description", "notes", "checkpoint_seconds", "rom"}


@dataclass
class Trial:
    """One run, as it stood when it was read."""

    name: str
    run: Run
    config: dict[str, Any]
    metrics: list[dict[str, Any]]
    result: Result | None

    @property
    def steps(self) -> int:
        return self.metrics[-1]["steps"] if self.metrics else 0

    @property
    def minutes(self) -> float:
        return self.metrics[-1]["seconds"] / 60 if self.metrics else 0.0


@dataclass
class Variant:
    name: str
    trials: list[Trial]
    in_study: bool = False

    @property
    def settings(self) -> dict[str, Any]:
        return telling_settings(self.trials[0].config)

    @property
    def env_id(self) -> str:
        return str(self.trials[0].config.get("env_id"))


@dataclass
class Subject:
    """What a report is about."""

    title: str
    description: str
    variants: list[Variant]
    notes: list[str]


def telling_settings(config: Mapping[str, Any]) -> dict[str, Any]:
    """Those that make one variant differ from another."""
    return {
        str(key): telling_settings(value) if isinstance(value, Mapping) else value
        for key, value in config.items()
        if key not in _BESIDE_THE_POINT
    }


def read_subject(paths: Sequence[Path]) -> Subject:
    """From run folders and studies' folders."""
    folders = list({path.resolve(): path for path in paths}.values())
    if not 1 <= len(folders) <= MAX_RUNS:
        raise InputError(f"a report takes 1 to {MAX_RUNS:,} runs, not {len(folders):,}")
    parts, trials = [], []
    for folder, name in zip(folders, _short_names(folders), strict=True):
        if StudyFolder(folder).contents_file.is_file():
            parts.append((name, _read_study(StudyFolder(folder))))
        else:
            trials.append(_read_trial(name, Run(folder)))
    if len(folders) == 1 and parts:
        return parts[0][1]

    variants = _group(trials)
    titles = [variant.name for variant in variants] + [name for name, _ in parts]
    notes = []
    for name, part in parts:
        variants += [Variant(f"{name}: {v.name}", v.trials, True) for v in part.variants]
        notes += [f"{name}: {note}" for note in part.notes]
    title = ", ".join(titles) if len(titles) <= 3 else f"{titles[0]} and {len(titles) - 1} more"
    return Subject(title, "", variants, notes)


def _read_trial(name: str, run: Run) -> Trial:
    return Trial(name, run, run.config(), run.metrics(), read_result(run))


def _read_study(folder: StudyFolder) -> Subject:
    contents = folder.contents()
    variants, notes, waiting = [], [], []
    for name in contents.variants:
        trials = [_read_trial(f"{name}, {run.path.name}", run) for run in folder.runs(name)]
        failures = folder.failures(name)
        notes += [f"{name}, {seed} failed: {why}" for seed, why in failures.items()]
        if trials:
            variants.append(Variant(name, trials, True))
        elif not failures:
            waiting.append(name)
    if waiting:
        notes.append(f"Not begun: {'; '.join(waiting)}.")
    return Subject(contents.name, contents.description, variants, notes)


def _short_names(folders: Sequence[Path]) -> list[str]:
    """Each folder's name, or its path as given where names clash.

    Markup in a name can hold a slash, so a path like `<b>x</b>` is shown whole too.
    """
    names = [folder.resolve().name for folder in folders]
    counts = Counter(names)
    return [
        str(folder) if counts[name] > 1 else _with_markup(folder.resolve()) or name
        for folder, name in zip(folders, names, strict=True)
    ]


def _with_markup(folder: Path) -> str:
    return f"{folder.parent.name}/{folder.name}" if folder.parent.name.endswith("<") else ""


def _group(trials: Sequence[Trial]) -> list[Variant]:
    groups: dict[tuple[str, int], list[Trial]] = {}
    repeats: Counter[tuple[str, str]] = Counter()
    for trial in trials:
        settings = json.dumps(telling_settings(trial.config), sort_keys=True, default=str)
        # A second run with the same seed is no new evidence, so it stands apart.
        same = settings, str(trial.config.get("seed"))
        groups.setdefault((settings, repeats[same]), []).append(trial)
        repeats[same] += 1
    stems = [_stem([trial.name for trial in group]) for group in groups.values()]
    counts = Counter(stems)
    return [
        Variant(stem if stem and counts[stem] == 1 else ", ".join(t.name for t in group), group)
        for stem, group in zip(stems, groups.values(), strict=True)
    ]


def _stem(names: list[str]) -> str:
    start = os.path.commonprefix(names)  # noqa: RUF071
    return start if len(names) == 1 else start and f"{start}*"
