"""Both rewards, as scores of the episode so far. A step earns the change in the score."""

from warpzone.jit.kernels import Record
from warpzone.kart.physics import (
    BIG_BOOST_CHARGE,
    BIG_BOOST_TICKS,
    BOOST_SPEED,
    ITEM_BOOST_TICKS,
    TOP_SPEED,
)
from warpzone.kart.road import inlined
from warpzone.kart.state import TICK_SECONDS

_SECONDS_A_BOOST_TICK = (BOOST_SPEED / TOP_SPEED - 1) * TICK_SECONDS


@inlined
def score(kart: Record, rules: Record) -> float:
    if rules.paper_reward:
        return _table_2(kart)
    return _seconds_ahead(kart) + _seconds_in_hand(kart) - rules.wall_penalty * kart.wall_hits


@inlined
def _seconds_ahead(kart: Record) -> float:
    """The lead over a kart that follows the centre line at top speed.

    A finished race scores a constant minus its time, however it was driven.
    """
    return kart.distance / TOP_SPEED - kart.seconds


@inlined
def _seconds_in_hand(kart: Record) -> float:
    """An advance on the time that boosts will save, taken back as they run out or the race ends.

    A learner that discounts would otherwise think them too far off to be worth a detour. Each
    stage counts for a little less than the next, so that nothing is hoarded.
    """
    if kart.finished:
        return 0.0
    ticks = 0.95 * kart.boost_ticks + 0.85 * ITEM_BOOST_TICKS * kart.has_item
    ticks += 0.8 * BIG_BOOST_TICKS * kart.charge / BIG_BOOST_CHARGE
    return ticks * _SECONDS_A_BOOST_TICK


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
