import dataclasses

import gymnasium as gym
import numpy as np
import pytest

from tests.recordings import make_demonstrations
from warpzone.errors import InputError
from warpzone.evaluation.demonstrate import summarise
from warpzone.kart.scripted import ScriptedDriver

MEADOW = {"track": "meadow"}


def own_env(episode):
    return gym.make(episode.environment.id, **episode.environment.settings)


def test_each_action_is_the_drivers_answer_to_its_observation(tmp_path):
    demos = make_demonstrations("kart-scripted", tmp_path, 3, env_settings=MEADOW)
    observations, actions, _ = demos.pairs()
    np.testing.assert_array_equal(ScriptedDriver().predict(observations)[0], actions)
    assert summarise(demos).items() >= {"won": 3, "sources": {"scripted": 3}}.items()


@pytest.mark.parametrize(
    ("agent", "options", "ends"),
    [
        ("kart-scripted", {"env_settings": MEADOW | {"observation": "paper"}}, (True, False)),
        (
            "kart-scripted",
            {"env_settings": {"generated_tracks": 3}, "mistake_rate": 0.1},
            (True, False),
        ),
        ("random", {"env_settings": MEADOW | {"race_seconds": 2}}, (False, True)),
        ("random", {"env_id": "CartPole-v1"}, (True, False)),
        ("random", {"env_id": "Pendulum-v1"}, (False, True)),
        (
            "random",
            {
                "env_id": "warpzone/Mario-v0",
                "env_settings": {"sticky": 0.25, "noop_max": 30, "patience": 2},
            },
            (False, True),
        ),
    ],
)
def test_episodes_keep_their_ends_and_replay_exactly(tmp_path, agent, options, ends):
    episodes = make_demonstrations(agent, tmp_path, 3, **options).episodes
    assert [(episode.terminated, episode.truncated) for episode in episodes] == [ends] * 3
    env = own_env(episodes[0])
    assert all(episode.replays_in(env) for episode in episodes)


def test_a_replay_notices_late_actions_another_seed_and_a_lost_end(tmp_path):
    (episode,) = make_demonstrations("kart-scripted", tmp_path, 1, env_settings=MEADOW).episodes
    late = np.roll(episode.actions, 1, axis=0)
    for change in ({"actions": late}, {"seed": episode.seed + 1}, {"terminated": False}):
        assert not dataclasses.replace(episode, **change).replays_in(own_env(episode))


def test_a_seed_repeats_in_a_new_folder_but_adds_new_episodes_to_an_old_one(tmp_path):
    def make(name, episodes):
        return make_demonstrations("random", tmp_path / name, episodes, env_id="CartPole-v1")

    np.testing.assert_array_equal(make("a", 70).pairs()[0], make("b", 70).pairs()[0])
    assert len({episode.seed for episode in make("a", 2).episodes}) == 72


def test_a_slow_reaction_delays_the_first_press(tmp_path):
    demos = make_demonstrations("kart-scripted", tmp_path, 1, 0, MEADOW, reaction_seconds=0.2)
    assert demos.episodes[0].actions[:3, 0].tolist() == [0, 0, 1]


@pytest.mark.parametrize(
    ("agent", "options", "message"),
    [
        ("random", {"mistake_rate": 0.1}, "only kart-scripted"),
        ("random", {"env_id": "Nothing-v0"}, "Nothing-v0"),
        ("kart-scripted", {"mistake_rate": 2}, "mistake_rate"),
        ("kart-scripted", {"env_settings": {"track": "moon"}}, "moon"),
        ("kart-scripted", {"seed": -1}, "seed"),
    ],
)
def test_bad_input_leaves_nothing_behind(tmp_path, agent, options, message):
    with pytest.raises(InputError, match=message):
        make_demonstrations(agent, tmp_path / "demos", 1, **options)
    assert not (tmp_path / "demos").exists()
