"""Reading runs, and grouping those that differ only in their seed."""

import json
import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from warpzone.errors import InputError
from warpzone.report.sameness import inputs_of, telling_settings
from warpzone.runs.folder import Run
from warpzone.runs.result import Result, Verdict, read_result
from warpzone.runs.study import StudyFolder

MAX_RUNS = 10_000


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

    @property
    def env_id(self) -> str:
        return str(self.config.get("env_id"))

    @property
    def env_settings(self) -> dict[str, Any]:
        settings = self.config.get("env")
        return settings if isinstance(settings, dict) else {}

    @property
    def verdicts(self) -> dict[str, Verdict]:
        return self.result.verdicts if self.result else {}


@dataclass
class Variant:
    """Runs that differ only in their seed, or a baseline, which has verdicts and no runs."""

    name: str
    env_id: str
    trials: list[Trial] = field(default_factory=list)
    in_study: bool = False
    baseline: list[tuple[str, Verdict]] = field(default_factory=list)
    """With the name of each one's test."""

    @property
    def is_trained(self) -> bool:
        return bool(self.trials)

    def verdicts(self) -> list[tuple[str, str, Verdict]]:
        """Each with the names of its run and of its test."""
        own = [(trial.name, *judged) for trial in self.trials for judged in trial.verdicts.items()]
        return own + [(self.name, *judged) for judged in self.baseline]


@dataclass
class Subject:
    """What a report is about."""

    title: str
    description: str
    variants: list[Variant]
    notes: list[str]

    def by_environment(self) -> dict[str, list[Variant]]:
        groups: dict[str, list[Variant]] = {}
        for variant in self.variants:
            groups.setdefault(variant.env_id, []).append(variant)
        return groups


def read_subject(paths: Sequence[Path]) -> Subject:
    """From run folders and studies' folders."""
    folders = list({path.resolve(): path for path in paths}.values())
    if len(folders) > MAX_RUNS:
        raise InputError(f"a report takes at most {MAX_RUNS:,} runs, not {len(folders):,}")
    parts, trials = [], []
    for folder, name in zip(folders, _short_names(folders), strict=True):
        if StudyFolder(folder).contents_file.is_file():
            parts.append((name, _read_study(StudyFolder(folder))))
        else:
            trials.append(_read_trial(name, Run(folder)))
    if len(folders) == 1 and parts:
        return parts[0][1]

    variants = _group(trials)
    title = listed([variant.name for variant in variants] + [name for name, _ in parts])
    notes = []
    for name, part in parts:
        for variant in part.variants:
            own = [replace(trial, name=f"{name}: {trial.name}") for trial in variant.trials]
            variants.append(replace(variant, name=f"{name}: {variant.name}", trials=own))
        notes += [f"{name}: {note}" for note in part.notes]
    return Subject(title, "", variants, notes)


def listed(names: Sequence[str]) -> str:
    return ", ".join(names) if len(names) <= 3 else f"{names[0]} and {len(names) - 1} more"


def _read_trial(name: str, run: Run) -> Trial:
    return Trial(name, run, run.config(), run.metrics(), read_result(run))


def _read_study(folder: StudyFolder) -> Subject:
    contents = folder.contents()
    variants, notes, waiting = [], [], []
    for name in contents.variants:
        trials = [_read_trial(f"{name}, {run.path.name}", run) for run in folder.runs(name)]
        failures = folder.failures(name)
        notes += [f"{name}, {seed} failed: {why}" for seed, why in failures.items()]
        groups = _by_inputs(trials)
        if len(groups) > 1:
            notes.append(f"A file changed while {name} trained, so its seeds stand apart.")
        for group in groups:
            seeds = ", ".join(trial.run.path.name for trial in group)
            own_name = f"{name} ({seeds})" if len(groups) > 1 else name
            variants.append(Variant(own_name, group[0].env_id, group, True))
        if not (trials or failures):
            waiting.append(name)
    if waiting:
        notes.append(f"Not begun: {'; '.join(waiting)}.")
    return Subject(contents.name, contents.description, variants, notes)


def _by_inputs(trials: Sequence[Trial]) -> list[list[Trial]]:
    """Runs from before digests were stored go with the first that has them."""
    digests = [sorted(inputs_of(trial.config).values()) for trial in trials]
    groups: dict[str, list[Trial]] = {}
    for trial, own in zip(trials, digests, strict=True):
        groups.setdefault(str(own or next(filter(None, digests), [])), []).append(trial)
    return list(groups.values())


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
    variants = []
    for stem, group in zip(stems, groups.values(), strict=True):
        name = stem if stem and counts[stem] == 1 else ", ".join(trial.name for trial in group)
        variants.append(Variant(name, group[0].env_id, group))
    return variants


def _stem(names: list[str]) -> str:
    start = os.path.commonprefix(names)  # noqa: RUF071
    return start if len(names) == 1 else start and f"{start}*"
