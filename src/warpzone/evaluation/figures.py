"""A player's episodes in one place, and the figures that they give."""

import logging
import math
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium.vector import VectorEnv

from warpzone.envs.game import Endings, Game, Values
from warpzone.envs.player import Player
from warpzone.evaluation.episodes import MAX_STEPS, Episodes, as_columns
from warpzone.evaluation.intervals import mean_interval, share_interval

Figures = dict[str, Any]
Observe = Callable[[VectorEnv[Any, Any, Any]], VectorEnv[Any, Any, Any]]

_MOST_AT_ONCE = 128
_LONGEST_UNLIMITED = 100_000
_SECONDS_BETWEEN_NOTES = 10
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Evaluator:
    """How a player is put to the test."""

    player: Player
    greedy: bool = False
    observe: Observe | None = None
    """Puts a wrapper round each environment that is played."""
    on_step: Callable[[], None] | None = None
    """Without it, a long wait is reported now and then."""

    def play(self, count: int, seed: int, overrides: Values) -> dict[str, np.ndarray]:
        """The endings of `count` episodes, which have the seeds from `seed` on."""
        player, endings = self.player, list[dict[str, Any]]()
        player.seed(seed)
        settings, max_steps = player.env_settings | dict(overrides), MAX_STEPS
        if player.game.settings is None:
            # One goes first, so that an environment that never ends is soon found out.
            max_steps = max(_LONGEST_UNLIMITED, settings.get("max_episode_steps") or 0)
            self._add(endings, 1, 1, seed, overrides, max_steps)
        if left := count - len(endings):
            at_once = math.ceil(left / math.ceil(left / _MOST_AT_ONCE))
            self._add(endings, count, at_once, seed, overrides, max_steps)
        return as_columns(endings)

    def _add(
        self,
        endings: list[Any],
        count: int,
        at_once: int,
        seed: int,
        overrides: Values,
        max_steps: int,
    ) -> None:
        """Play until there are `count` endings."""
        with closing(self.player.make_env(at_once, **overrides)) as env:
            note_at = time.monotonic() + _SECONDS_BETWEEN_NOTES
            while (done := len(endings)) < count:
                watched = self.observe(env) if self.observe else env
                some = min(at_once, count - done)
                episodes = Episodes(self.player, watched, seed + done, some, self.greedy, max_steps)
                for steps, _ in enumerate(episodes, start=1):
                    if self.on_step:
                        self.on_step()
                    elif time.monotonic() > note_at:
                        note_at += _SECONDS_BETWEEN_NOTES
                        ended = done + len(episodes.endings)
                        _log.info(
                            f"Still playing: {ended:,} episodes have ended, at step {steps:,}."
                        )
                endings += episodes.endings


def figures_of(game: Game, endings: Endings, settings: Values) -> Figures:
    """Each measure with its 95% interval, and with its count if some episodes do not count."""
    values, count = game.measure(endings, settings), len(endings["length"])
    figures: Figures = {"episodes": count}
    for measure in game.measures:
        if (key := measure.key) in values:
            own = np.asarray(values[key], float)
            own = own[~np.isnan(own)]
            figures[key] = float(own.mean()) if len(own) else None
            is_share = measure.is_rate and len(own)
            interval = (
                share_interval(round(own.sum()), len(own)) if is_share else mean_interval(own)
            )
            figures[f"{key}_interval"] = interval
            if len(own) < count:
                figures[f"{key}_episodes"] = len(own)
    return figures


def successes(game: Game, endings: Endings, settings: Values) -> np.ndarray | None:
    """Whether each episode passed the game's measure of success, if it has one."""
    leading = game.measures[0]
    values = game.measure(endings, settings).get(leading.key) if leading.is_rate else None
    return None if values is None else np.asarray(values) == 1
