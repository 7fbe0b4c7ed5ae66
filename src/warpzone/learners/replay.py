"""DQN's memory. Each frame is stored once, and a step holds only the numbers of its frames."""

import math
from typing import Any, NamedTuple

import numpy as np
from gymnasium import Space

from warpzone.common import spaces
from warpzone.jit.kernels import kernel
from warpzone.learners.runner import Step
from warpzone.learners.state import Stateful, check_range, entry, restored
from warpzone.runs.checkpoints import Ring

_SPARE_FRAMES = 1.03  # an episode needs two more frames than it has steps


class Batch(NamedTuple):
    obs: Any
    actions: np.ndarray
    returns: np.ndarray
    """The discounted sum of up to n rewards."""
    discounts: np.ndarray
    """What the value of `next_obs` is worth: 0 if the episode terminated."""
    next_obs: Any
    next_masks: np.ndarray | None


def _plan(space: Space, steps: int, envs: int, depth: int) -> tuple[int, np.dtype, int, int]:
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
    return math.ceil(steps / envs), record, frames, sum(_bytes_in_leaves(space)) // depth


def _bytes_in_leaves(space: Space) -> list[int]:
    return [math.prod(leaf.shape) * leaf.dtype.itemsize for leaf in spaces.leaves(space)]


def frames_in_a_stack(space: Any) -> int:
    """Pictures whose first axis is short are taken for stacks."""
    is_stack = spaces.is_picture(space) and len(space.shape) == 3 and space.shape[0] <= 8
    return space.shape[0] if is_stack else 1


def replay_bytes(space: Space, steps: int, envs: int, depth: int) -> int:
    rows, record, frames, frame_bytes = _plan(space, steps, envs, depth)
    return rows * envs * record.itemsize + frames * frame_bytes


class Replay(Stateful):
    """The latest `steps` steps of `envs` environments, whose observations stack `depth` frames.

    Rows and frames are numbered from the start of the run, and stored in rings. A frame is bytes:
    those of all the leaves, end to end, if an observation has several.
    """

    saved = ("first_row", "next_row", "next_frame", "current")

    def __init__(self, space: Space, steps: int, envs: int, depth: int) -> None:
        rows, record, frames, frame_bytes = _plan(space, steps, envs, depth)
        self._space, self._leaves = space, spaces.leaves(space)
        self._ends = np.cumsum(_bytes_in_leaves(space)).tolist()
        self.records = np.zeros((rows, envs), record)
        self.frames = np.zeros((frames, frame_bytes), np.uint8)
        self.forbidden: np.ndarray | None = None
        """Beside each record, the choices that its next observation rules out, once any has."""
        self.first_row = self.next_row = self.next_frame = 0
        self.current = np.full((envs, depth), -1)

    def begin(self, obs: Any) -> None:
        """Go on from `obs`. Where that is not the last observation seen, the episode is cut."""
        if self.next_row:
            differs = (self._rows(self.current) != self._packed(obs)).any(1)
            self.records["ended"][(self.next_row - 1) % len(self.records)] |= differs
            if not differs.any():
                return
        self._store(obs, self.current)

    def add(self, actions: np.ndarray, step: Step, next_obs: Any) -> None:
        row = self.records[self.next_row % len(self.records)]
        row["obs"] = self.current
        finals = self.current[list(step.final_obs)]
        if step.final_obs:
            self._store(spaces.stack(list(step.final_obs.values())), finals)
        self._store(next_obs, self.current)
        row["next_obs"] = self.current
        row["next_obs"][list(step.final_obs)] = finals
        row["action"], row["reward"] = actions, step.rewards
        row["terminated"], row["ended"] = step.terminated, step.ended
        if self.forbidden is None and step.next_masks is not None:
            self.forbidden = np.zeros((len(self.records), *step.next_masks.shape), bool)
        if self.forbidden is not None:
            forbidden = False if step.next_masks is None else ~step.next_masks
            self.forbidden[self.next_row % len(self.records)] = forbidden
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
            None if self.forbidden is None else ~self.forbidden.reshape(len(flat), -1)[last],
        )

    def _store(self, obs: Any, numbers: np.ndarray) -> None:
        stacks = self._packed(obs).reshape(*numbers.shape, -1)
        self.next_frame = _store_new_frames(self.frames, self.next_frame, stacks, numbers)

    def _packed(self, obs: Any) -> np.ndarray:
        """A row of bytes for each observation."""
        parts = [
            np.ascontiguousarray(batch, leaf.dtype).reshape(len(batch), -1).view(np.uint8)
            for leaf, batch in zip(self._leaves, spaces.leaf_values(self._space, obs), strict=True)
        ]
        return parts[0] if len(parts) == 1 else np.hstack(parts)

    def _rows(self, numbers: np.ndarray) -> np.ndarray:
        return self.frames[numbers % len(self.frames)].reshape(len(numbers), -1)

    def _gather(self, numbers: np.ndarray) -> Any:
        rows = self._rows(numbers)
        parts = (
            np.ascontiguousarray(rows[:, start:end]).view(leaf.dtype).reshape(-1, *leaf.shape)
            for leaf, start, end in zip(self._leaves, [0, *self._ends], self._ends, strict=False)
        )
        return spaces.from_leaves(self._space, parts)

    def state(self) -> dict[str, Any]:
        records = self.records[: self.next_row]
        return super().state() | {
            "frames": Ring(self.frames, self.next_frame),
            "records": {name: records[name] for name in records.dtype.names or ()},
            "forbidden": self.forbidden,
        }

    def restore(self, state: dict[str, Any]) -> None:
        super().restore(state)
        frames = entry(state, "frames")
        if np.shape(frames) == self.frames.shape:  # a copy could need more memory than there is
            self.frames = restored(self.frames, frames)
        else:
            self.frames[: self.next_frame] = restored(self.frames[: self.next_frame], frames)
        records = self.records[: self.next_row]
        for name in records.dtype.names or ():
            records[name] = restored(records[name], entry(entry(state, "records"), name))
        if (forbidden := state.get("forbidden")) is not None:
            like = np.zeros((*self.records.shape, *np.shape(forbidden)[-1:]), bool)
            self.forbidden = restored(like, forbidden)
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
