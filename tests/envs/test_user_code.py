"""A game stays that game under a user's reward, wrappers and policy."""

import inspect

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.wrappers import TransformAction, TransformObservation, TransformReward
from stable_baselines3 import PPO

import warpzone
from tests.command import needs_rom
from tests.envs.guess import Guess
from tests.recordings import KART, MARIO, make_demonstrations
from warpzone.demos.store import load_demonstrations
from warpzone.envs.making import make_vector_env
from warpzone.envs.user_code import UserCode
from warpzone.errors import InputError
from warpzone.kart.scripted import ScriptedDriver, ScriptedSettings
from warpzone.viewer.watch import watch

TINY = {"num_envs": 4, "rollout_steps": 8}
SPRINT = TINY | {"race_seconds": 0.5}


def halved(env):
    return TransformObservation(env, lambda obs: obs / 2, env.observation_space)


def generous(env):
    return TransformReward(env, lambda reward: 100.0)


def never_drifting(env):
    return TransformAction(env, lambda action: action * [1, 1, 0, 1], env.action_space)


def test_a_reward_sees_the_info_of_its_own_step_even_at_an_ending():
    code = UserCode(reward=lambda reward, info: info["seconds"])
    env = make_vector_env(KART, 2, {"track": "meadow", "race_seconds": 0.2}, code)
    env.reset(seed=0)
    rewards = [env.step(np.zeros((2, 4), int))[1][0] for _ in range(3)]
    assert rewards == pytest.approx([0.1, 0.2, 0.1])


def test_an_own_reward_is_what_is_learned_and_not_what_is_measured(tmp_path):
    options = {"env": Guess, "steps": 2000, "set": {"num_envs": 8, "rollout_steps": 32}}
    run = warpzone.train("vector-ppo", reward=lambda r, info: 1 - r, out=tmp_path, **options)
    assert run.metrics()[-1]["reward"] > 8
    assert warpzone.evaluate(run, env=Guess, episodes=5)["reward"] == 0


@pytest.mark.parametrize("reward", [lambda r, info: 1.0, lambda r, info: r * np.nan])
def test_a_bad_reward_is_named(reward, tmp_path):
    with pytest.raises(InputError, match="the reward <lambda>"):
        warpzone.train("kart", reward=reward, track="meadow", steps=8, set=TINY, out=tmp_path)


def test_a_run_with_an_own_reward_needs_it_to_resume_and_then_goes_on_exactly(tmp_path):
    options = {"reward": lambda r, info: 2 * r, "track": "meadow", "set": TINY | {"rate": 1e-3}}
    options["set"] |= {"entropy": 0.01}
    whole = warpzone.train("kart", steps=128, out=tmp_path / "whole", **options)
    half = warpzone.train("kart", steps=64, out=tmp_path / "half", **options)
    with pytest.raises(InputError, match="give reward=<lambda> again, from Python"):
        warpzone.resume(half, steps=128)
    warpzone.resume(half, steps=128, reward=options["reward"])
    assert half.agent_file.read_bytes() == whole.agent_file.read_bytes()


@pytest.mark.parametrize(
    ("wrapper", "is_needed"), [(generous, False), (halved, True), (never_drifting, True)]
)
def test_wrappers_are_needed_again_only_if_they_change_what_it_sees_or_does(
    wrapper, is_needed, tmp_path
):
    options = {"wrappers": [wrapper], "track": "meadow", "steps": 64, "set": SPRINT}
    run = warpzone.train("kart", out=tmp_path / "run", **options)
    assert run.metrics()[-1]["finish_rate"] == 0
    if is_needed:
        with pytest.raises(InputError, match=rf"give wrappers=\[{wrapper.__name__}\] again"):
            warpzone.evaluate(run)
    wrappers = [wrapper] * is_needed
    assert warpzone.evaluate(run, wrappers=wrappers, track="eight")["tracks"]["eight"]["episodes"]
    said = []
    watch(warpzone.load(run, wrappers=wrappers), video=tmp_path / "a.mp4", say=said.append)
    assert "ran out of time on meadow" in said[0]


def test_results_under_wrappers_are_in_the_games_own_rewards(tmp_path):
    run = warpzone.train("vector-ppo", env=Guess, steps=0, out=tmp_path)
    assert warpzone.evaluate(run, env=Guess, wrappers=[generous], episodes=3)["reward"] <= 10


def test_a_function_that_wraps_the_kart_makes_a_kart(tmp_path):
    def make():
        return halved(gym.make(KART, track="meadow", race_seconds=0.5))

    run = warpzone.train("kart", env=make, steps=64, set=TINY, out=tmp_path)
    assert (run.config()["env_id"], run.config()["env"]["track"]) == (KART, "meadow")
    assert list(warpzone.evaluate(run, env=make, tracks=["eight"])["tracks"]) == ["eight"]
    with pytest.raises(InputError, match="give env=make again"):
        warpzone.evaluate(run)


def test_demonstrations_are_seen_through_the_wrappers(tmp_path):
    race = {"track": "meadow", "race_seconds": 3}
    bare = make_demonstrations("kart-scripted", tmp_path / "demos", 2, env_settings=race)
    options = {"demos": bare.path, "track": "meadow", "steps": 0, "set": {"bc.epochs": 1}}
    run = warpzone.train("kart-imitation", wrappers=[halved], out=tmp_path / "a", **options)
    kept = load_demonstrations(run.demos_folder)
    np.testing.assert_array_equal(kept.pairs()[0], bare.pairs()[0] / 2)

    def stalled(env):
        return TransformAction(env, lambda action: action * 0, env.action_space)

    with pytest.raises(InputError, match="the wrappers change the actions"):
        warpzone.train("kart-imitation", wrappers=[stalled], out=tmp_path / "b", **options)


@needs_rom
def test_wrapped_mario_keeps_his_flags_and_metrics(tmp_path):
    changes = TINY | {"patience": 2, "validation.episodes": 2}
    run = warpzone.train(
        "mario-ppo", wrappers=[generous], levels="4-1", steps=64, set=changes, out=tmp_path
    )
    assert run.config()["env_id"] == MARIO
    assert {"clear_rate", "x_pos"} <= run.metrics()[-1].keys()
    assert run.metrics()[-1]["reward"] < 50


def test_any_policy_is_measured_and_its_state_is_passed_on():
    slow = ScriptedDriver(ScriptedSettings(reaction_seconds=0.2))
    track = warpzone.evaluate(slow, env=KART, tracks=["meadow"], episodes=2)["tracks"]["meadow"]
    assert track["finish_rate"] == 1  # without its state, no press would ever arrive
    model = PPO("MlpPolicy", "CartPole-v1", seed=0)
    result = warpzone.evaluate(model, env="CartPole-v1", episodes=3, actions="greedy")
    assert (result["actions"], result["episodes"]) == ("greedy", 3)
    with pytest.raises(InputError, match="give env="):
        warpzone.evaluate(model)


def test_an_exception_in_on_report_saves_the_run(tmp_path):
    def prune(report):
        raise LookupError

    with pytest.raises(LookupError):
        warpzone.train("vector-ppo", steps=640, set=TINY, out=tmp_path, on_report=prune)
    assert [line["steps"] for line in warpzone.resume(tmp_path).metrics()][:2] == [32, 64]


def test_a_measure_cannot_take_the_place_of_a_runs_clock():
    with pytest.raises(InputError, match="cannot be called 'seconds'"):
        warpzone.Measure("seconds", "Time", of="time")


def test_the_api_shows_itself():
    assert {"train", "resume", "evaluate", "load", "export", "solve", "Game"} <= set(dir(warpzone))
    for name in dir(warpzone):
        value = getattr(warpzone, name)
        assert inspect.getdoc(value)
        if inspect.isfunction(value):
            assert {*inspect.signature(value).parameters, "return"} == value.__annotations__.keys()
