"""What Mario adds to the report."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from gymnasium.vector import VectorEnv

from warpzone.envs.report_part import Gallery, ReportPart, Trace, Traced
from warpzone.mario.levels import LEVELS
from warpzone.mario.report.endings import Ending, NotingEndings
from warpzone.mario.report.level_maps import level_maps
from warpzone.mario.report.level_pictures import level_pictures
from warpzone.mario.rom import read_rom
from warpzone.mario.starts import machine_for


class MarioReport(ReportPart):
    clip_seconds = 20

    def tracing(
        self, env: VectorEnv[Any, Any, Any], count: int, traces: list[Trace]
    ) -> VectorEnv[Any, Any, Any]:
        return NotingEndings(env, count, traces)

    def gallery(self, runs: Sequence[Traced], flags: Mapping[str, Any] | None) -> Gallery | None:
        if flags is None:
            return None
        machine = machine_for(read_rom(flags.get("rom")))
        names = {run.variant: run.variant_name for run in runs}
        by_level: dict[str, dict[int, list[Ending]]] = defaultdict(lambda: defaultdict(list))
        for run in runs:
            for ending in map(Ending.parse, run.traces):
                by_level[ending.level][run.variant].append(ending)
        folds = {}
        for level in filter(by_level.__contains__, LEVELS):
            endings = [ending for own in by_level[level].values() for ending in own]
            areas = {ending.area for ending in endings if ending.kind != "cleared"}
            pictures = level_pictures(machine, level, areas)
            folds[_summary(level, endings)] = level_maps(level, by_level[level], names, pictures)
        return Gallery("Where Mario dies", "In the episodes of the results.", folds)


def _summary(level: str, endings: list[Ending]) -> str:
    counts = Counter(ending.kind for ending in endings).most_common()
    return f"{level}: of {len(endings):,} episodes, " + ", ".join(f"{n:,} {k}" for k, n in counts)
