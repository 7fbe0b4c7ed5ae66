"""Deep Q-learning, double by default: play a step, remember it, learn from the memory."""

import copy
from typing import Any, NamedTuple

import numpy as np
import torch
from torch.nn.functional import huber_loss

from warpzone.common.memory import check_memory
from warpzone.common.spaces import is_picture
from warpzone.learners.learner import Learner
from warpzone.learners.losses import q_targets
from warpzone.learners.networks import QNetwork, copy_weights, use_bfloat16
from warpzone.learners.optimiser import Optimiser
from warpzone.learners.overlap import Overlap
from warpzone.learners.priorities import Priorities
from warpzone.learners.replay import Replay, replay_bytes
from warpzone.learners.runner import EnvRunner, Step
from warpzone.learners.settings import DQNSettings, Progress
from warpzone.learners.state import check_range, restored


class Lesson(NamedTuple):
    """A batch that is ready to learn from."""

    slots: np.ndarray
    obs: np.ndarray
    actions: np.ndarray
    targets: np.ndarray
    importance: np.ndarray


class DQN(Learner):
    saved = ("arena", "network", "target", "optimiser", "rng", "replay", "priorities", "waiting")

    def __init__(
        self, arena: EnvRunner, network: QNetwork, settings: DQNSettings, rng: np.random.Generator
    ) -> None:
        self.arena, self.network, self.settings, self.rng = arena, network, settings, rng
        use_bfloat16(network, settings.bfloat16)
        self._overlap = Overlap.if_wanted(network, settings.overlap)
        self.waiting: dict[str, dict[str, np.ndarray]] = {}
        self.target = copy.deepcopy(network).requires_grad_(False)
        self.optimiser = Optimiser(network, settings.optimiser)
        plan = arena.spaces[0], settings.replay_steps, arena.size, _frames_in_a_stack(arena)
        steps, samples = settings.replay_steps, settings.batch_size
        check_memory(
            "a replay of {} steps", steps, replay_bytes(*plan) / steps, "--set replay_steps"
        )
        check_memory("a batch of {}", samples, 4 * arena.obs[0].nbytes + 64, "--set batch_size")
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
        advance = self._advance_overlapped if self._overlap else self._advance_in_turn
        metrics = advance(epsilon * self._boldness, progress)
        if self.arena.steps // self.settings.target_steps > before // self.settings.target_steps:
            copy_weights(self.network, self.target)
        return {"epsilon": epsilon} | metrics

    def _advance_in_turn(self, epsilon: np.ndarray, progress: Progress) -> dict[str, float]:
        updates, metrics = self._updates_due(), {}
        self._remember(*self._play(self.network, epsilon))
        for _ in range(updates):
            lesson = self._prepare(self.network, *self._sample(progress))
            metrics = self._note(lesson, *self._learn(lesson, progress))
        return metrics

    def _advance_overlapped(self, epsilon: np.ndarray, progress: Progress) -> dict[str, float]:
        """Three things at once: play, learn the waiting lessons, and prepare the next ones."""
        assert self._overlap
        player, metrics = self._overlap.player(), {}
        updates = self._updates_due() if self.replay.next_row else 0
        samples = [self._sample(progress) for _ in range(updates)]
        lessons = [Lesson(**lesson) for lesson in self.waiting.values()]
        played, outcomes, prepared = self._overlap.run(
            lambda: self._play(player, epsilon),
            lambda: [self._learn(lesson, progress) for lesson in lessons],
            lambda: [self._prepare(player, *sample) for sample in samples],
        )
        for lesson, outcome in zip(lessons, outcomes, strict=True):
            metrics = self._note(lesson, *outcome)
        self._remember(*played)
        self.waiting = {str(number): lesson._asdict() for number, lesson in enumerate(prepared)}
        return metrics

    def _updates_due(self) -> int:
        """Once every environment has played one more step."""
        before, period = self.arena.steps, self.settings.steps_per_update
        after = before + self.arena.size
        return after // period - before // period if after >= self.settings.warm_up_steps else 0

    @torch.no_grad()
    def _play(self, network: QNetwork, epsilon: np.ndarray) -> tuple[np.ndarray, Step, np.ndarray]:
        actions = network.explore(network.encoder.arrange(self.arena.obs), self.rng, epsilon)
        step = self.arena.step(network.actions.for_env(actions))
        if self.settings.clip_rewards:
            step = step._replace(rewards=step.rewards.clip(-1, 1))
        return actions.numpy(), step, self.arena.obs

    def _remember(self, actions: np.ndarray, step: Step, next_obs: np.ndarray) -> None:
        replay, first_row = self.replay, self.replay.first_row
        replay.add(actions, step, next_obs)
        if self.priorities:
            self.priorities.drop(replay.slots(first_row, replay.first_row))
            self.priorities.admit(replay.slots(replay.next_row - 1, replay.next_row))

    def _sample(self, progress: Progress) -> tuple[np.ndarray, np.ndarray]:
        """Slots of the replay, and how much each one counts."""
        count = self.settings.batch_size
        if self.priorities and self.settings.priorities:
            beta = self.settings.priorities.beta.at(progress)
            return self.priorities.sample(count, beta, self.rng)
        return self.replay.uniform_slots(count, self.rng), np.ones(count, np.float32)

    @torch.no_grad()
    def _prepare(self, online: QNetwork, slots: np.ndarray, importance: np.ndarray) -> Lesson:
        batch = self.replay.batch(slots, self.settings.n_step, self.settings.gamma)
        next_obs = online.encoder.arrange(batch.next_obs)
        next_q = self.target(next_obs).cpu()
        choosing = online(next_obs).cpu() if self.settings.double else next_q
        returns, discounts = torch.from_numpy(batch.returns), torch.from_numpy(batch.discounts)
        targets = q_targets(returns, discounts, choosing, next_q).numpy()
        return Lesson(slots, batch.obs, batch.actions, targets, importance)

    def _learn(self, lesson: Lesson, progress: Progress) -> tuple[np.ndarray, float]:
        """One update. Returns the values that the network gave before it, and the loss."""
        obs = self.network.encoder.arrange(lesson.obs)
        actions, targets, importance = (
            torch.tensor(values, device=obs.device)
            for values in (lesson.actions, lesson.targets, lesson.importance)
        )
        q = self.network(obs).gather(1, actions[:, None])[:, 0]
        loss = (importance * huber_loss(q, targets, reduction="none")).mean()
        self.optimiser.step(loss, self.settings.optimiser.rate.at(progress))
        return q.detach().cpu().numpy(), loss.item()

    def _note(self, lesson: Lesson, q: np.ndarray, loss: float) -> dict[str, float]:
        if self.priorities:
            self.priorities.update(lesson.slots, q - lesson.targets)
        return {"loss": loss, "mean_q": q.mean().item()}

    def restore(self, state: dict[str, Any]) -> None:
        super().restore({"waiting": {}} | state)
        self.replay.begin(self.arena.obs)
        choices = self.network.actions.outputs
        check_range("actions", self.replay.records["action"], 0, choices)
        slots = np.zeros(self.settings.batch_size, np.int64)
        for stored in self.waiting.values():
            like = self._prepare(self.network, slots, slots.astype(np.float32))
            lesson = Lesson(*map(restored, like, Lesson(**stored)))
            check_range("actions", lesson.actions, 0, choices)
            check_range("slots", lesson.slots, 0, self.replay.records.size)


def _frames_in_a_stack(arena: EnvRunner) -> int:
    """Pictures whose first axis is short are taken for stacks."""
    shape = arena.spaces[0].shape
    return shape[0] if is_picture(arena.spaces[0]) and len(shape) == 3 and shape[0] <= 8 else 1
