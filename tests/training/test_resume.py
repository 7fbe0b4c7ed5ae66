import os
import signal

import numpy as np
import pytest
import safetensors.numpy

import warpzone
from tests.command import needs_rom
from warpzone.errors import InputError, Stopped
from warpzone.learners.optimiser import Diverged
from warpzone.runs.folder import Run

MARIO = {"num_envs": 8, "log_steps": 200, "validation": {"every_steps": 600, "episodes": 2}}
KART = {"num_envs": 16, "log_steps": 200, "generated_tracks": 2, "rollout_steps": 8}
SMALL_REPLAY = {"replay_steps": 500, "warm_up_steps": 100, "batch_size": 16, "target_steps": 300}
RECIPES = [
    pytest.param("mario-ppo", MARIO | {"rollout_steps": 16, "overlap": True}, marks=needs_rom),
    pytest.param("mario-ddqn", MARIO | SMALL_REPLAY | {"steps_per_update": 32}, marks=needs_rom),
    ("kart-imitation", KART | {"own_demos.episodes": 2, "bc.epochs": 2, "bc.critic_steps": 200}),
]


class Killed(BaseException):
    pass


def after_reports(count, action):
    seen = []

    def on_report(report):
        seen.append(report)
        if len(seen) == count:
            action()

    return on_report


def kill():
    raise Killed


def outcome(run):
    weights = safetensors.numpy.load_file(run.agent_file)
    lines = [{key: line[key] for key in line if key != "seconds"} for line in run.metrics()]
    return {name: values.tobytes() for name, values in weights.items()}, lines


@pytest.mark.parametrize(("preset", "changes"), RECIPES)
def test_an_interrupted_run_ends_exactly_like_a_whole_one(preset, changes, tmp_path):
    options = {"steps": 1500, "set": changes}
    whole = warpzone.train(preset, out=tmp_path / "whole", **options)

    broken = tmp_path / "broken"
    stop = after_reports(1, lambda: os.kill(os.getpid(), signal.SIGTERM))
    with pytest.raises(Stopped):
        warpzone.train(preset, out=broken, on_report=stop, **options)
    with pytest.raises(Killed):  # what it logged after the checkpoint must not appear twice
        warpzone.resume(broken, on_report=after_reports(2, kill))
    with pytest.raises(Stopped):
        warpzone.resume(
            broken, on_report=after_reports(4, lambda: signal.raise_signal(signal.SIGINT))
        )
    assert outcome(warpzone.resume(broken)) == outcome(whole)

    other = warpzone.train(preset, out=tmp_path / "other", seed=1, **options)
    assert outcome(other)[0] != outcome(whole)[0]


def test_a_run_killed_before_its_first_checkpoint_starts_again(tmp_path):
    whole = warpzone.train("kart", out=tmp_path / "whole", steps=600, set=KART)
    with pytest.raises(Killed):
        warpzone.train(
            "kart", out=tmp_path / "b", steps=600, set=KART, on_report=after_reports(1, kill)
        )
    assert outcome(warpzone.resume(tmp_path / "b")) == outcome(whole)


def test_a_finished_run_can_be_extended_but_not_shortened(tmp_path):
    run = warpzone.train("kart", out=tmp_path, steps=256, set=KART)
    before = outcome(run)
    assert outcome(warpzone.resume(run)) == before
    with pytest.raises(InputError, match="has had 256 steps"):
        warpzone.resume(run, steps=100)
    assert warpzone.resume(run, steps=512).metrics()[-1]["steps"] == 512
    assert run.config()["steps"] == 512


def test_another_librarys_environment_resumes_with_new_episodes(tmp_path):
    changes = SMALL_REPLAY | {"num_envs": 4, "validation": None}
    run = warpzone.train("mario-ddqn", env="CartPole-v1", out=tmp_path, steps=400, set=changes)
    assert warpzone.resume(run, steps=800).metrics()[-1]["steps"] == 800
    assert warpzone.evaluate(run, episodes=3)["reward"] > 5


def test_two_processes_cannot_write_one_run(tmp_path):
    run = warpzone.train("kart", out=tmp_path, steps=128, set=KART)
    with run.locked(), pytest.raises(InputError, match="another process"):
        warpzone.resume(run, steps=512)


def test_a_loss_that_is_not_finite_keeps_the_last_good_agent(tmp_path):
    changes = KART | {"rate": {"start": 0, "end": 1e30, "steps": 1}, "checkpoint_seconds": 0}
    with pytest.raises(Diverged):
        warpzone.train("kart", out=tmp_path, steps=5000, set=changes)
    weights = safetensors.numpy.load_file(Run(tmp_path).agent_file)
    assert all(np.isfinite(values).all() for values in weights.values())
