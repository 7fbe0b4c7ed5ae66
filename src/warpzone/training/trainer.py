"""The training loop: advance the learner, log, validate and save, until the budget is spent."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

import torch

from warpzone.common.signals import stop_requests
from warpzone.common.storage import reading
from warpzone.errors import InputError, Stopped
from warpzone.learners.agent import Agent
from warpzone.learners.learner import Learner
from warpzone.learners.migration import upgraded_checkpoint
from warpzone.learners.networks import average_weights
from warpzone.learners.optimiser import Diverged
from warpzone.learners.settings import Progress
from warpzone.learners.state import Stateful, is_finite, restored
from warpzone.runs.checkpoints import Checkpoints
from warpzone.runs.folder import Run
from warpzone.runs.metrics import MetricsLog
from warpzone.training.config import Config
from warpzone.training.reports import OnReport, Report
from warpzone.training.validation import summarise, validate

Event = tuple[str, dict[str, float]]
_WORK_PER_CHECKPOINT = 25  # times as long as the last one took
_FEWEST_LINES = 20
_log = logging.getLogger(__name__)


class Trainer(Stateful):
    saved = (
        *("learner", "averaged", "seconds", "metrics_bytes", "sums", "counts"),
        *("reached_goal", "must_validate", "needs_wrappers"),
    )

    def __init__(self, run: Run, config: Config, learner: Learner, agent: Agent) -> None:
        self._run, self.config, self._agent = run, config, agent
        self._checkpoints = Checkpoints(run)
        self.learner, self.averaged = learner, agent.network
        self.spaces = agent.observation_space, agent.action_space
        self.seconds = 0.0
        self.metrics_bytes = 0
        self.sums: dict[str, float] = {}
        self.counts: dict[str, int] = {}
        self.reached_goal = self.must_validate = self.needs_wrappers = False

    def load_checkpoint(self) -> None:
        state = {"must_validate": False, "needs_wrappers": False} | self._checkpoints.load()
        with reading(self._run.checkpoint_file, "does not fit config.yaml"):
            self.restore(upgraded_checkpoint(state, self._agent.observation_space))
            self.counts = {name: max(1, restored(0, self.counts.get(name))) for name in self.sums}
            if not all(isinstance(total, int | float) for total in self.sums.values()):
                raise InputError("its metrics are not numbers")

    def close(self) -> None:
        self.learner.close()

    @property
    def steps(self) -> int:
        return self.learner.steps

    @property
    def share(self) -> float:
        if self.config.minutes:
            return min(1.0, self.seconds / 60 / self.config.minutes)
        return min(1.0, self.steps / self.config.steps) if self.config.steps else 1.0

    @property
    def is_finished(self) -> bool:
        is_spent = self.share >= 1 and not (self.learner.is_pretraining or self.must_validate)
        return self.reached_goal or is_spent

    def train(self, began: float, on_report: OnReport) -> None:
        """`began` is the `time.monotonic()` from which this process's work counts."""
        self._announce()
        origin = began - self.seconds
        save_at = time.monotonic() + self.config.checkpoint_seconds
        log = MetricsLog(self._run, self.metrics_bytes, self.steps)
        with closing(log), stop_requests() as stop:
            while not (self.is_finished or stop.is_set()):
                with self._saving_on_failure(log):
                    work = self._validate if self.must_validate else self._learn
                    event = work(origin, stop)
                if event:
                    log.write(event[0], self.steps, self.seconds, event[1])
                    with self._saving_on_failure(log):
                        on_report(Report(event[0], self.steps, self.seconds, self.share, event[1]))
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

    @contextmanager
    def _saving_on_failure(self, log: MetricsLog) -> Iterator[None]:
        """A game or a user's code that fails leaves the weights whole, and worth keeping."""
        try:
            yield
        except (ArithmeticError, MemoryError):
            raise
        except Exception:
            with suppress(Diverged, OSError):
                self._save(log)
                _log.info("Saved %s at step %s, to be resumed.", self._run.path, f"{self.steps:,}")
            raise

    def _learn(self, origin: float, stop: threading.Event) -> Event | None:
        config, learner = self.config, self.learner
        before, was_pretraining = (
            Progress(self.steps, self.share, config.steps),
            learner.is_pretraining,
        )
        metrics = learner.advance(before)
        self.seconds = time.monotonic() - origin
        if self.is_finished and not was_pretraining:
            metrics |= learner.finish(before)
        if config.learner.average_steps:
            self._average_weights(self.steps - before.steps)
        if was_pretraining:
            return "cloning", metrics

        def is_due(period: int) -> bool:
            return self.steps // period > before.steps // period or self.is_finished

        for name, value in metrics.items():
            self.sums[name] = self.sums.get(name, 0.0) + value
            self.counts[name] = self.counts.get(name, 0) + 1
        is_short = self.steps < self.share * _FEWEST_LINES * config.log_steps
        has_moved_on = int(self.share * _FEWEST_LINES) > int(before.share * _FEWEST_LINES)
        wants_line = has_moved_on if is_short else is_due(config.log_steps)
        self.must_validate = bool(config.validation and is_due(config.validation.every_steps))
        if not wants_line:
            return None
        means = {name: total / self.counts[name] for name, total in self.sums.items()}
        self.sums, self.counts = {}, {}
        means |= learner.take_statistics()
        return "training", summarise(learner.take_endings(), self._agent.game) | means

    def _validate(self, origin: float, stop: threading.Event) -> Event | None:
        """One that is stopped part way is made again on resuming."""

        def heed_stop() -> None:
            if stop.is_set():
                raise Stopped

        event = None
        if self.config.validation:
            try:
                agent = self._current_agent()
                metrics, self.reached_goal = validate(agent, self.config, self.steps, heed_stop)
            except Stopped:
                return None
            self.seconds, event = time.monotonic() - origin, ("validation", metrics)
        self.must_validate = False
        return event

    @torch.no_grad()
    def _average_weights(self, new_steps: int) -> None:
        # Early on the span is short, so that the untrained weights are soon forgotten.
        span = min(self.config.learner.average_steps, self.steps // 8)
        share = min(1.0, new_steps / span) if span and new_steps else 1.0
        average_weights(self.averaged, self.learner.network, share)

    def _current_agent(self) -> Agent:
        if not self.config.learner.average_steps:  # the latest weights, copied only when wanted
            self._average_weights(0)
        return self._agent

    def save_agent(self) -> None:
        self._agent.needs = self._agent.code.needed_to_play(self.needs_wrappers)
        self._current_agent().save(self._run.agent_file)

    def _save(self, log: MetricsLog) -> None:
        if not (is_finite(self._current_agent().network) and is_finite(self.learner.network)):
            raise Diverged("the weights are no longer finite numbers; try a lower learning rate")
        self.needs_wrappers |= bool(self._agent.code.changed)
        log.secure()
        self.metrics_bytes = log.size
        self._checkpoints.save(self.state())
        self.save_agent()
