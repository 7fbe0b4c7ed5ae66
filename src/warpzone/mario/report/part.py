"""What Mario adds to the report."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from gymnasium.vector import VectorEnv

from warpzone.envs.report_part import Gallery, ReportPart, Trace, Traced
from warpzone.errors import InputError
from warpzone.jit.kernels import Record
from warpzone.mario.courses.catalogue import start_named
from warpzone.mario.courses.patch import course_with
from warpzone.mario.levels import LEVELS, LOST, generated_number
from warpzone.mario.report.endings import Ending, NotingEndings
from warpzone.mario.report.level_maps import level_maps
from warpzone.mario.report.level_pictures import level_pictures
from warpzone.mario.rom import read_rom
from warpzone.mario.starts import machine_for, start_in
from warpzone.nes.console import Machine

_Level = tuple[str, int]
"""Its name, and its course's key."""
_MOST_GENERATED = 8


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
        by_level: dict[_Level, dict[int, list[Ending]]] = defaultdict(lambda: defaultdict(list))
        for run in runs:
            for ending in map(Ending.parse, run.traces):
                by_level[ending.level, ending.course][run.variant].append(ending)
        pooled = {level: [e for own in by_level[level].values() for e in own] for level in by_level}
        folds, caption = {}, "In the episodes of the results."
        for level in (shown := _to_show(pooled)):
            (name, _), endings = level, pooled[level]
            areas = {ending.area for ending in endings if ending.kind != "cleared"}
            pictures = level_pictures(machine, _start(machine, name, endings), areas)
            folds[_summary(name, endings)] = level_maps(name, by_level[level], names, pictures)
        if len(shown) < len(pooled):
            caption += f" Of generated levels, the {_MOST_GENERATED} with most failures are shown."
        return Gallery("Where Mario dies", caption, folds)


def _to_show(endings: Mapping[_Level, list[Ending]]) -> list[_Level]:
    """Each episode of "generated" has a level of its own, which would be too many maps."""
    generated = [level for level in endings if generated_number(level[0]) is not None]
    generated.sort(key=lambda level: -sum(ending.kind != "cleared" for ending in endings[level]))
    return sorted(endings.keys() - set(generated)) + generated[:_MOST_GENERATED]


def _start(machine: Machine, name: str, endings: list[Ending]) -> Record:
    if drawing := max(ending.drawing for ending in endings):
        return start_in(machine, course_with(bytes.fromhex(drawing), name), "1-1")
    if name not in (*LEVELS, *LOST):
        raise InputError(f"the results do not hold the level {name!r:.80}")
    return start_named(machine, name, (0, 1))


def _summary(level: str, endings: list[Ending]) -> str:
    counts = Counter(ending.kind for ending in endings).most_common()
    return f"{level}: of {len(endings):,} episodes, " + ", ".join(f"{n:,} {k}" for k, n in counts)
