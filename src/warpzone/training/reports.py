"""What a run tells of itself as it goes."""

from collections.abc import Callable
from typing import NamedTuple


class Report(NamedTuple):
    """One line of a run's metrics, as `on_report` gets it."""

    event: str
    """"cloning", "training" or "validation"."""
    steps: int
    seconds: float
    share: float
    """Of the budget, from 0 to 1."""
    metrics: dict[str, float]


OnReport = Callable[[Report], object]
