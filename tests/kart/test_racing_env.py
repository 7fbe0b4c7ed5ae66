"""The race's interfaces, its opponents, and the commands' flags."""

import copy
import json
import subprocess
import sys
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import parallel_api_test, parallel_seed_test

import warpzone
from warpzone.envs.flags import player_for
from warpzone.errors import InputError
from warpzone.evaluation.episodes import alone
from warpzone.evaluation.evaluate import measure
from warpzone.kart.drawing.models import PAINTS
from warpzone.kart.racing.report import Races
from warpzone.kart.scripted import ScriptedDriver
from warpzone.viewer.watch import scene_for

RACE = "warpzone/KartRace-v0"
SHORT = {"track": "meadow", "race_seconds": 2}
NO_RACER = Path(__file__).parents[1] / "released/1/dqn-run"
GO = np.array([1, 0, 0, 0])


def test_gymnasium_accepts_it():
    check_env(gym.make(RACE, **SHORT).unwrapped, skip_render_check=True)


@pytest.mark.filterwarnings("error")
def test_pettingzoo_accepts_it():
    parallel_api_test(warpzone.kart.parallel_env(track="meadow", checkpoint_seconds=5), 400)
    parallel_seed_test(lambda: warpzone.kart.parallel_env(karts=3, **SHORT), 50)


def test_pettingzoos_karts_leave_one_by_one_as_they_finish():
    env, driver = warpzone.kart.parallel_env(karts=3, track="meadow", laps=1), ScriptedDriver()
    (seen, _), places = env.reset(seed=0), []
    while env.agents:
        actions = driver.predict(np.array([seen[agent][:52] for agent in env.agents]))[0]
        seen, _, finished, _, infos = env.step(dict(zip(env.agents, actions, strict=True)))
        places += sorted(infos[agent]["place"] for agent in finished if finished[agent])
    assert places == [1, 2, 3] and len(seen) < 3


def test_a_vectors_copy_plays_as_a_single_environment_across_races():
    settings = SHORT | {"against": "kart-scripted", "difficulty": "easy"}
    vector, single = gym.make_vec(RACE, 40, **settings), gym.make(RACE, **settings)
    assert (vector.reset(seed=10)[0][33] == single.reset(seed=43)[0]).all()
    for _ in range(45):
        obs, rewards, *_ = vector.step(np.tile(GO, (40, 1)))
        own, reward, _, truncated, _ = single.step(GO)
        assert (obs[33] == (single.reset()[0] if truncated else own)).all()
        assert rewards[33] == reward
    assert (copy.deepcopy(vector).step(np.tile(GO, (40, 1)))[0] != obs).any()


def test_learners_that_share_a_race_each_get_their_own_last_observation():
    env = gym.make_vec(RACE, 4, learners=3, karts=3, track="meadow", race_seconds=0.1)
    env.reset(seed=0)
    *_, truncated, info = env.step(np.array([GO, 0 * GO, 0 * GO, GO]))
    speeds = np.stack(info["final_obs"])[:, 0]
    assert truncated.all() and (speeds > speeds.min()).tolist() == [True, False, False, True]


def test_scripted_opponents_need_no_torch():
    code = f"import gymnasium, sys, warpzone; gymnasium.make({RACE!r}, track='meadow')"
    subprocess.run([sys.executable, "-c", f"{code}; assert 'torch' not in sys.modules"], check=True)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"karts": 9}, "karts"),
        ({"against": NO_RACER}, "cannot race, as it plays"),
        ({"against": "nobody"}, "nobody is not a run folder"),
        ({"difficulty": "impossible"}, "difficulty"),
        ({"learners": 4, "karts": 2}, "4 learners do not fit in 2 karts"),
    ],
)
def test_bad_settings_are_refused(settings, cause):
    with pytest.raises(InputError, match=cause):
        gym.make_vec(RACE, 4, track="meadow", **settings)


def test_a_time_trials_agent_races_blind_when_given_the_flags():
    given = {"karts": 2, "track": "meadow", "episodes": 8, "set": {"laps": 1}}
    result = warpzone.evaluate("kart", against="kart-scripted", **given)["tracks"]["meadow"]
    assert result["win_rate"] > 0.7 and result["mean_place"] == 2 - result["win_rate"]
    with pytest.raises(InputError, match="--karts is for warpzone/KartRace-v0"):
        warpzone.evaluate(NO_RACER, karts=2)


def test_a_policy_that_ignores_its_observation_never_wins():
    class Flat:
        def predict(self, obs):
            return np.tile(GO, (len(obs), 1)), None

    given = {"karts": 2, "track": "meadow", "episodes": 8, "set": {"laps": 1}}
    assert warpzone.evaluate(Flat(), env=RACE, **given)["tracks"]["meadow"]["win_rate"] == 0


def test_lower_difficulties_are_slower_and_do_not_weave():
    def drive(difficulty):
        env = gym.make_vec(RACE, 16, karts=2, track="meadow", against="kart", difficulty=difficulty)
        env.reset(seed=0)
        opponents, steering = env.unwrapped.states["karts"][:, 1], []
        for _ in range(200):
            env.step(np.tile(GO, (16, 1)))
            steering.append(opponents["turn_rate"].copy())
        return opponents["distance"].mean(), np.abs(np.diff(steering, axis=0)).mean()

    (easy, normal, hard), weaving = zip(*map(drive, ("easy", "normal", "hard")), strict=True)
    assert easy < 0.95 * normal and normal < 0.95 * hard
    assert max(weaving) < 1.5 * weaving[-1]


def scene_and_player(**settings):
    player = player_for(warpzone.load("kart-scripted"), {"karts": 8})
    return scene_for(player, {"track": "meadow", "laps": 1, **settings}), player


def test_steering_is_read_in_each_tick_and_steady_keys_play_as_a_step_does():
    def state_after(*steering):
        scene, _ = scene_and_player()
        scene.reset(seed=0)
        for _ in range(10):
            scene.step(GO)
        *early, last = (np.array([1, steer, 0, 0]) for steer in steering)
        pictures = list(scene.live_pictures(iter(early).__next__)) if early else []
        scene.step(last)
        assert len([*pictures, *scene.step_pictures()]) == 6
        return scene.unwrapped.simulation.states["karts"]["course"].tolist()

    assert state_after(1, 1, 1, 1, 1) == state_after(1)
    assert state_after(0, 0, 1, 0, 0) != state_after(0)


def test_the_grid_and_the_results_show_each_karts_colour_and_change_nothing():
    def colours_in(pixels):
        return sum((np.abs(pixels - paint) < 10).all(axis=2).any() for _, paint in PAINTS)

    scene, player = scene_and_player()
    steps = alone(player, scene, 7)
    countdown = list(scene.opening_pictures())
    assert len(countdown) == 180 and (countdown[0]() != countdown[60]()).any()
    assert colours_in(countdown[0]()[150:400, :780]) == 8
    *_, last = steps
    before = scene.unwrapped.simulation.states.tobytes()
    *_, results = scene.ending_pictures(last.last_info(0))
    assert colours_in(results()[232:, 260:290]) == 8
    assert scene.unwrapped.simulation.states.tobytes() == before
    assert " of 8 on meadow" in scene.describe_ending(last.last_info(0), False)


def test_the_reports_passes_add_up_to_the_places_gained():
    player, traces = player_for(warpzone.load("kart"), {"karts": 8}), []
    part = player.game.report_part()
    given = {"episodes": 8, "set": {"laps": 2}, "observe": lambda env: part.tracing(env, 8, traces)}
    figures = measure(player, {"tracks": "meadow"}, **given).places["meadow"]
    (races,) = map(Races.parse, json.loads(json.dumps(traces)))
    grid, _, finish = np.array(races.places).T
    assert sorted(grid) == list(range(1, 9)) and finish.mean() == figures["mean_place"]
    assert sum(races.gained) - sum(races.lost) == (grid - finish).sum() > 0


def test_the_shipped_racer_beats_the_time_trials_agent_with_fewer_contacts():
    given = {"against": "kart", "track": "meadow", "episodes": 16, "set": {"laps": 2}}
    racer, blind = (
        warpzone.evaluate(agent, **given)["tracks"]["meadow"] for agent in ("kart-race", "kart")
    )
    assert racer["mean_place"] < blind["mean_place"] - 0.5 and racer["contacts"] < blind["contacts"]
