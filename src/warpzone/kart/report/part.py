"""What the kart adds to the report."""

from collections.abc import Mapping, Sequence
from typing import Any

from gymnasium.vector import VectorEnv

from warpzone.envs.report_part import Gallery, ReportPart, Trace, Traced
from warpzone.kart.report.drives import Drive, NotingDrive
from warpzone.kart.report.track_maps import track_map


class KartReport(ReportPart):
    def tracing(
        self, env: VectorEnv[Any, Any, Any], count: int, traces: list[Trace]
    ) -> VectorEnv[Any, Any, Any]:
        return NotingDrive(env, traces)

    def gallery(self, runs: Sequence[Traced], flags: Mapping[str, Any] | None) -> Gallery | None:
        first_runs = {run.variant: run for run in reversed(runs)}
        shown = [(run, _first_drives(run)) for _, run in sorted(first_runs.items())]
        fastest = max(max(drive.speeds) for _, drives in shown for drive in drives)
        folds = {
            run.run_name: [track_map(run.variant_name, drive, fastest) for drive in drives]
            for run, drives in shown
        }
        caption = "The first race of the results on each track, and not the best one."
        return Gallery("The kart's line", caption, folds)


def _first_drives(run: Traced) -> list[Drive]:
    drives: dict[str, Drive] = {}
    for drive in map(Drive.parse, run.traces):
        drives.setdefault(drive.track, drive)
    return list(drives.values())
