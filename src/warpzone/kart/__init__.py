"""A kart racer with drifting and boost items. docs/kart.md is its manual."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from warpzone.kart.racing.parallel import ParallelRace


def parallel_env(render_mode: str | None = None, **settings: Any) -> "ParallelRace":
    """A race for PettingZoo, with the keywords of `warpzone/KartRace-v0`."""
    from warpzone.kart.racing.parallel import ParallelRace

    return ParallelRace(render_mode, **settings)
