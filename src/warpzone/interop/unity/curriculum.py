"""Which lesson each environment parameter is in, by the rules of ML-Agents."""

import logging
from collections import deque
from collections.abc import Mapping
from statistics import fmean
from typing import Any

import numpy as np

from warpzone.errors import InputError
from warpzone.interop.unity.settings import Criteria, Lesson, Parameter, Sampler

_SMOOTHING = 0.25
_log = logging.getLogger(__name__)


class Curriculum:
    def __init__(self, parameters: Mapping[str, Parameter]) -> None:
        self._parameters = parameters
        self._lessons: dict[str, list[Lesson]] = {
            name: value for name, value in parameters.items() if isinstance(value, list)
        }
        self.numbers = dict.fromkeys(self._lessons, 0)
        """Of each curriculum's lesson, from 0."""
        self._smoothed = dict.fromkeys(self._lessons, 0.0)
        criteria = [one.until for own in self._lessons.values() for one in own if one.until]
        self._rewards: deque[float] = deque(
            maxlen=max([1, *(one.min_lesson_length for one in criteria)])
        )
        self.progress = 0.0
        """The share of the run that is done."""
        self.must_reset = False
        """A lesson has begun that needs the scene reset. Nothing counts until it is."""

    def values(self) -> dict[str, float | Sampler]:
        return {
            name: value[self.numbers[name]].value if isinstance(value, list) else value
            for name, value in self._parameters.items()
        }

    def advance(self, rewards: list[float]) -> list[str]:
        """Count these episodes, and name the parameters that have moved on to their next lesson."""
        if self.must_reset:
            return []
        self._rewards.extend(rewards)
        moved = []
        for name, lessons in self._lessons.items():
            number = self.numbers[name]
            until = lessons[number].until
            if until and number + 1 < len(lessons) and self._is_complete(name, until):
                self.numbers[name] += 1
                self.must_reset |= until.require_reset
                moved.append(name)
                _log.info("%s begins lesson %d, %r.", name, number + 1, lessons[number + 1].name)
        if moved:
            self._rewards.clear()
        return moved

    def _is_complete(self, name: str, until: Criteria) -> bool:
        if len(self._rewards) < until.min_lesson_length:
            return False
        if until.measure == "progress":
            return self.progress > until.threshold
        if not self._rewards:
            return False
        reward = fmean(self._rewards)
        if until.signal_smoothing:
            reward += _SMOOTHING * (self._smoothed[name] - reward)
            self._smoothed[name] = reward
        return reward > until.threshold

    def state(self) -> dict[str, Any]:
        return {
            "lessons": np.array(list(self.numbers.values()), np.int64),
            "smoothed": np.array(list(self._smoothed.values()), float),
            "rewards": np.array(self._rewards, float),
        }

    def restore(self, state: dict[str, Any]) -> None:
        numbers, smoothed, rewards = (np.asarray(state.get(key)) for key in self.state())
        counts = [len(lessons) for lessons in self._lessons.values()]
        if not (
            [one.dtype.kind for one in (numbers, smoothed, rewards)] == ["i", "f", "f"]
            and numbers.shape == smoothed.shape == (len(counts),)
            and ((numbers >= 0) & (numbers < counts)).all()
            and rewards.ndim == 1
            and np.isfinite([*smoothed, *rewards]).all()
        ):
            raise InputError("its lessons are not those of env.parameters")
        self.numbers = dict(zip(self._lessons, numbers.tolist(), strict=True))
        self._smoothed = dict(zip(self._lessons, smoothed.tolist(), strict=True))
        self._rewards = deque(rewards.tolist(), self._rewards.maxlen)
