"""The training loop: advance the learner, log, validate and save, until the budget is spent."""

import logging
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import NamedTuple

import torch

from warpzone.errors import InputError, Stopped
from warpzone.learners.agent import Agent
from warpzone.learners.distil import Distiller
from warpzone.learners.dqn import DQN
from warpzone.learners.optimiser import Diverged
from warpzone.learners.ppo import PPO
from warpzone.learners.settings import Progress
from warpzone.learners.state import Stateful
from warpzone.runs.folder import CHECKPOINT, Run
from warpzone.runs.metrics import MetricsLog
from warpzone.workflows.config import Config
from warpzone.workflows.validation import summarise, validate

Learner = DQN | PPO | Distiller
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
    saved = ("learner", "averaged", "seconds", "metrics_bytes", "sums", "counts", "reached_goal")

    def __init__(self, run: Run, config: Config, learner: Learner, agent: Agent) -> None:
        self._run, self.config, self._agent = run, config, agent
        self.learner, self.averaged = learner, agent.network
        self.seconds = 0.0
        self.metrics_bytes = 0
        self.sums: dict[str, float] = {}
        self.counts: dict[str, int] = {}
        self.reached_goal = False

    def load_checkpoint(self) -> None:
        state = CHECKPOINT.load(self._run.checkpoint_file)
        try:
            self.restore(state)
        except (
            LookupError,
            TypeError,
            ValueError,
            RuntimeError,
            AttributeError,
            SyntaxError,
        ) as error:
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
        return self.reached_goal or (self.share >= 1 and not self.is_pretraining)

    def train(self, began: float, on_report: Callable[[Report], None]) -> None:
        """`began` is the `time.monotonic()` from which this process's work counts."""
        origin = began - self.seconds
        save_at = time.monotonic() + self.config.checkpoint_seconds
        log = MetricsLog(self._run, self.metrics_bytes, self.steps)
        with closing(log), _stop_requests() as stop:
            while not (self.is_finished or stop.is_set()):
                for event, metrics in self._advance(origin):
                    log.write(event, self.steps, self.seconds, metrics)
                    on_report(Report(event, self.steps, self.seconds, self.share, metrics))
                self.metrics_bytes = log.size
                if (now := time.monotonic()) >= save_at and not self.is_finished:
                    self._save()
                    pause = _WORK_PER_CHECKPOINT * (time.monotonic() - now)
                    save_at = time.monotonic() + max(self.config.checkpoint_seconds, pause)
            self._save()
        if not self.is_finished:
            raise Stopped(self._run.path)
        if self.reached_goal:
            _log.info("The agent passed its validation twice in a row, so the run ends here.")

    def _advance(self, origin: float) -> Iterator[tuple[str, dict[str, float]]]:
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
        if config.validation and due(config.validation.every_steps):
            metrics, self.reached_goal = validate(self._current_agent(), config, self.steps)
            self.seconds = time.monotonic() - origin
            yield "validation", metrics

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

    def _save(self) -> None:
        agent = self._current_agent()
        if not all(weights.isfinite().all() for weights in self.averaged.parameters()):
            raise Diverged("the weights are no longer finite numbers; try a lower rate")
        agent.save(self._run.agent_file)
        CHECKPOINT.save(self._run.checkpoint_file, self.state())


@contextmanager
def _stop_requests() -> Iterator[threading.Event]:
    """Turn Ctrl-C and SIGTERM into a flag, so that the run stops between two whole updates."""
    stop = threading.Event()
    in_main_thread = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM) if in_main_thread else ()
    handlers = {number: signal.signal(number, lambda *_: stop.set()) for number in numbers}
    try:
        yield stop
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
