"""Both rewards, as scores of the episode so far. A step earns the change in the score."""

from warpzone.compiled import Record
from warpzone.kart.physics import TOP_SPEED
from warpzone.kart.road import inlined


@inlined
def score(kart: Record, rules: Record) -> float:
    if rules.paper_reward:
        return _table_2(kart)
    return _seconds_ahead(kart) - rules.wall_penalty * kart.wall_hits


@inlined
def _seconds_ahead(kart: Record) -> float:
    """The lead over a kart that follows the centre line at top speed.

    A finished race scores a constant minus its time, however it was driven.
    """
    return kart.distance / TOP_SPEED - kart.seconds


@inlined
def _table_2(kart: Record) -> float:
    return (
        0.1 * kart.checkpoints
        - 0.1 * kart.wrong_checkpoints
        - 0.1 * kart.checkpoint_overdue
        - 0.15 * kart.wall_hits
        - 0.002 * kart.wall_ticks
        + 0.002 * kart.top_speed_ticks
        + 0.8 * kart.small_boosts
        + 0.9 * kart.big_boosts
        + 0.1 * kart.items_collected
        + 0.1 * kart.items_used
        - 0.0001 * kart.ticks
    )
