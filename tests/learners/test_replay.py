import numpy as np
import pytest
from gymnasium.spaces import Box

from warpzone.learners.priorities import Priorities
from warpzone.learners.replay import Replay, replay_bytes
from warpzone.learners.runner import Step

SPACE = Box(0, 255, (4, 8), np.uint8)


def fill(replay, envs, steps, end_chance, seed):
    """Play random stacks into a replay, and return every step as a plain list would keep it."""
    rng = np.random.default_rng(seed)

    def frames():
        return rng.integers(256, size=(envs, 1, 8), dtype=np.uint8)

    obs = frames().repeat(4, axis=1)
    replay.begin(obs)
    history = []
    for _ in range(steps):
        after = np.concatenate([obs[:, 1:], frames()], axis=1)
        ended = rng.random(envs) < end_chance
        terminated = ended & (rng.random(envs) < 0.5)
        actions, rewards = rng.integers(9, size=envs), rng.integers(9, size=envs)
        history.append((obs, actions, rewards, terminated, ended, after))
        obs = np.where(ended[:, None, None], frames().repeat(4, axis=1), after)
        finals = {int(env): after[env] for env in np.flatnonzero(ended)}
        replay.add(actions, Step(rewards, terminated, ended, finals), obs)
    return history


@pytest.mark.parametrize(("steps", "end_chance"), [(10, 0.2), (150, 0.01), (150, 0.3)])
@pytest.mark.parametrize("n_step", [1, 3])
def test_every_stored_step_equals_a_plain_list(steps, end_chance, n_step):
    replay = Replay(SPACE, steps=120, envs=3, depth=4)
    history = fill(replay, 3, steps, end_chance, seed=steps)
    assert replay.next_row - replay.first_row >= min(steps, 20)
    for row in range(replay.first_row, replay.next_row):
        batch = replay.batch(replay.slots(row, row + 1), n_step, gamma=0.5)
        for env in range(3):
            total, discount = 0, 1
            for _, _, rewards, terminated, ended, after in history[row : row + n_step]:
                total += discount * rewards[env]
                discount *= 0 if terminated[env] else 0.5
                last = after[env]
                if ended[env]:
                    break
            assert (batch.obs[env] == history[row][0][env]).all()
            assert (batch.next_obs[env] == last).all()
            assert batch.actions[env] == history[row][1][env]
            assert (batch.returns[env], batch.discounts[env]) == (total, discount)


def test_each_frame_is_stored_once_and_memory_never_grows():
    replay = Replay(SPACE, steps=1000, envs=2, depth=4)
    frames = replay.frames
    fill(replay, 2, 2000, end_chance=0, seed=0)
    assert replay.next_frame == 4000 + 2 * 2
    assert replay.next_row - replay.first_row == 500
    assert replay.frames is frames


def test_a_million_pixel_steps_fit_in_seven_and_a_half_gigabytes():
    assert 7.056e9 < replay_bytes(Box(0, 255, (4, 84, 84), np.uint8), 1_000_000, 64, 4) <= 7.5e9


def test_returns_stop_where_a_resumed_environment_started_afresh():
    replay = Replay(SPACE, steps=100, envs=1, depth=4)
    before = fill(replay, 1, 2, end_chance=0, seed=1)
    fill(replay, 1, 5, end_chance=0, seed=2)
    batch = replay.batch(np.array([1]), n_step=5, gamma=0.5)
    assert batch.discounts[0] == 0.5
    assert (batch.next_obs == before[1][-1]).all()


def test_priorities_sample_by_error_and_weigh_against_it():
    priorities = Priorities(slots=5, alpha=0.5)
    priorities.admit(np.arange(5))
    priorities.update(np.array([0, 1, 4]), np.array([1.0, -9.0, 16.0]))
    priorities.drop(np.array([2, 3]))
    slots, weights = priorities.sample(8000, beta=1, rng=np.random.default_rng(0))
    assert np.bincount(slots) == pytest.approx([1000, 3000, 0, 0, 4000], abs=3)
    assert weights[slots == 0][0] / weights[slots == 4][0] == pytest.approx(4, rel=1e-3)
    priorities.admit(np.array([2]))
    assert priorities.tree[1] == pytest.approx(12, rel=1e-3)


def test_a_late_error_does_not_bring_back_a_dropped_step():
    priorities = Priorities(slots=2, alpha=1)
    priorities.admit(np.arange(2))
    priorities.drop(np.array([0]))
    priorities.update(np.arange(2), np.array([5.0, 1.0]))
    assert priorities.sample(20, beta=1, rng=np.random.default_rng(0))[0].all()
