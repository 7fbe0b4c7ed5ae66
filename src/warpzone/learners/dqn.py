"""Deep Q-learning, double by default: play a step, remember it, learn from the memory."""

import copy
from typing import Any

import numpy as np
import psutil
import torch
from torch.nn.functional import huber_loss

from warpzone.errors import InputError
from warpzone.learners.arena import Arena
from warpzone.learners.losses import q_targets
from warpzone.learners.networks import QNetwork
from warpzone.learners.optimiser import Optimiser
from warpzone.learners.priorities import Priorities
from warpzone.learners.replay import Replay, replay_bytes
from warpzone.learners.settings import DQNSettings, Progress
from warpzone.learners.state import Stateful
from warpzone.spaces import is_picture


class DQN(Stateful):
    saved = ("arena", "network", "target", "optimiser", "rng", "replay", "priorities")

    def __init__(
        self, arena: Arena, network: QNetwork, settings: DQNSettings, rng: np.random.Generator
    ) -> None:
        self.arena, self.network, self.settings, self.rng = arena, network, settings, rng
        self.target = copy.deepcopy(network).requires_grad_(False)
        self.optimiser = Optimiser(network, settings.optimiser)
        plan = arena.spaces[0], settings.replay_steps, arena.size, _frames_in_a_stack(arena)
        _check_memory(replay_bytes(*plan), settings.replay_steps)
        self.replay = Replay(*plan)
        self.replay.begin(arena.obs)
        self.priorities = None
        if settings.priorities:
            self.priorities = Priorities(self.replay.records.size, settings.priorities.alpha)
        self._boldness = settings.epsilon_spread ** np.linspace(0, 1, arena.size)

    def advance(self, progress: Progress) -> dict[str, float]:
        """Play one step in every environment, and make the updates that are then due."""
        before = self.arena.steps
        epsilon = self.settings.epsilon.at(progress)
        self._play(epsilon * self._boldness)

        def due(period: int) -> int:
            return self.arena.steps // period - before // period

        metrics = {"epsilon": epsilon}
        if self.arena.steps >= self.settings.warm_up_steps:
            for _ in range(due(self.settings.steps_per_update)):
                metrics |= self._update(progress)
        if due(self.settings.target_steps):
            self.target.load_state_dict(self.network.state_dict())
        return metrics

    @torch.no_grad()
    def _play(self, epsilon: np.ndarray) -> None:
        network, replay = self.network, self.replay
        actions = network.explore(network.encoder.arrange(self.arena.obs), self.rng, epsilon)
        step = self.arena.step(network.actions.for_env(actions))
        if self.settings.clip_rewards:
            step = step._replace(rewards=step.rewards.clip(-1, 1))
        first_row = replay.first_row
        replay.add(actions.numpy(), step, self.arena.obs)
        if self.priorities:
            self.priorities.drop(replay.slots(first_row, replay.first_row))
            self.priorities.admit(replay.slots(replay.next_row - 1, replay.next_row))

    def _update(self, progress: Progress) -> dict[str, float]:
        settings, arrange = self.settings, self.network.encoder.arrange
        if self.priorities and settings.priorities:
            beta = settings.priorities.beta.at(progress)
            slots, weights = self.priorities.sample(settings.batch_size, beta, self.rng)
        else:
            slots = self.replay.uniform_slots(settings.batch_size, self.rng)
            weights = np.ones(len(slots), np.float32)
        batch = self.replay.batch(slots, settings.n_step, settings.gamma)
        obs, next_obs = arrange(batch.obs), arrange(batch.next_obs)
        actions, returns, discounts, importance = (
            torch.as_tensor(values, device=obs.device)
            for values in (batch.actions, batch.returns, batch.discounts, weights)
        )

        with torch.no_grad():
            next_q = self.target(next_obs)
            choosing = self.network(next_obs) if settings.double else next_q
            targets = q_targets(returns, discounts, choosing, next_q)
        q = self.network(obs).gather(1, actions[:, None])[:, 0]
        loss = (importance * huber_loss(q, targets, reduction="none")).mean()
        self.optimiser.step(loss, settings.optimiser.rate.at(progress))

        if self.priorities:
            self.priorities.update(slots, (q.detach() - targets).cpu().numpy())
        return {"loss": loss.item(), "mean_q": q.mean().item()}

    def restore(self, state: dict[str, Any]) -> None:
        super().restore(state)
        self.replay.begin(self.arena.obs)


def _frames_in_a_stack(arena: Arena) -> int:
    """Pictures whose first axis is short are taken for stacks."""
    shape = arena.spaces[0].shape
    return shape[0] if is_picture(arena.spaces[0]) and len(shape) == 3 and shape[0] <= 8 else 1


def _check_memory(needed: int, steps: int) -> None:
    available = psutil.virtual_memory().available
    if needed > available:
        raise InputError(
            f"a replay of {steps:,} steps needs {needed / 1e9:,.1f} GB, but "
            f"{available / 1e9:.1f} GB of memory is free; "
            f"try --set replay_steps={int(0.8 * steps * available / needed)}"
        )
