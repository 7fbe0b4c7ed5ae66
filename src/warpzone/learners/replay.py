"""DQN's memory. Each frame is stored once, and a step holds only the numbers of its frames."""

import math
from typing import Any, NamedTuple

import numpy as np
from gymnasium.spaces import Box

from warpzone.jit.kernels import kernel
from warpzone.learners.runner import Step
from warpzone.learners.state import Stateful, check_range, restored
from warpzone.runs.checkpoints import Ring

_SPARE_FRAMES = 1.03  # an episode needs two more frames than it has steps


class Batch(NamedTuple):
    obs: np.ndarray
    actions: np.ndarray
    returns: np.ndarray
    """The discounted sum of up to n rewards."""
    discounts: np.ndarray
    """What the value of `next_obs` is worth: 0 if the episode terminated."""
    next_obs: np.ndarray


def _plan(space: Box, steps: int, envs: int, depth: int) -> tuple[int, np.dtype, int, int]:
    """Rows of steps, the record of one step, frames, and bytes in a frame."""
    record = np.dtype(
        [
            *[(name, np.int64, (depth,)) for name in ("obs", "next_obs")],
            ("action", np.int32),
            ("reward", np.float32),
            *[(name, np.bool_) for name in ("terminated", "ended")],
        ],
        align=True,
    )
    frames = math.ceil(steps * _SPARE_FRAMES) + 4 * depth * envs
    return math.ceil(steps / envs), record, frames, space.low.nbytes // depth


def replay_bytes(space: Box, steps: int, envs: int, depth: int) -> int:
    rows, record, frames, frame_bytes = _plan(space, steps, envs, depth)
    return rows * envs * record.itemsize + frames * frame_bytes


class Replay(Stateful):
    """The latest `steps` steps of `envs` environments, whose observations stack `depth` frames.

    Rows and frames are numbered from the start of the run, and stored in rings.
    """

    saved = ("first_row", "next_row", "next_frame", "current")

    def __init__(self, space: Box, steps: int, envs: int, depth: int) -> None:
        rows, record, frames, frame_bytes = _plan(space, steps, envs, depth)
        self._space = space
        self.records = np.zeros((rows, envs), record)
        self.frames = np.zeros((frames, frame_bytes), np.uint8)
        self.first_row = self.next_row = self.next_frame = 0
        self.current = np.full((envs, depth), -1)

    def begin(self, obs: np.ndarray) -> None:
        """Go on from `obs`. Where that is not the last observation seen, the episode is cut."""
        if self.next_row:
            differs = (self._gather(self.current) != obs).reshape(len(obs), -1).any(1)
            self.records["ended"][(self.next_row - 1) % len(self.records)] |= differs
            if not differs.any():
                return
        self._store(obs, self.current)

    def add(self, actions: np.ndarray, step: Step, next_obs: np.ndarray) -> None:
        row = self.records[self.next_row % len(self.records)]
        row["obs"] = self.current
        finals = self.current[list(step.final_obs)]
        if step.final_obs:
            self._store(np.stack(list(step.final_obs.values())), finals)
        self._store(next_obs, self.current)
        row["next_obs"] = self.current
        row["next_obs"][list(step.final_obs)] = finals
        row["action"], row["reward"] = actions, step.rewards
        row["terminated"], row["ended"] = step.terminated, step.ended
        self.next_row += 1
        self.first_row = max(self.first_row, self.next_row - len(self.records))
        oldest_frame = self.next_frame - len(self.frames)
        while self.records["obs"][self.first_row % len(self.records)].min() < oldest_frame:
            self.first_row += 1

    def slots(self, first_row: int, end_row: int) -> np.ndarray:
        """Where the steps of these rows are stored, as indices for `batch`."""
        envs = self.records.shape[1]
        return np.arange(first_row * envs, end_row * envs) % self.records.size

    def uniform_slots(self, count: int, rng: np.random.Generator) -> np.ndarray:
        envs = self.records.shape[1]
        return rng.integers(self.first_row * envs, self.next_row * envs, count) % self.records.size

    def batch(self, slots: np.ndarray, n_step: int, gamma: float) -> Batch:
        newest = (self.next_row - 1) % len(self.records)
        returns, discounts, last = _look_ahead(self.records, slots, newest, n_step, gamma)
        flat = self.records.reshape(-1)
        return Batch(
            self._gather(flat["obs"][slots]),
            flat["action"][slots].astype(np.int64),
            returns,
            discounts,
            self._gather(flat["next_obs"][last]),
        )

    def _store(self, obs: np.ndarray, numbers: np.ndarray) -> None:
        stacks = np.ascontiguousarray(obs, self._space.dtype).reshape(*numbers.shape, -1)
        self.next_frame = _store_new_frames(
            self.frames, self.next_frame, stacks.view(np.uint8), numbers
        )

    def _gather(self, numbers: np.ndarray) -> np.ndarray:
        stacks = self.frames[numbers % len(self.frames)]
        return stacks.view(self._space.dtype).reshape(-1, *self._space.shape)

    def state(self) -> dict[str, Any]:
        records = self.records[: self.next_row]
        fields = {name: records[name] for name in records.dtype.names or ()}
        return super().state() | {"frames": Ring(self.frames, self.next_frame), "records": fields}

    def restore(self, state: dict[str, Any]) -> None:
        super().restore(state)
        if len(state["frames"]) == len(self.frames):  # a copy could need more memory than there is
            self.frames = restored(self.frames, state["frames"])
        else:
            self.frames[: self.next_frame] = state["frames"]
        for name, values in state["records"].items():
            self.records[name][: self.next_row] = values
        check_range("frames", self.current, self.next_frame - len(self.frames), self.next_frame)
        oldest_row = self.next_row - len(self.records)
        check_range("rows", np.array(self.first_row), oldest_row, max(1, self.next_row))


@kernel
def _store_new_frames(
    frames: np.ndarray, next_frame: int, stacks: np.ndarray, numbers: np.ndarray
) -> int:
    """Replace each row of `numbers` by those of its new stack, storing only the frames it lacks."""
    depth = numbers.shape[1]
    for env in range(len(stacks)):
        for place in range(depth):
            frame = stacks[env, place]
            moved_up = numbers[env, place + 1] if place + 1 < depth else -1
            if moved_up >= 0 and _same(frames[moved_up % len(frames)], frame):
                numbers[env, place] = moved_up
            elif 0 < place < depth - 1 and _same(stacks[env, place - 1], frame):
                numbers[env, place] = numbers[env, place - 1]
            else:
                target = frames[next_frame % len(frames)]
                for index in range(len(frame)):
                    target[index] = frame[index]
                numbers[env, place] = next_frame
                next_frame += 1
    return next_frame


@kernel
def _same(first: np.ndarray, second: np.ndarray) -> bool:
    difference = np.uint8(0)
    for index in range(len(first)):  # with no early exit, this becomes vector code
        difference = np.uint8(difference | first[index] ^ second[index])
    return bool(difference == 0)


@kernel
def _look_ahead(
    records: np.ndarray, slots: np.ndarray, newest_row: int, n_step: int, gamma: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Returns, discounts and last slots over `n_step` steps, or up to an episode's end."""
    rows, envs = records.shape
    returns, discounts = np.zeros(len(slots), np.float32), np.ones(len(slots), np.float32)
    last = np.empty_like(slots)
    for sample, slot in enumerate(slots):
        for ahead in range(n_step):
            row = (slot // envs + ahead) % rows
            record = records[row, slot % envs]
            returns[sample] += discounts[sample] * record.reward
            discounts[sample] *= 0.0 if record.terminated else gamma
            last[sample] = row * envs + slot % envs
            if record.ended or row == newest_row:
                break
    return returns, discounts, last
