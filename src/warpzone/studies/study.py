"""Running what is left of a study, and reporting on all of it."""

import logging
import os
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from warpzone.common.paths import user_path
from warpzone.common.storage import replacing
from warpzone.errors import InputError
from warpzone.report.baselines import check_baseline
from warpzone.report.differences import differences
from warpzone.report.judge import files_played
from warpzone.report.page import check_page_path
from warpzone.report.report import report
from warpzone.report.sameness import inputs_of, question, telling_settings
from warpzone.runs.folder import check_empty, locked
from warpzone.runs.result import read_result
from warpzone.runs.study import Contents, StudyFolder, last_line, slug
from warpzone.studies.cluster import check_address, work_on_ray
from warpzone.studies.job import Job
from warpzone.studies.local import work_locally
from warpzone.studies.plan import find_study, plan_jobs, read_study, whole_path
from warpzone.training.config import Config

_SECONDS_BETWEEN_LOOKS = 2
_NO_INPUTS: dict[str, Any] = {"inputs": {}}
_log = logging.getLogger(__name__)


class Status(NamedTuple):
    runs: int
    finished: int
    failed: int
    share: float
    """Of all the runs' steps."""


class Outcome(NamedTuple):
    report: Path
    failures: list[Path]
    """A file for each failed run, which says why."""


def study(
    name: str | Path,
    *,
    out: str | Path | None = None,
    workers: int | None = None,
    ray: str | None = None,
    steps: int | None = None,
    seeds: int | Sequence[int] | None = None,
    variants: Sequence[str] = (),
    rom: str | Path | None = None,
    env: str | os.PathLike[str] | None = None,
    set: Mapping[str, Any] | None = None,
    on_status: Callable[[Status], None] = lambda status: None,
) -> Outcome:
    """Run a built-in study or a YAML file. Called again, it does only what is left."""
    if workers is not None and workers < 1:
        raise InputError(f"workers must be 1 or more, not {workers}")
    if ray is not None:
        check_address(ray)
    if not isinstance(env, str | os.PathLike | None):
        raise InputError("each run has its own process, so give env as an id or as FILE.py:NAME")
    file = find_study(name)
    plan = read_study(file, seeds)
    changes = dict(set or {}) | ({} if steps is None else {"steps": steps})
    jobs = plan_jobs(plan, file, variants, changes, rom, os.fspath(env) if env else None)
    own_env = jobs[0].env
    if ray and own_env:
        raise InputError(f"--env {own_env} cannot be sent to Ray's workers; leave out --ray")
    baselines = [whole_path(baseline, file.parent) for baseline in plan.baselines]
    for baseline in baselines:
        check_baseline(baseline)
    folder = StudyFolder(user_path(out) if out else Path("runs", file.stem))
    if not folder.contents_file.exists():
        check_empty(folder.path)
    check_page_path(folder.report_file)

    with locked(folder.path):
        for job in {job.variant: job for job in jobs}.values():
            _check_unchanged(job, folder)
        names = [*plan.variants, *_earlier_variants(folder, list(plan.variants))]
        folder.write_contents(
            Contents(name=file.stem, description=plan.description, variants=names)
        )
        left = [job for job in jobs if not _is_finished(job, folder)]
        _log.info("%s: %d of %d runs to do, in %s.", file.stem, len(left), len(jobs), folder.path)
        failures = _work(left, len(jobs), folder, workers, ray, on_status) if left else []
        _log.info("Writing the report.")
        report(
            [folder.path, *baselines],
            folder.report_file,
            rom=rom,
            env=own_env,
            tables=folder.tables_folder,
            charts=folder.charts_folder,
        )
    return Outcome(folder.report_file, failures)


def _check_unchanged(job: Job, folder: StudyFolder) -> None:
    """The seeds of a variant are averaged, so earlier ones must be the same experiment."""
    for run in folder.runs(job.variant):
        stored = run.config()
        # A run from before digests were stored is known by its files' paths.
        both = (
            Config.parse(stored).as_dict(),
            job.config | ({} if inputs_of(stored) else _NO_INPUTS),
        )
        for setting, (then, now) in differences([*map(telling_settings, both)]):
            raise InputError(
                f"{run.path} has {setting} {then}, but the study now has {now}; "
                "give the same files and flags as before, or another --out"
            )


def _earlier_variants(folder: StudyFolder, names: Sequence[str]) -> list[str]:
    earlier = folder.contents().variants if folder.contents_file.exists() else []
    folders = {slug(name) for name in names}
    return [name for name in earlier if slug(name) not in folders and folder.runs(name)]


def _is_finished(job: Job, folder: StudyFolder) -> bool:
    result = read_result(folder.run(job.variant, job.seed))
    if not result or result.verdicts.keys() != job.tests.keys():
        return False
    for name, asked in job.tests.items():
        verdict, inputs = result.verdicts[name], files_played(job.game, job.config["env"], asked)
        is_current = verdict.actions is not None  # format 1 lacks some of today's figures
        if not is_current or question(verdict.asked, verdict.inputs) != question(asked, inputs):
            return False
    return True


def _work(
    jobs: list[Job],
    total: int,
    folder: StudyFolder,
    workers: int | None,
    ray: str | None,
    on_status: Callable[[Status], None],
) -> list[Path]:
    for job in jobs:
        folder.failure_file(job.variant, job.seed).unlink(missing_ok=True)
    left, failures, look_at = list(jobs), [], 0.0
    work = work_on_ray(jobs, folder, workers, ray) if ray else work_locally(jobs, folder, workers)
    with closing(work):
        for ended in work:
            for job, failure in ended:
                left.remove(job)
                if failure is not None:
                    failures.append(folder.failure_file(job.variant, job.seed))
                    with replacing(failures[-1]) as draft:
                        draft.write_text(failure, encoding="utf-8")
                ending = "finished" if failure is None else f"failed: {last_line(failure)}"
                _log.info("[%d/%d] %s %s", total - len(left), total, job, ending)
            if ended or time.monotonic() >= look_at:
                look_at = time.monotonic() + _SECONDS_BETWEEN_LOOKS
                done = total - len(left)
                share = (done + sum(_share_trained(job, folder) for job in left)) / total
                on_status(Status(total, done - len(failures), len(failures), share))
    return failures


def _share_trained(job: Job, folder: StudyFolder) -> float:
    try:
        return min(1.0, folder.run(job.variant, job.seed).steps() / max(job.config["steps"], 1))
    except InputError:  # the run itself will say so
        return 0.0
