"""Vector environments whose agents do not step together.

Such an environment has slots. In every `info`, `NEEDS_ACTION` is true where the observation is
a new decision, and the actions of the others are ignored. Only decisions count as steps. A reward
or an ending can come in any step, and belongs to the slot's latest decision before that step. A
slot may stay empty, and `num_envs` grows when there are more agents than slots.
"""

from typing import Any, Protocol, runtime_checkable

NEEDS_ACTION = "needs_action"


@runtime_checkable
class Adaptive(Protocol):
    """An environment that changes as training goes on, and has statistics of its own."""

    def review(self, progress: float) -> bool:
        """Called before each rollout with the share of the run done. Whether it must be reset."""

    def take_statistics(self) -> dict[str, float]:
        """Metrics since the last call."""

    def state(self) -> dict[str, Any]:
        """What a checkpoint keeps."""

    def restore(self, state: dict[str, Any]) -> None:
        """A reset follows."""
