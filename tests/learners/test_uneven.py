"""PPO on agents that do not step together."""

import random

import numpy as np
import pytest
import torch
from gymnasium.spaces import Box, Discrete
from gymnasium.vector import AutoresetMode, VectorEnv

from tests.toys import CUES, best, dqn, ppo, train
from warpzone.errors import InputError
from warpzone.learners import losses
from warpzone.learners.agent import Agent
from warpzone.learners.cloning import Examples
from warpzone.learners.registry import kind_of
from warpzone.learners.runner import EnvRunner
from warpzone.learners.settings import Progress


class Scripted(VectorEnv):
    """Each message has, for each slot, None or a dict of `sees`, `reward`, `dies`, `times_out`."""

    metadata = {"autoreset_mode": AutoresetMode.SAME_STEP}  # noqa: RUF012
    single_observation_space, single_action_space = Box(0, 1e6, (1,)), Discrete(2)

    def __init__(self, messages):
        self.messages, self.num_envs = iter(messages), 1

    def reset(self, *, seed=None, options=None):
        obs, *_, info = self.step(None)
        return obs, info

    def step(self, actions):
        slots = [own or {} for own in next(self.messages)]
        self.num_envs = len(slots)
        sees, rewards, dies, last = (
            np.array([own.get(key, 0) for own in slots], np.float32)
            for key in ("sees", "reward", "dies", "times_out")
        )
        info = {"needs_action": sees > 0, "final_obs": last[:, None]}
        return sees[:, None], rewards, dies > 0, last > 0, info


def learner_of(env, settings, size, *pairs):
    rng, runner = np.random.default_rng(0), EnvRunner(env, 0, size)
    agent = Agent("toy", {}, runner.spaces, settings, rng)
    examples = [Examples.for_network(agent.network, *pairs)] if pairs else []
    return kind_of(settings).learner(runner, agent.network, settings, rng, *examples), agent


def rollouts(messages, rollout_steps, size):
    """With a critic that takes an observation for its value."""
    learner, _ = learner_of(Scripted(messages), ppo(rollout_steps=rollout_steps), size)
    learner.network.values = lambda obs: obs
    while True:
        yield learner._collect(learner.network, learner.rng), learner


def advantages(rollout):
    """With gamma and lambda of a half."""
    flags = rollout.terminated, rollout.ended, torch.tensor([0.5]), 0.5
    given = rollout.rewards[..., None], rollout.values, rollout.next_values
    return losses.advantages(*given, *flags)[..., 0].T.tolist()


def test_each_decision_gets_its_own_reward_and_the_value_of_what_followed_it():
    collected = rollouts(
        [
            [{"sees": 4}, {"sees": 100}],
            [{"sees": 8, "reward": 1}, {"reward": 10}],
            [{"sees": 16, "reward": 2, "times_out": 12}, None],
            [{"reward": 3, "dies": 1}, None, {"sees": 40}],
            [None, None, {"sees": 48, "reward": 5}],
            # The first rollout ends here, with 100 still waiting and 48 not yet answered.
            [None, {"sees": 200, "reward": 20}, None],
            [{"sees": 2}, {"sees": 400}, {"reward": 6, "times_out": 60}],
            [{"sees": 1}, {"sees": 1}, None],
        ],
        rollout_steps=4,
        size=1,
    )
    first, learner = next(collected)
    assert first.obs[:, 0].tolist() == [4, 8, 16, 40]
    # Errors: 1 + 8/2 - 4 = 1; 2 + 12/2 - 8 = 0; 3 - 16 = -13; 5 + 48/2 - 40 = -11.
    assert advantages(first) == [[1, 0, -13, -11]]
    assert learner.steps == 5
    assert {k: v.tolist() for k, v in learner.take_endings().items()} == {
        "reward": [3, 3],
        "length": [2, 1],
    }

    second, _ = next(collected)
    assert second.obs[:, 0].tolist() == [2, 100, 200, 48]
    # 100 earned 10 + 20, so its error is 30 + 200/2 - 100, and 200's is 0. 48: 6 + 60/2 - 48.
    assert advantages(second) == [[-1.5, 30, 0, -12]]


def test_columns_are_cut_at_the_horizon_and_bootstrapped():
    messages = [[{"sees": 2**step, "reward": step}] for step in range(5)]
    rollout, _ = next(rollouts(messages, rollout_steps=2, size=2))
    # Each value is half of the next, so each error is the reward: 1, 2, 3 and 4.
    assert advantages(rollout) == [[1 + 2 / 4, 2], [3 + 4 / 4, 4]]


@pytest.mark.parametrize(("rollout_steps", "size"), [(1, 1), (2, 1), (5, 3)])
def test_no_decision_is_lost_or_repeated(rollout_steps, size):
    rng, owed, latest, messages = random.Random(0), {}, {}, []
    for time in range(150):
        messages.append(slots := [{} for _ in range(1 + min(6, time // 5))])
        for slot, own in enumerate(slots):
            name, event = 100 * time + 2 * slot + 1, rng.choice("....ddddxt")
            if slot in latest:
                own["reward"] = rng.randrange(5)
                owed[latest[slot]][0] += own["reward"]
                if event in "xt":
                    own |= {"dies": 1} if event == "x" else {"times_out": name + 1}
                    owed[latest.pop(slot)][1] = own.get("times_out", 0)
            if event == "d" or (event in "xt" and rng.random() < 0.5):
                if slot in latest:
                    owed[latest[slot]][1] = name
                own["sees"], latest[slot], owed[name] = name, name, [0, None]

    got = []
    for _, (rollout, _) in zip(
        range(300 // size // rollout_steps), rollouts(messages, rollout_steps, size), strict=False
    ):
        names, follows = rollout.values[..., 0], rollout.next_values[..., 0] * ~rollout.terminated
        assert torch.equal(names.flatten(), rollout.obs[:, 0])
        assert torch.equal(rollout.ended[:-1], follows[:-1] != names[1:])
        got += torch.stack([names, rollout.rewards, follows], -1).view(-1, 3).tolist()
    assert [[name, *owed[name]] for name, *_ in got] == got
    names = {name for name, *_ in got}
    assert len(names) == len(got) == 300
    assert names >= set(sorted(owed)[:280])


class LateEcho(VectorEnv):
    """Pays for repeating a cue, some steps later. The right answer is never the masked one."""

    metadata = Scripted.metadata
    single_observation_space, single_action_space, num_envs = Box(0, 1, (3,)), Discrete(4), 12

    def __init__(self, pays=True):
        self.pays, self.reviews, self.resets = pays, [], 0

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.waits, self.cues, self.owed = np.zeros((3, self.num_envs), int)
        self.resets += 1
        return self.shown()

    def shown(self):
        asking = self.waits == 0
        self.cues[asking] = self.np_random.integers(3, size=asking.sum())
        masks = np.tile([True, True, True, False], (self.num_envs, 1))
        obs = np.where(asking[:, None], CUES[self.cues], np.nan)
        return obs, {"needs_action": asking, "action_mask": masks, "final_obs": obs}

    def step(self, actions):
        asked = self.waits == 0
        assert (actions[asked] != 3).all()
        self.owed[asked] = (actions == self.cues)[asked] * self.pays
        self.waits[asked] = self.np_random.integers(1, 5, size=asked.sum())
        self.waits -= 1
        over = self.waits == 0
        obs, info = self.shown()
        return obs, self.owed * over * 1.0, over, np.zeros_like(over), info

    def review(self, progress):
        self.reviews.append(progress)
        return len(self.reviews) == 2

    def take_statistics(self):
        return {}

    def state(self):
        return {"reviews": len(self.reviews)}

    def restore(self, state):
        self.reviews = [0] * state["reviews"]


@pytest.mark.parametrize("teacher", ["reward", "overlapped", "gail", "bc"])
def test_it_learns(teacher):
    changes, pairs = {"overlap": teacher == "overlapped"}, ()
    if teacher in ("gail", "bc"):
        own = {"gail": {"strength": 1, "rate": 0.01, "updates": 4, "batch_size": 64}}
        own["bc"] = {"epochs": 0, "strength": 1, "rate": 0.01, "batch_size": 32}
        changes[teacher] = own[teacher]
        pairs = np.tile(CUES, (20, 1)), np.tile([0, 1, 2], 20), np.arange(60)
    learner, agent = learner_of(env := LateEcho(pays=not pairs), ppo(**changes), 8, *pairs)
    train(learner, 1500)
    assert best(agent, CUES, action_masks=np.tile([1, 1, 1, 0], (3, 1))).tolist() == [0, 1, 2]
    assert env.reviews == sorted(env.reviews)
    assert env.resets == 2


def test_a_checkpoint_holds_the_environments_state_and_calibration_sees_only_decisions():
    (learner, _), (resumed, _) = (learner_of(LateEcho(), ppo(), 8) for _ in range(2))
    seen = learner.runner.sample_observations(lambda: np.zeros(12, int), learner.rng)
    assert len(seen) > 100
    assert not np.isnan(seen).any()
    learner.advance(Progress(0, 0))
    resumed.restore(learner.state())
    assert (resumed.steps, len(resumed.runner.env.reviews)) == (learner.steps, 1)


def test_dqn_refuses_by_name():
    with pytest.raises(InputError, match=r"^DQN needs agents that step together"):
        learner_of(LateEcho(), dqn(), 8)
