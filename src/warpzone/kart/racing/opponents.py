"""Who drives the karts that are not learners."""

import copy
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from warpzone.envs.player import Player, Policy
from warpzone.envs.registry import game_of
from warpzone.errors import InputError
from warpzone.kart import observation as time_trial
from warpzone.kart.racing import observation
from warpzone.kart.racing.settings import RACE_ID, TIME_TRIAL_ID
from warpzone.kart.settings import COURSE
from warpzone.kart.state import ACTION_CHOICES


class Blind(Player):
    """A time trial's player in a race, where it sees neither the other karts nor their hazards."""

    def __init__(self, player: Player) -> None:
        kept = (COURSE | {"drift", "items"}) - {"laps"}
        settings = {name: value for name, value in player.env_settings.items() if name in kept}
        super().__init__(RACE_ID, game_of(RACE_ID).completed(settings), player.source)
        self._player, self.kind, self.takes_any_rows = player, player.kind, player.takes_any_rows

    @property
    def is_deterministic(self) -> bool:
        return self._player.is_deterministic

    def sampling(self) -> Self:
        other = copy.copy(self)
        other._player = self._player.sampling()
        return other

    def seed(self, seed: int) -> None:
        self._player.seed(seed)

    def predict(self, obs: Any, *others: Any, **keywords: Any) -> tuple[Any, Any]:
        return self._player.predict(np.asarray(obs)[..., : time_trial.SIZE], *others, **keywords)


def as_racer(player: Player) -> Player:
    sizes = {RACE_ID: observation.SIZE, TIME_TRIAL_ID: time_trial.SIZE}
    if player.env_id not in sizes:
        raise InputError(f"{player.source} cannot race, as it plays {player.env_id}")
    if player.needs.env or player.needs.wrappers or player.code.all_wrappers:
        raise InputError(f"{player.source} cannot race, as it needs code of its own")
    sees, does = player.observation_space, player.action_space
    if sees is not None and (
        sees.shape != (sizes[player.env_id],) or tuple(getattr(does, "nvec", ())) != ACTION_CHOICES
    ):
        raise InputError(f"{player.source} cannot race, as it lacks the default observation")
    return player if player.env_id == RACE_ID else Blind(player)


class Opponents:
    """Each takes its best action, so that a race depends on its seed alone."""

    def __init__(self, names: Sequence[str]) -> None:
        # Loading runs no code of an agent's, and a scripted one needs no torch.
        from warpzone.learners.loading import load_agent

        self.names = list(dict.fromkeys(names))
        self._drivers: list[Policy] = [as_racer(load_agent(name)) for name in self.names]
        self.dealt = np.array([self.names.index(name) for name in names], np.int64)
        """The drivers' numbers, in the order in which they take karts."""

    def add(self, policies: Sequence[Policy]) -> None:
        """From the next races on, these take every other opponent's kart."""
        own, added = self.dealt, len(self._drivers) + np.arange(len(policies))
        turns = np.arange(len(own) * len(added))
        self.dealt = np.column_stack([own[turns % len(own)], added[turns % len(added)]]).ravel()
        self._drivers += policies

    def act(self, drivers: np.ndarray, obs: np.ndarray) -> np.ndarray:
        actions = np.zeros((*drivers.shape, len(ACTION_CHOICES)), np.int64)
        for number, driver in enumerate(self._drivers):
            if (own := drivers == number).any():
                actions[own] = driver.predict(obs[own], deterministic=True)[0]
        return actions
