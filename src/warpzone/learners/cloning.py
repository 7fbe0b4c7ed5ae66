"""Behavioural cloning: making the policy repeat demonstrated actions."""

import copy
import logging
import math
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from warpzone.learners.actions import masked
from warpzone.learners.encoders import Obs
from warpzone.learners.machine import take_rows
from warpzone.learners.networks import Network, copy_weights
from warpzone.learners.optimiser import Optimiser
from warpzone.learners.settings import CloningSettings, OptimiserSettings, Progress
from warpzone.learners.state import Stateful

_CALIBRATION_STEPS = 4096
_log = logging.getLogger(__name__)


class Examples(NamedTuple):
    """Demonstrated steps, in the form that the networks take."""

    obs: Obs
    actions: Tensor
    forbidden: Tensor | None
    episodes: np.ndarray
    """The episode that each step belongs to."""

    @classmethod
    def for_network(
        cls,
        network: Network,
        obs: Any,
        actions: Any,
        episodes: np.ndarray,
        action_masks: np.ndarray | None = None,
    ) -> "Examples":
        rows = network.actions.from_env(actions).to(network.device)
        return cls(network.tensors(obs), rows, network.actions.forbidden(action_masks), episodes)

    def some_obs(self) -> Obs:
        """Enough to fit the scaling of a network's inputs to."""
        return take_rows(self.obs, slice(None, None, len(self.actions) // _CALIBRATION_STEPS + 1))


def minibatches(rows: np.ndarray, batch_size: int) -> list[np.ndarray]:
    """Of nearly equal sizes, and none above `batch_size`."""
    return np.array_split(rows, math.ceil(len(rows) / batch_size))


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
    saved = ("optimiser", "epochs_done", "best", "best_epoch", "best_loss")

    def __init__(
        self,
        network: Network,
        examples: Examples,
        settings: CloningSettings,
        rng: np.random.Generator,
    ) -> None:
        self._network, self._examples, self._settings, self._rng = network, examples, settings, rng
        self._learned, self._held_out = split(examples.episodes, settings.held_out)
        self.optimiser = Optimiser(network, OptimiserSettings())
        self.epochs_done = 0
        self.best, self.best_epoch, self.best_loss = copy.deepcopy(network), 0, 0.0
        """The network as it was after the epoch with the lowest held-out loss."""

    @property
    def is_pretraining(self) -> bool:
        return self.epochs_done < self._settings.epochs

    def pretrain_epoch(self, progress: Progress) -> dict[str, float]:
        settings = self._settings
        rate = settings.rate * (1 - self.epochs_done / settings.epochs)
        with self._network.learning(seed=self.epochs_done):
            batches = minibatches(self._rng.permutation(self._learned), settings.batch_size)
            losses = [self._step(rows, rate) for rows in batches]
        self.epochs_done += 1
        metrics = {"bc_epoch": self.epochs_done, "bc_loss": float(np.mean(losses))}
        if len(self._held_out):
            metrics |= self._validate()
        if not progress.is_warming_up(math.inf):  # a budget in minutes must leave time to play
            self.epochs_done = settings.epochs
        if self.best_epoch and not self.is_pretraining:
            copy_weights(self.best, self._network)
            message = "Keeping cloning's epoch %d, whose held-out loss of %.3g was the lowest."
            _log.info(message, self.best_epoch, self.best_loss)
        return metrics

    def remind(self, progress: Progress) -> dict[str, float]:
        """One step during play, if the schedule still asks for any."""
        strength = self._settings.strength.at(progress)
        if not strength:
            return {}
        rows = self._rng.choice(self._learned, self._settings.batch_size)
        return {"bc_loss": self._step(rows, strength * self._settings.rate)}

    @torch.no_grad()
    def _validate(self) -> dict[str, float]:
        batches = minibatches(self._held_out, self._settings.batch_size)
        loss = sum(len(rows) * self._loss(rows).item() for rows in batches) / len(self._held_out)
        if loss < (self.best_loss if self.best_epoch else math.inf):
            self.best_epoch, self.best_loss = self.epochs_done, loss
            copy_weights(self._network, self.best)
        return {"bc_held_out_loss": loss, "bc_best_epoch": self.best_epoch}

    def _loss(self, rows: np.ndarray) -> Tensor:
        obs, actions, forbidden = take_rows(self._examples[:3], rows)
        outputs = masked(self._network.policy(obs), forbidden)
        return self._network.actions.cloning_loss(outputs, actions)

    def _step(self, rows: np.ndarray, rate: float) -> float:
        loss = self._loss(rows)
        self.optimiser.step(loss, rate)
        return loss.item()
