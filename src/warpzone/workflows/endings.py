"""How an episode ended, from its last `info`."""

from collections.abc import Mapping
from typing import Any


def has_won(info: Mapping[str, Any]) -> bool:
    """Whether Mario cleared the level, or the last level of a full game, or the kart finished."""
    return bool(info.get("flag_get") or info.get("finished"))


def describe_mario_ending(info: Mapping[str, Any], truncated: bool, full_game: bool) -> str:
    level = f"{info['world']}-{info['stage']}"
    if has_won(info):
        ending = f"cleared {level} with {info['time']} on the clock"
    elif info["warped"]:
        ending = f"warped to {level}"
    else:
        ending = f"{'got stuck' if truncated else 'died'} in {level} at x={info['x_pos']}"
    return ending + (f"; levels cleared: {info['levels_cleared']}" if full_game else "")


def describe_kart_ending(info: Mapping[str, Any], track: str, seconds: float) -> str:
    if not has_won(info):
        return f"ran out of time on {track}, {max(info['progress'], 0):.0%} of the way"
    return (
        f"finished {track} in {seconds:.2f} s; wall hits: {info['wall_hits']}, "
        f"drift boosts: {info['drift_boosts']}, items used: {info['items_used']}"
    )
