"""Behavioural cloning: making the policy repeat demonstrated actions."""

import math
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from warpzone.learners.machine import take_rows
from warpzone.learners.networks import ActorCritic
from warpzone.learners.optimiser import Optimiser
from warpzone.learners.settings import CloningSettings, OptimiserSettings, Progress
from warpzone.learners.state import Stateful


class Examples(NamedTuple):
    """Demonstrated steps, in the form that the networks take."""

    obs: Tensor
    actions: Tensor
    episodes: np.ndarray
    """The episode that each step belongs to."""

    @classmethod
    def for_network(
        cls, network: ActorCritic, obs: np.ndarray, actions: np.ndarray, episodes: np.ndarray
    ) -> "Examples":
        arranged = network.encoder.arrange(obs)
        return cls(arranged, network.actions.from_env(actions).to(arranged.device), episodes)


def split(episodes: np.ndarray, held_out: float) -> tuple[np.ndarray, np.ndarray]:
    """Steps to learn from, and steps to measure on.

    Neighbouring steps are nearly the same, so whole episodes are held out: evenly spaced ones, or
    the end of the only one.
    """
    names = np.unique(episodes)
    if len(names) == 1:
        held = np.arange(len(episodes)) >= math.ceil(len(episodes) * (1 - held_out))
    else:
        count = min(math.ceil(len(names) * held_out), len(names) - 1)
        held = np.isin(episodes, names[(np.arange(count) * 2 + 1) * len(names) // (2 * count or 1)])
    return np.flatnonzero(~held), np.flatnonzero(held)


class Cloner(Stateful):
    saved = ("optimiser", "epochs_done")

    def __init__(
        self,
        network: ActorCritic,
        examples: Examples,
        settings: CloningSettings,
        rng: np.random.Generator,
    ) -> None:
        self._network, self._examples, self._settings, self._rng = network, examples, settings, rng
        self._learned, self._held_out = split(examples.episodes, settings.held_out)
        self.optimiser = Optimiser(network, OptimiserSettings())
        self.epochs_done = 0

    @property
    def is_pretraining(self) -> bool:
        return self.epochs_done < self._settings.epochs

    def pretrain_epoch(self) -> dict[str, float]:
        settings = self._settings
        rate = settings.rate * (1 - self.epochs_done / settings.epochs)
        losses = [
            self._step(rows, rate) for rows in self._batches(self._rng.permutation(self._learned))
        ]
        self.epochs_done += 1
        metrics = {"bc_epoch": self.epochs_done, "bc_loss": float(np.mean(losses))}
        if len(self._held_out):
            with torch.no_grad():
                total = sum(
                    len(rows) * self._loss(rows).item() for rows in self._batches(self._held_out)
                )
            metrics["bc_held_out_loss"] = total / len(self._held_out)
        return metrics

    def remind(self, progress: Progress) -> dict[str, float]:
        """One step during play, if the schedule still asks for any."""
        strength = self._settings.strength.at(progress)
        if not strength:
            return {}
        rows = self._rng.choice(self._learned, self._settings.batch_size)
        return {"bc_loss": self._step(rows, strength * self._settings.rate)}

    def _batches(self, rows: np.ndarray) -> list[np.ndarray]:
        return np.array_split(rows, math.ceil(len(rows) / self._settings.batch_size))

    def _loss(self, rows: np.ndarray) -> Tensor:
        outputs = self._network.policy(take_rows(self._examples.obs, rows))
        return self._network.actions.cloning_loss(outputs, take_rows(self._examples.actions, rows))

    def _step(self, rows: np.ndarray, rate: float) -> float:
        loss = self._loss(rows)
        self.optimiser.step(loss, rate)
        return loss.item()
