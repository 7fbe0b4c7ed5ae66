"""Keeps a game at its own speed, however fast or slow the display is."""

import time
from typing import Protocol

_LONGEST_UNDRAWN_SECONDS = 0.1
_LONGEST_CATCH_UP_SECONDS = 0.5


class Clock(Protocol):
    def monotonic(self) -> float: ...
    def sleep(self, seconds: float, /) -> None: ...


class Pacer:
    """Waits for frames that are early, and drops the drawing of those that are late."""

    def __init__(self, fps: float, clock: Clock = time) -> None:
        self._frame_seconds, self._clock = 1 / fps, clock
        self._due = clock.monotonic()
        self._undrawn_since: float | None = None

    def wait_for_frame(self) -> bool:
        """Returns whether there is time to draw it."""
        self._due += self._frame_seconds
        now = self._clock.monotonic()
        self._clock.sleep(max(self._due - now, 0))
        if now - self._due > _LONGEST_CATCH_UP_SECONDS:
            self._due = now  # after a stall, racing to catch up would wreck the player's run
        if self._undrawn_since is None:
            self._undrawn_since = now
        is_late = now - self._due > self._frame_seconds
        if is_late and now - self._undrawn_since < _LONGEST_UNDRAWN_SECONDS:
            return False
        self._undrawn_since = None
        return True
