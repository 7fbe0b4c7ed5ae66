"""Deep Q-learning, double by default: play a step, remember it, learn from the replay."""

import copy
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import huber_loss

from warpzone.common.memory import check_memory
from warpzone.errors import InputError
from warpzone.learners.actions import masked
from warpzone.learners.encoders import Obs
from warpzone.learners.learner import Learner
from warpzone.learners.losses import q_targets
from warpzone.learners.networks import QNetwork, copy_weights
from warpzone.learners.optimiser import Optimiser
from warpzone.learners.overlap import Overlap
from warpzone.learners.priorities import Priorities
from warpzone.learners.replay import Replay, frames_in_a_stack, replay_bytes
from warpzone.learners.runner import EnvRunner, Step
from warpzone.learners.settings import DQNSettings, Progress
from warpzone.learners.state import check_range, restored, state_of


class Minibatch(NamedTuple):
    """Steps from the replay, with their targets worked out."""

    slots: np.ndarray
    obs: Obs
    actions: Tensor
    targets: Tensor
    importance: Tensor


class DQN(Learner):
    saved = ("runner", "network", "target", "optimiser", "rng", "replay", "priorities", "updates")
    network: QNetwork

    def __init__(
        self, runner: EnvRunner, network: QNetwork, settings: DQNSettings, rng: np.random.Generator
    ) -> None:
        self.runner, self.network, self.settings, self.rng = runner, network, settings, rng
        runner.require_even("DQN")
        network.use_bfloat16(settings.bfloat16)
        self._overlap = Overlap.if_wanted(network, settings.overlap)
        self._waiting: list[Minibatch] = []
        self.target = copy.deepcopy(network).requires_grad_(False)
        self.optimiser = Optimiser(network, settings.optimiser, settings.bfloat16)
        self.updates = 0
        space, steps = runner.spaces[0], settings.replay_steps
        plan = space, steps, runner.size, frames_in_a_stack(space)
        step_bytes, sample_bytes = replay_bytes(*plan) / steps, 4 * runner.obs_bytes + 64
        step_bytes += 0 if runner.masks is None else network.actions.outputs
        check_memory("a replay of {} steps", steps, step_bytes, "--set replay_steps")
        check_memory("a batch of {}", settings.batch_size, sample_bytes, "--set batch_size")
        self.replay = Replay(*plan)
        self.replay.begin(runner.obs)
        self.priorities = None
        if settings.priorities:
            self.priorities = Priorities(self.replay.records.size, settings.priorities.alpha)
        self._epsilon_factors = settings.epsilon_spread ** np.linspace(0, 1, runner.size)

    def advance(self, progress: Progress) -> dict[str, float]:
        """Play one step in every environment, and make the updates that are then due."""
        before = self.steps
        epsilon = self.settings.epsilon.at(progress)
        advance = self._advance_overlapped if self._overlap else self._advance_in_turn
        metrics = advance(epsilon * self._epsilon_factors, progress)
        if self.steps // self.settings.target_steps > before // self.settings.target_steps:
            copy_weights(self.network, self.target)
        return {"epsilon": epsilon} | metrics

    def finish(self, progress: Progress) -> dict[str, float]:
        """However short the run was, it makes an update."""
        batches, self._waiting, metrics = self._waiting, [], {}
        if self.replay.next_row and not (batches or self.updates):
            batches = [self._prepare(self.network, *self._sample(progress))]
        for batch in batches:
            metrics = self._note(batch, *self._update(batch, progress))
        return metrics

    def _advance_in_turn(self, epsilon: np.ndarray, progress: Progress) -> dict[str, float]:
        updates, metrics = self._updates_due(progress), {}
        self._remember(*self._play(self.network, epsilon))
        for _ in range(updates):
            batch = self._prepare(self.network, *self._sample(progress))
            metrics = self._note(batch, *self._update(batch, progress))
        return metrics

    def _advance_overlapped(self, epsilon: np.ndarray, progress: Progress) -> dict[str, float]:
        """Three things at once: play, learn from the waiting batches, and prepare the next ones."""
        assert self._overlap
        player, batches, metrics = self._overlap.player(), self._waiting, {}
        updates = self._updates_due(progress) if self.replay.next_row else 0
        samples = [self._sample(progress) for _ in range(updates)]
        played, outcomes, self._waiting = self._overlap.run(
            lambda: self._play(player, epsilon),
            lambda: [self._update(batch, progress) for batch in batches],
            lambda: [self._prepare(player, *sample) for sample in samples],
        )
        for batch, outcome in zip(batches, outcomes, strict=True):
            metrics = self._note(batch, *outcome)
        self._remember(*played)
        return metrics

    def _updates_due(self, progress: Progress) -> int:
        """Once every environment has played one more step."""
        after, period = self.steps + self.runner.size, self.settings.steps_per_update
        if progress._replace(steps=after).is_warming_up(self.settings.warm_up_steps):
            return 0
        return after // period - self.steps // period

    @torch.no_grad()
    def _play(self, network: QNetwork, epsilon: np.ndarray) -> tuple[np.ndarray, Step, Any]:
        runner = self.runner
        obs, forbidden = network.tensors(runner.obs), network.actions.forbidden(runner.masks)
        actions = network.explore(obs, forbidden, self.rng, epsilon)
        step = runner.step(network.actions.to_env(actions))
        if self.settings.clip_rewards:
            step = step._replace(rewards=step.rewards.clip(-1, 1))
        return actions.numpy()[:, 0], step, runner.obs

    def _remember(self, actions: np.ndarray, step: Step, next_obs: Any) -> None:
        replay, first_row = self.replay, self.replay.first_row
        replay.add(actions, step, next_obs)
        if self.priorities:
            self.priorities.drop(replay.slots(first_row, replay.first_row))
            self.priorities.admit(replay.slots(replay.next_row - 1, replay.next_row))

    def _sample(self, progress: Progress) -> tuple[np.ndarray, np.ndarray]:
        """Slots of the replay, and their importance weights."""
        count = self.settings.batch_size
        if self.priorities and self.settings.priorities:
            beta = self.settings.priorities.beta.at(progress)
            return self.priorities.sample(count, beta, self.rng)
        return self.replay.uniform_slots(count, self.rng), np.ones(count, np.float32)

    @torch.no_grad()
    def _prepare(self, online: QNetwork, slots: np.ndarray, importance: np.ndarray) -> Minibatch:
        batch = self.replay.batch(slots, self.settings.n_step, self.settings.gamma)
        actions, returns, discounts, weights = (
            torch.from_numpy(values).to(online.device)
            for values in (batch.actions, batch.returns, batch.discounts, importance)
        )
        next_obs = online.tensors(batch.next_obs)
        next_q = self.target(next_obs)
        choosing = online(next_obs) if self.settings.double else next_q
        choosing = masked(choosing, online.actions.forbidden(batch.next_masks))
        targets = q_targets(returns, discounts, choosing, next_q)
        return Minibatch(slots, online.tensors(batch.obs), actions, targets, weights)

    def _update(self, batch: Minibatch, progress: Progress) -> tuple[Tensor, dict[str, float]]:
        """Returns the values that the network gave before it, and metrics."""
        rate = self.settings.optimiser.rate_at(progress)
        with self.network.learning(seed=self.updates):
            q = self.network(batch.obs).gather(1, batch.actions[:, None])[:, 0]
            loss = (batch.importance * huber_loss(q, batch.targets, reduction="none")).mean()
            self.optimiser.step(loss, rate)
        self.updates += 1
        return q.detach(), {"loss": loss.item(), "learning_rate": rate}

    def _note(self, batch: Minibatch, q: Tensor, metrics: dict[str, float]) -> dict[str, float]:
        if self.priorities:
            self.priorities.update(batch.slots, (q - batch.targets).cpu().numpy())
        return metrics | {"mean_q": q.mean().item()}

    def state(self) -> dict[str, Any]:
        return super().state() | {"waiting": state_of(tuple(self._waiting))}

    def restore(self, state: dict[str, Any]) -> None:
        super().restore(state)
        self.replay.begin(self.runner.obs)
        choices, forbidden = self.network.actions.outputs, self.replay.forbidden
        check_range("actions", self.replay.records["action"], 0, choices)
        if forbidden is not None and forbidden.shape[-1] != choices:
            raise InputError(f"its action masks do not have {choices} choices")
        slots = np.zeros(self.settings.batch_size, np.int64)
        for stored in restored({}, state.get("waiting", {})).values():
            batch = restored(self._prepare(self.network, slots, slots.astype(np.float32)), stored)
            self.network.actions.check(batch.actions[:, None])
            check_range("slots", batch.slots, 0, self.replay.records.size)
            self._waiting.append(batch)
