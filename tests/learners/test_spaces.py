"""Every kind of observation and action, and action masks, in each learner."""

import math

import gymnasium as gym
import numpy as np
import pytest
import torch
from gymnasium.spaces import Box, Dict, Discrete, MultiBinary, MultiDiscrete, Tuple
from torch import tensor

from tests.toys import CUES, Echo, EchoPicture, best, dqn, learner_for, ppo, train, trained
from warpzone.common.spaces import stack
from warpzone.errors import InputError
from warpzone.learners.actions import Actions
from warpzone.learners.agent import Agent
from warpzone.learners.settings import Progress
from warpzone.runs.checkpoints import Checkpoints
from warpzone.runs.folder import Run

SMALL_GAIL = {
    "gradient_penalty": 0.1,
    "updates": 3,
    "rate": 0.01,
    "batch_size": 64,
    "network": {"hidden": [32], "convolutions": []},
}


def showing(space, show):
    return type("Showing", (Echo,), {"observation_space": space, "show": staticmethod(show)})


Nested = showing(
    Dict(camera=EchoPicture.observation_space, rest=Tuple([Discrete(2), Box(0, 1, ())])),
    lambda cue: {"camera": EchoPicture().show(cue == 2), "rest": (cue % 2, np.float32(0.5))},
)
"""Neither the picture nor the rest is enough to tell the cue."""
SHOWINGS = {
    "nested": Nested,
    "discrete": showing(Discrete(3, start=5), lambda cue: cue + 5),
    "multi-discrete": showing(MultiDiscrete([2, 3]), lambda cue: np.array([cue // 2, cue % 2])),
    "bits": showing(MultiBinary(2), lambda cue: np.array([cue // 2, cue % 2], np.int8)),
    "scalar": showing(Box(-1, 1, ()), lambda cue: np.float32(cue - 1)),
}


@pytest.mark.parametrize("learner", [dqn, ppo])
@pytest.mark.parametrize("name", SHOWINGS)
def test_each_kind_of_observation_is_learned_from(name, learner):
    env = SHOWINGS[name]
    agent, _ = trained(env, learner(), steps=2000 if learner is ppo else 700)
    assert best(agent, stack([env.show(cue) for cue in range(3)])).tolist() == [-1, 0, 1]
    assert best(agent, env.show(2)) == 1


class Mixed(Echo):
    """Each part of the action must be right."""

    observation_space = Tuple([Discrete(2), Box(0, 1, ())])

    @staticmethod
    def show(cue):
        return cue % 2, np.float32(cue // 2)

    def __init__(self):
        self.action_space = Dict(buttons=MultiBinary(2), force=Box(15, 25, (1,)), gear=Discrete(3))

    @staticmethod
    def answer(cue):
        buttons = np.array([cue % 2, cue // 2], np.int8)
        return {"buttons": buttons, "force": np.float32([17 + 3 * cue]), "gear": 2 - cue}

    def step(self, action):
        assert action in self.action_space
        answer = self.answer(self.cue)
        miss = sum(
            np.abs(action[key] - answer[key]).sum() / (1 + 2 * (key == "force")) for key in answer
        )
        return self.show(self.cue), -miss, True, False, {}


def demonstrated(env, answer):
    cues = np.arange(150) % 3
    return (
        stack([env.show(c) for c in cues]),
        stack([answer(c) for c in cues]),
        np.arange(150) // 10,
    )


@pytest.mark.parametrize(
    ("changes", "steps"),
    [
        ({"initial_std": 0.5}, 2500),
        ({"bc": {"epochs": 60, "rate": 0.01}}, 0),
        ({"reward_strength": 0, "gail": SMALL_GAIL, "initial_std": 0.5}, 3500),
    ],
)
def test_continuous_and_discrete_actions_together(changes, steps, tmp_path):
    settings = ppo(**changes, rollout_steps=8, optimiser={"rate": {"start": 0.01, "end": 0}})
    trained(Mixed, settings, steps, demonstrated(Mixed, Mixed.answer))[0].save(tmp_path / "a")
    for cue in range(3):
        action, answer = best(Agent.load(tmp_path / "a"), Mixed.show(cue)), Mixed.answer(cue)
        assert action.pop("force") == pytest.approx(answer.pop("force"), abs=1.2)
        np.testing.assert_equal(action, answer)


@pytest.mark.parametrize(
    ("space", "outputs", "actions"),
    [
        (Box(15, 25, (3,)), [0, 0.5, -7], [20, 22.5, 15]),
        (Box(0, 1, (4,), np.int64), [-0.1, 0.1, -9, 9], [0, 1, 0, 1]),
        (Box(-3, 2, (2,), np.int8), [-0.7, -0.6], [-3, -2]),
        (Box(-np.inf, np.inf, (1,)), [70], [70]),
        (Box(np.finfo("f").min, np.finfo("f").max, (1,)), [70], [70]),
        (Box(100, np.inf, (2,)), [-1, 2], [100, 102]),
    ],
)
def test_actions_are_scaled_to_their_bounds_and_rounded(space, outputs, actions):
    own = Actions(space).requires_grad_(False)
    (found,) = own.to_env(own.sample(tensor([outputs]).float(), np.random.default_rng(0), 0))
    assert found.tolist() == actions and found in space


def test_a_gaussians_density_and_entropy():
    summed, averaged = (Actions(Box(0, 10, (2,)), 0.5, mean) for mean in (False, True))
    given = tensor([[0.0, 0.5]]), tensor([[5.0, 10.0]])  # 0 and 1 standard deviations away
    log_probs, entropy = summed.evaluate(*given)
    assert log_probs.exp().flatten().tolist() == pytest.approx([0.79788, 0.48394], abs=1e-4)
    assert entropy.item() == pytest.approx(math.log(2 * math.pi * math.e * 0.25))
    assert averaged.evaluate(*given)[1].item() == pytest.approx(entropy.item() / 2)


class Locked(gym.Env):
    """An action pays its number. The first step forbids action 2, and the second, which a time
    limit ends, allows only action 0."""

    observation_space, action_space = Box(0, 1, (3,)), Discrete(3)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.mask = np.array([True, True, False])
        return CUES[0], {"action_mask": self.mask}

    def step(self, action):
        assert self.mask[action]
        is_last, self.mask = not self.mask[1], np.array([True, False, False])
        return CUES[1], float(action), False, is_last, {"action_mask": self.mask}


@pytest.mark.parametrize("settings", [ppo(gamma=0.5), dqn(gamma=0.5), dqn(gamma=0.5, double=False)])
def test_a_forbidden_action_is_neither_played_nor_counted_on(settings):
    learner, agent = learner_for(Locked, settings)
    with torch.no_grad():
        agent.network.net.mlp.heads.action.bias[2] = 50  # and nothing will ever lower it
    train(learner, 2500)
    masks = np.array([[1, 1, 0], [1, 0, 0]], np.int8)
    assert best(agent, CUES[:2], action_masks=masks).tolist() == [1, 0]
    assert best(agent, CUES[:2]).tolist() == [2, 2]
    with torch.no_grad():
        (outputs,) = agent.outputs([tensor(CUES[:1])]).logits
    value = agent.value(CUES[0])[0] if hasattr(settings, "clip") else outputs[0, 1]
    assert value == pytest.approx(1, abs=0.15)


def test_masks_apply_to_each_branch_and_to_what_is_cloned():
    obs, actions = np.tile(CUES[0], (40, 1)), np.tile([[0, 1], [1, 0]], (20, 1))
    masks = np.tile([[1, 0, 0, 0, 1], [0, 1, 0, 1, 0]], (20, 1)).astype(bool)
    pairs = obs, actions, np.arange(40), masks
    agent, history = trained(lambda: Echo("multi"), ppo(bc={"epochs": 1}), 0, pairs)
    assert history[0]["bc_loss"] == 0
    assert (agent.predict(obs, action_masks=masks.astype(float))[0] == actions).all()
    drawn = agent.predict(obs, action_masks=[0, 1, 1, 0, 0])[0]
    assert [set(branch) for branch in drawn.T] == [{1, 2}, {0, 1}]
    with pytest.raises(InputError, match=r"shape \(5,\) or \(40, 5\), not \(3,\)"):
        agent.predict(obs, action_masks=[1, 1, 1])


def test_a_small_picture_takes_those_of_the_usual_convolutions_that_fit():
    _, agent = learner_for(EchoPicture, ppo(network={}))
    assert agent.network.net.mlp.hidden[0].in_features == 3 * 3 * 16
    with pytest.raises(InputError, match="too small for the convolutions"):
        learner_for(EchoPicture, ppo(network={"convolutions": [[16, 8, 4], [16, 4, 1]]}))


@pytest.mark.parametrize(("convolutions", "inputs"), [([], 768), ([[8, 4, 4]], 128)])
def test_only_a_picture_gets_the_pictures_layer_and_activation(convolutions, inputs):
    own = {"picture_features": 5, "picture_activation": "leaky_relu", "activation": "tanh"}
    net = learner_for(Nested, ppo(network=own | {"convolutions": convolutions}))[1].network.net
    layer, activation = net.encoder[0].dense
    assert (layer.weight.shape, type(activation)) == ((5, inputs), torch.nn.LeakyReLU)
    assert (net.mlp.hidden[0].in_features, type(net.mlp.hidden[1])) == (5 + 2 + 1, torch.nn.Tanh)


def test_sampling_leaves_the_greedy_agent_as_it_was():
    _, greedy = learner_for(Echo, ppo(playing_temperature=0))
    agents, obs = (greedy, greedy.sampling()), CUES[[0] * 50]
    assert [agent.is_deterministic for agent in agents] == [True, False]
    assert [len(set(agent.predict(obs)[0])) for agent in agents] == [1, 3]


def test_observations_of_another_form_are_refused():
    _, agent = learner_for(Nested, ppo())
    with pytest.raises(InputError, match="takes observations like Dict"):
        agent.predict(CUES)
    with pytest.raises(InputError, match="batches of different lengths"):
        agent.predict(Nested.show(0) | {"rest": (np.zeros(2, int), np.zeros(2))})


@pytest.mark.parametrize("learner", [dqn, ppo])
@pytest.mark.parametrize("env", [Nested, Locked])
def test_what_waits_to_be_learned_is_saved(env, learner, tmp_path):
    first, second = (learner_for(env, learner(overlap=True), seed=seed)[0] for seed in (0, 1))
    for _ in range(1 if learner is ppo else 6):
        first.advance(Progress(first.steps, 0))
    checkpoints = Checkpoints(Run(tmp_path))
    checkpoints.save(first.state())
    second.restore(checkpoints.load())
    assert second.finish(Progress(0, 0)) == first.finish(Progress(0, 0)) != {}


def test_episodes_that_lack_a_key_keep_their_place_in_its_column():
    class Telling(Echo):
        def step(self, action):
            *rest, _ = super().step(action)
            return *rest, {"cue": self.cue} if action == 1 and self.cue else {}

    runner = learner_for(Telling, ppo())[0].runner
    wanted = []
    for action in (0, 1, 0):
        wanted += [cue if action and cue else math.nan for cue in runner.obs.argmax(1)]
        runner.step(np.full(16, action))
    endings = runner.take_endings()
    np.testing.assert_equal(endings["cue"], wanted)
    assert len(endings["reward"]) == 48
