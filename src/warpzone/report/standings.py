"""Which of some results is the best, and which others cannot be told from it."""

import math
from collections.abc import Sequence

from warpzone.envs.game import Game, Measure
from warpzone.report.table import Number

Scores = dict[Measure, Number | None]


def can_rank(game: Game, rows: Sequence[Scores]) -> bool:
    """Every row needs the first measure, and the game must say which way each is better."""
    return all(
        row and row.keys() <= set(game.measures) and next(iter(row.values())) for row in rows
    )


def merit(scores: Scores) -> list[float]:
    """Each measure settles only what those before it leave tied."""
    return [
        round(number.value, 9) * (1 if measure.higher_is_better else -1) if number else -math.inf
        for measure, number in scores.items()
    ]


def standings(rows: Sequence[Scores]) -> list[tuple[str, bool]]:
    """For each row, what to say of it, and whether it alone is the best."""
    best, second = sorted(rows, key=merit, reverse=True)[:2]
    lead = _deciding(best, second)
    said = []
    for row in rows:
        if deciding := _deciding(best, row):
            said.append((_beside(row[deciding], best[deciding], deciding.heading), False))
        else:
            said.append((f"best by {lead.heading}", True) if lead else ("tied", False))
    return said


def _deciding(best: Scores, other: Scores) -> Measure | None:
    pairs = zip(best, merit(best), merit(other), strict=True)
    return next((measure for measure, ours, theirs in pairs if ours != theirs), None)


def _beside(number: Number | None, best: Number | None, heading: str) -> str:
    own, theirs = _span(number), _span(best)
    if not (own and theirs):
        return f"no interval in {heading}" if number else ""
    overlap = max(own[0], theirs[0]) <= min(own[1], theirs[1])
    return f"overlaps the best in {heading}" if overlap else ""


def _span(number: Number | None) -> tuple[float, float] | None:
    if number and number.remark:  # it was the same in each seed or episode
        return number.value, number.value
    return number.interval if number else None
