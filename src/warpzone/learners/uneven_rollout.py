"""Collecting PPO's rollouts from agents that do not step together, as `envs/uneven.py` describes.

A rollout holds the oldest decisions whose outcomes are known. Laid out agent after agent and cut
into columns of `rollout_steps`, they have the usual shape. The others wait for the next rollout,
with the probabilities under which they were made.
"""

from typing import Any

import numpy as np
import torch
from gymnasium.vector.utils import create_empty_array

from warpzone.common.spaces import mapped, stack, take
from warpzone.learners.actions import masked
from warpzone.learners.machine import joined, take_rows
from warpzone.learners.networks import ActorCritic
from warpzone.learners.rollout import Rollout, observed, values_of
from warpzone.learners.runner import EnvRunner
from warpzone.learners.settings import PPOSettings

_NONE = -1
_DECISION = np.dtype([("slot", int), ("reward", "f4"), ("terminated", bool), ("next", int)])
"""`next` is the row of the agent's next decision, or its own if it ended, or `_NONE` until then."""


class UnevenCollector:
    def __init__(self, runner: EnvRunner, settings: PPOSettings) -> None:
        self._runner, self._settings = runner, settings
        self.forget()

    def forget(self) -> None:
        """After a reset, the outcomes of waiting decisions will never be known."""
        self._decisions, self._count, self._settled = np.zeros(0, _DECISION), 0, 0
        self._parts: list[Any] = []
        """The observations, actions, outputs and masks of those rows, in batches."""
        self._cut_short: dict[int, Any] = {}
        """By row, the real last observation where a time limit ended the episode."""
        self._open = np.zeros(0, int)
        """The rows with no outcome yet, of which a slot has at most one."""

    @torch.no_grad()
    def collect(self, network: ActorCritic, rng: np.random.Generator) -> Rollout:
        shape = self._settings.rollout_steps, self._runner.size
        while self._settled < shape[0] * shape[1]:
            self._step(network, rng)
        decisions, parts = self._decisions[: self._count], joined(self._parts)
        values, following = self._values(network, parts[0])

        rows = np.flatnonzero(decisions["next"] != _NONE)[: shape[0] * shape[1]]
        rows = rows[np.argsort(decisions["slot"][rows], kind="stable")]
        is_last = (following[rows] != np.append(rows[1:], _NONE)).reshape(shape[::-1]).T
        rows = rows.reshape(shape[::-1]).T
        flags = decisions["reward"][rows], decisions["terminated"][rows], is_last
        rewards, terminated, ended = (torch.tensor(one, device=network.device) for one in flags)
        self._drop(rows, parts)
        obs, actions, outputs, forbidden = take_rows(parts, rows.ravel())
        now, then = (take_rows(values, at) for at in (rows, following[rows]))
        return Rollout(obs, actions, outputs, forbidden, now, then, rewards, terminated, ended)

    def _step(self, network: ActorCritic, rng: np.random.Generator) -> None:
        runner = self._runner
        actions = create_empty_array(runner.spaces[1], len(runner.needs_action))
        if len(slots := np.flatnonzero(runner.needs_action)):
            chosen = network.actions.to_env(self._decide(network, rng, slots))
            mapped(lambda whole, own: whole.__setitem__(slots, own), actions, chosen)
        step = runner.step(actions)

        decisions, rows = self._decisions, self._open
        slots = decisions["slot"][rows]
        decisions["reward"][rows] += step.rewards[slots]
        decisions["terminated"][rows] = step.terminated[slots]
        # The slots that now need an action will get the next rows, in order.
        coming = np.where(
            runner.needs_action, self._count + runner.needs_action.cumsum() - 1, _NONE
        )
        decisions["next"][rows] = following = np.where(step.ended[slots], rows, coming[slots])
        for row in rows[step.ended[slots] & ~step.terminated[slots]].tolist():
            self._cut_short[row] = step.final_obs[decisions["slot"][row]]
        self._open = rows[following == _NONE]
        self._settled += len(rows) - len(self._open)

    def _decide(
        self, network: ActorCritic, rng: np.random.Generator, slots: np.ndarray
    ) -> torch.Tensor:
        runner, is_encoded = self._runner, self._settings.hold_eyes
        obs = observed(network, take(runner.obs, slots), is_encoded)
        outputs = network(obs, is_encoded)[0] if is_encoded else network.policy(obs)
        forbidden = network.actions.forbidden(None if runner.masks is None else runner.masks[slots])
        if forbidden is None:
            forbidden = torch.zeros_like(outputs, dtype=torch.bool)
        outputs = masked(outputs, forbidden)
        actions = network.actions.sample(outputs, rng)
        self._parts.append((obs, actions, outputs, forbidden))

        rows = np.arange(self._count, self._count + len(slots))
        self._count += len(slots)
        if self._count > len(self._decisions):
            self._decisions = np.concatenate([self._decisions, np.zeros(self._count, _DECISION)])
        self._decisions["slot"][rows] = slots
        self._open = np.concatenate([self._open, rows])
        return actions

    def _values(self, network: ActorCritic, obs: Any) -> tuple[torch.Tensor, np.ndarray]:
        """Of every row, and then of what else follows one; and where each row's next value is."""
        runner, is_encoded = self._runner, self._settings.hold_eyes
        following = self._decisions["next"][: self._count].copy()
        others = [take(runner.obs, slot) for slot in np.flatnonzero(runner.needs_action)]
        first_cut = self._count + len(others)
        following[list(self._cut_short)] = first_cut + np.arange(len(self._cut_short))
        values = [values_of(network, obs, is_encoded)]
        if others := [*others, *self._cut_short.values()]:
            seen = observed(network, stack(others), is_encoded)
            values.append(values_of(network, seen, is_encoded))
        return torch.cat(values), following

    def _drop(self, rows: np.ndarray, parts: Any) -> None:
        """The rest move up. Whatever follows a row that stays is later, and so stays too."""
        stays = np.ones(self._count + len(self._runner.needs_action), bool)
        stays[rows] = False
        moved, kept = stays.cumsum() - 1, np.flatnonzero(stays[: self._count])
        self._decisions, self._parts = self._decisions[kept], [take_rows(parts, kept)]
        following = self._decisions["next"]
        following[:] = np.where(following == _NONE, _NONE, moved[following])
        self._cut_short = {moved[row]: last for row, last in self._cut_short.items() if stays[row]}
        self._open = moved[self._open]
        self._count, self._settled = len(kept), self._settled - rows.size
