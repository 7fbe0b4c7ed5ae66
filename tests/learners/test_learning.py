import numpy as np
import pytest

from tests.toys import (
    CUES,
    Clock,
    Corridor,
    Echo,
    EchoPicture,
    best,
    dqn,
    learner_for,
    ppo,
    trained,
)
from warpzone.errors import InputError
from warpzone.learners.cloning import split
from warpzone.learners.gail import Discriminator
from warpzone.learners.settings import Progress


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"overlap": True, "priorities": {}, "steps_per_update": 24, "optimiser": {"rate": 0.02}},
        {"double": False, "optimiser": {"kind": "rmsprop", "rate": 0.002}},
        {"duelling": True, "priorities": {}, "optimiser": {"kind": "muon", "rate": 0.005}},
    ],
)
def test_dqn_finds_the_corridors_values(changes):
    agent, _ = trained(Corridor, dqn(gamma=0.8, **changes), steps=4000)
    places = Corridor.PLACES[:-1]
    assert best(agent, places).all()
    assert agent.value(places) == pytest.approx(0.8 ** np.arange(5, -1, -1), abs=0.08)


@pytest.mark.parametrize("settings", [dqn(gamma=0.5), dqn(gamma=0.5, n_step=2), ppo(gamma=0.5)])
def test_a_time_limit_is_not_a_death(settings):
    agent, _ = trained(Clock, settings, steps=4000)
    assert agent.value(CUES[:2]) == pytest.approx([2, 2], abs=0.1)
    agent, _ = trained(lambda: Clock("terminated"), settings, steps=4000)
    assert agent.value(CUES[1]) < 1.6


def test_dqn_clips_rewards_when_asked():
    class Rich(Echo):
        def step(self, action):
            return CUES[0], 7.0, True, False, {}

    agent, _ = trained(Rich, dqn(clip_rewards=True), steps=1000)
    assert agent.value(CUES) == pytest.approx([1, 1, 1], abs=0.05)


@pytest.mark.parametrize("actions", ["discrete", "multi", "box"])
@pytest.mark.parametrize("like_unity", [False, True])
def test_ppo_learns_each_kind_of_action(actions, like_unity):
    settings = ppo(
        clip_each_branch=like_unity, clip_values=like_unity, shared_critic=not like_unity
    )
    agent, _ = trained(lambda: Echo(actions), settings, steps=8000)
    assert best(agent, CUES) == pytest.approx(Echo(actions).answers, abs=0.15)
    assert best(agent, CUES[0]) in agent.action_space


@pytest.mark.parametrize("learner", [dqn, ppo])
@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"network": {"hidden": [32], "convolutions": [[16, 4, 4]]}, "overlap": True},
        {"bfloat16": True},
    ],
)
def test_learning_from_pictures(learner, changes):
    agent, _ = trained(EchoPicture, learner(**changes), steps=2500)
    pictures = np.stack([EchoPicture().show(cue) for cue in range(3)])
    assert best(agent, pictures).tolist() == [-1, 0, 1]


def test_dqn_refuses_other_actions_by_name():
    with pytest.raises(InputError, match="DQN needs Discrete actions, not MultiDiscrete"):
        trained(lambda: Echo("multi"), dqn(), steps=1)


def echoes(actions, order=(0, 1, 2)):
    cues = np.arange(300) % 3
    return CUES[cues], Echo(actions).answers[list(order)][cues], np.arange(300) // 10


@pytest.mark.parametrize("actions", ["discrete", "multi", "box"])
def test_cloning_alone(actions):
    settings = ppo(bc={"epochs": 60, "rate": 0.02, "batch_size": 128})
    agent, history = trained(lambda: Echo(actions), settings, steps=0, pairs=echoes(actions))
    assert best(agent, CUES) == pytest.approx(Echo(actions).answers, abs=0.02)
    assert history[-1]["bc_held_out_loss"] < history[0]["bc_held_out_loss"] / 10


def test_whole_episodes_are_held_out():
    episodes = np.repeat(np.arange(10), 5)
    learned, held = split(episodes, 0.2)
    assert (len(learned), len(held)) == (40, 10)
    assert not set(episodes[learned]) & set(episodes[held])
    assert split(np.zeros(10), 0.2)[1].tolist() == [8, 9]
    assert len(split(episodes, 0)[1]) == 0


def test_a_cloned_policy_is_untouched_while_the_critic_learns():
    settings = ppo(shared_critic=True, bc={"epochs": 5, "rate": 0.02})
    cloned, _ = trained(Echo, settings, steps=0, pairs=echoes("discrete"))
    learner, later = learner_for(Echo, settings, echoes("discrete"))
    while learner.steps < 3000:
        learner.advance(Progress(learner.steps, share=0))
    obs = cloned.network.tensors(CUES)
    assert later.network.policy(obs).equal(cloned.network.policy(obs))
    cues = np.arange(3000) % 3
    earned = (1 - np.abs(later.predict(CUES[cues])[0] - Echo().answers[cues])).mean()
    assert later.value(CUES).mean() == pytest.approx(earned, abs=0.1)
    assert cloned.value(CUES).mean() != pytest.approx(earned, abs=0.1)


@pytest.mark.parametrize("actions", ["discrete", "box"])
def test_gail_alone_follows_the_demonstrations_and_not_the_game(actions):
    gail = {"rate": 0.01, "batch_size": 128, "network": {"hidden": [32]}, "gradient_penalty": 0.1}
    settings = ppo(reward_strength=0, gail=gail, optimiser={"rate": {"start": 0.01, "end": 0}})
    contrary = echoes(actions, order=(2, 0, 1))
    agent, history = trained(lambda: Echo(actions), settings, steps=10_000, pairs=contrary)
    assert best(agent, CUES) == pytest.approx(contrary[1][:3], abs=0.2)
    assert history[3]["gail_expert_estimate"] > 0.5 > history[3]["gail_policy_estimate"]


def test_without_actions_gail_cannot_tell_players_of_the_same_cues_apart():
    gail = {"rate": 0.01, "network": {"hidden": [32]}, "use_actions": False}
    settings = ppo(reward_strength=0, gail=gail)
    _, history = trained(Echo, settings, steps=2000, pairs=echoes("discrete", order=(2, 0, 1)))
    assert history[-1]["gail_expert_estimate"] == pytest.approx(0.5, abs=0.03)


def test_only_the_positive_gail_reward_pays_for_stalling(monkeypatch):
    # A discriminator that says nothing about the expert leaves only the reward's bias.
    monkeypatch.setattr(
        Discriminator,
        "forward",
        lambda self, obs, _: self.mlp.heads.expert.bias * 0 + obs[:, 0] * 0,
    )
    places = np.arange(600) % 6
    walks = Corridor.PLACES[places], np.ones(600, int), np.arange(600) // 6

    def share_moving_on(**gail):
        settings = ppo(gail={"updates": 1, "gradient_penalty": 0} | gail)
        agent, _ = trained(Corridor, settings, steps=8000, pairs=walks)
        return agent.predict(walks[0])[0].mean()

    assert share_moving_on() > 0.9
    assert share_moving_on(reward="positive") < 0.5
