"""What a game adds to the report, beyond its measures and its clip."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from gymnasium.vector import VectorEnv

from warpzone.common.chart import Chart

Trace = dict[str, Any]
"""What a game notes of an episode. It is stored as JSON with a study's results."""


class Traced(NamedTuple):
    """The traces of one run in one test."""

    variant: int
    """For `colour_of` and `Series.variant`."""
    variant_name: str
    run_name: str
    traces: Sequence[Trace]


class Gallery(NamedTuple):
    title: str
    caption: str
    folds: Mapping[str, Sequence[Chart]]
    """Charts under a line that opens them."""


class ReportPart:
    clip_seconds: float = 10

    def tracing(
        self, env: VectorEnv[Any, Any, Any], count: int, traces: list[Trace]
    ) -> VectorEnv[Any, Any, Any]:
        """Wrap an environment that is being measured, so that it adds to `traces`.

        The results hold only the first episode of each of its first `count` copies.
        """
        return env

    def gallery(self, runs: Sequence[Traced], flags: Mapping[str, Any] | None) -> Gallery | None:
        """Maps of one test. `flags` are those to play with, or None if nothing may be played.

        Traces may come from a stranger's file, so raise `InputError` for bad ones.
        """
        return None
