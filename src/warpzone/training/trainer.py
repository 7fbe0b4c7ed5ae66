"""The training loop: advance the learner, log, validate and save, until the budget is spent."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from typing import NamedTuple

import torch

from warpzone.common.signals import stop_requests
from warpzone.errors import UNREADABLE, InputError, Stopped
from warpzone.learners.agent import Agent
from warpzone.learners.distil import Distiller
from warpzone.learners.dqn import DQN
from warpzone.learners.optimiser import Diverged
from warpzone.learners.ppo import PPO
from warpzone.learners.settings import Progress
from warpzone.learners.state import Stateful, is_finite, restored
from warpzone.runs.checkpoints import Checkpoints
from warpzone.runs.folder import Run
from warpzone.runs.metrics import MetricsLog
from warpzone.training.config import Config
from warpzone.training.validation import summarise, validate

Learner = DQN | PPO | Distiller
Events = Iterator[tuple[str, dict[str, float]]]
_WORK_PER_CHECKPOINT = 25  # times as long as the last one took
_log = logging.getLogger(__name__)


class Report(NamedTuple):
    event: str
    """"cloning", "training" or "validation"."""
    steps: int
    seconds: float
    share: float
    metrics: dict[str, float]


class Trainer(Stateful):
    saved = (
        *("learner", "averaged", "seconds", "metrics_bytes", "sums", "counts"),
        *("reached_goal", "must_validate"),
    )

    def __init__(self, run: Run, config: Config, learner: Learner, agent: Agent) -> None:
        self._run, self.config, self._agent = run, config, agent
        self._checkpoints = Checkpoints(run)
        self.learner, self.averaged = learner, agent.network
        self.seconds = 0.0
        self.metrics_bytes = 0
        self.sums: dict[str, float] = {}
        self.counts: dict[str, int] = {}
        self.reached_goal = self.must_validate = False

    def load_checkpoint(self) -> None:
        state = self._checkpoints.load()
        try:
            self.restore({"must_validate": False} | state)
            self.counts = {name: max(1, restored(0, self.counts[name])) for name in self.sums}
            self.sums = {name: float(total) for name, total in self.sums.items()}
        except UNREADABLE as error:
            raise InputError(
                f"{self._run.checkpoint_file} does not fit config.yaml: {error!r:.200}"
            ) from None

    @property
    def steps(self) -> int:
        return self.learner.arena.steps

    @property
    def share(self) -> float:
        if self.config.minutes:
            return min(1.0, self.seconds / 60 / self.config.minutes)
        return min(1.0, self.steps / self.config.steps) if self.config.steps else 1.0

    @property
    def is_pretraining(self) -> bool:
        return isinstance(self.learner, PPO) and self.learner.is_pretraining

    @property
    def is_finished(self) -> bool:
        is_spent = self.share >= 1 and not (self.is_pretraining or self.must_validate)
        return self.reached_goal or is_spent

    def train(self, began: float, on_report: Callable[[Report], None]) -> None:
        """`began` is the `time.monotonic()` from which this process's work counts."""
        self._announce()
        origin = began - self.seconds
        save_at = time.monotonic() + self.config.checkpoint_seconds
        log = MetricsLog(self._run, self.metrics_bytes, self.steps)
        with closing(log), stop_requests() as stop:
            while not (self.is_finished or stop.is_set()):
                events = self._validate(origin, stop) if self.must_validate else self._learn(origin)
                for event, metrics in events:
                    log.write(event, self.steps, self.seconds, metrics)
                    on_report(Report(event, self.steps, self.seconds, self.share, metrics))
                if (now := time.monotonic()) >= save_at and not (self.is_finished or stop.is_set()):
                    self._save(log)
                    pause = _WORK_PER_CHECKPOINT * (time.monotonic() - now)
                    save_at = time.monotonic() + max(self.config.checkpoint_seconds, pause)
            self._save(log)
        if not self.is_finished:
            raise Stopped(self._run.path)
        if self.reached_goal:
            _log.info("The agent passed its validation twice in a row, so the run ends here.")

    def _announce(self) -> None:
        if self.seconds:
            _log.info("Resuming %s from step %s.", self._run.path, f"{self.steps:,}")
            return
        _log.info("Training on %s into %s.", self.config.env_id, self._run.path)
        for note in self.config.notes:
            _log.info("Note: %s", note)

    def _learn(self, origin: float) -> Events:
        config, before, was_pretraining = self.config, self.steps, self.is_pretraining
        metrics = self.learner.advance(Progress(before, self.share))
        if config.learner.average_steps:
            self._average_weights(self.steps - before)
        self.seconds = time.monotonic() - origin
        if was_pretraining:
            yield "cloning", metrics
            return

        def due(period: int) -> bool:
            return self.steps // period > before // period or self.is_finished

        for name, value in metrics.items():
            self.sums[name] = self.sums.get(name, 0.0) + value
            self.counts[name] = self.counts.get(name, 0) + 1
        if due(config.log_steps):
            means = {name: total / self.counts[name] for name, total in self.sums.items()}
            self.sums, self.counts = {}, {}
            yield "training", summarise(self.learner.arena.take_endings(), config.env_id) | means
        self.must_validate = bool(config.validation and due(config.validation.every_steps))

    def _validate(self, origin: float, stop: threading.Event) -> Events:
        """One that is stopped part way is made again on resuming."""

        def heed_stop() -> None:
            if stop.is_set():
                raise Stopped

        if self.config.validation:
            try:
                agent = self._current_agent()
                metrics, self.reached_goal = validate(agent, self.config, self.steps, heed_stop)
            except Stopped:
                return
            self.seconds = time.monotonic() - origin
            yield "validation", metrics
        self.must_validate = False

    @torch.no_grad()
    def _average_weights(self, new_steps: int) -> None:
        # Early on the span is short, so that the untrained weights are soon forgotten.
        span = min(self.config.learner.average_steps, self.steps // 8)
        share = min(1.0, new_steps / span) if span and new_steps else 1.0
        torch._foreach_lerp_(
            list(self.averaged.parameters()), list(self.learner.network.parameters()), share
        )

    def _current_agent(self) -> Agent:
        if not self.config.learner.average_steps:  # the latest weights, copied only when wanted
            self._average_weights(0)
        return self._agent

    def save_agent(self) -> None:
        self._current_agent().save(self._run.agent_file)

    def _save(self, log: MetricsLog) -> None:
        if not (is_finite(self._current_agent().network) and is_finite(self.learner.network)):
            raise Diverged("the weights are no longer finite numbers; try a lower rate")
        log.secure()
        self.metrics_bytes = log.size
        self._checkpoints.save(self.state())
        self.save_agent()
