import numpy as np
import pytest
from gymnasium.wrappers import ClipReward

import warpzone
from warpzone.errors import InputError, Stopped
from warpzone.runs.checkpoints import Checkpoints
from warpzone.runs.folder import Run

TINY = {
    **{"num_envs": 10, "rollout_steps": 8, "batch_size": 80, "log_steps": 80},
    **{"generated_tracks": 2, "race_seconds": 1, "self_play.snapshots": 3},
}
FIRST_LAYER = "net.mlp.hidden.0.weight"


def train(out, steps=480, **keywords):
    warpzone.train("kart-race", out=out, steps=steps, set=TINY, **keywords)
    return Checkpoints(Run(out)).load()["learner"]


def test_snapshots_are_taken_in_turn_and_drive_and_a_stopped_run_ends_the_same(tmp_path):
    whole = train(tmp_path / "whole")
    weights = [past[FIRST_LAYER] for past in whole["past_selves"].values()]
    weights.append(whole["network"][FIRST_LAYER])
    assert not weights[0][:, 52:].any()
    assert len({one.tobytes() for one in weights}) == 4

    def stop(report):
        if report.steps == 240:
            raise Stopped(tmp_path / "parts")

    with pytest.raises(Stopped):
        train(tmp_path / "parts", on_report=stop)
    warpzone.resume(tmp_path / "parts")
    parts = Checkpoints(Run(tmp_path / "parts")).load()["learner"]
    assert (parts["network"][FIRST_LAYER] == weights[-1]).all()

    env = warpzone.load(tmp_path / "whole").make_env()
    races = parts["runner"]["games"].view(env.unwrapped.states.dtype)
    assert races["karts"]["driver"].max() >= len(env.unwrapped.simulation.opponents.names)


def test_an_agent_with_more_inputs_begins_as_the_one_that_it_starts_from(tmp_path):
    train(tmp_path / "run", steps=0)
    obs = np.random.default_rng(0).normal(size=(50, 114)).astype(np.float32)
    racer, driver = warpzone.load(tmp_path / "run"), warpzone.load("kart")
    assert racer.value(obs) == pytest.approx(driver.value(obs[:, :52]), abs=1e-4)


def test_it_trains_under_a_users_wrappers(tmp_path):
    learner = train(tmp_path / "run", steps=80, wrappers=[lambda env: ClipReward(env, -1, 1)])
    assert learner["network"][FIRST_LAYER][:, 52:].any()


def test_a_game_with_no_opponents_refuses_it(tmp_path):
    with pytest.raises(InputError, match="self_play needs a game with opponents"):
        warpzone.train("vector-ppo", env="CartPole-v1", out=tmp_path, set={"self_play": {}})
