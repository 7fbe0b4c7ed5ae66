"""Runs in stages, and a student that learns from a teacher."""

import shutil
import signal

import pytest
import torch
import yaml

import warpzone
from tests.command import needs_rom
from tests.training.test_resume import after_reports, outcome
from warpzone.errors import InputError, Stopped
from warpzone.runs.folder import Run

SCHOOL = {
    "extends": "vector-ppo",
    "env_id": "CartPole-v1",
    "steps": 6000,
    "log_steps": 500,
    "validation": None,
    "distil": {"teacher": "stages/teacher", "temperature": 0.5},
    "stages": [{"name": "teacher", "share": 0.6, "settings": {"ppo": {"gamma": 0.9}}}],
}


def recipe(folder, **changes):
    (folder / "school.yaml").write_text(yaml.safe_dump(SCHOOL | changes))
    return folder / "school.yaml"


def test_a_student_that_sees_no_reward_comes_to_play_like_its_teacher(tmp_path):
    run = warpzone.train(recipe(tmp_path), steps=30_000, out=tmp_path / "run")
    teacher = Run(run.path / "stages" / "teacher")
    assert (teacher.config()["steps"], teacher.config()["ppo"]["gamma"]) == (18_000, 0.9)
    assert 12_000 <= run.metrics()[-1]["steps"] < 14_000
    assert run.metrics()[-1]["teacher_kl"] < 0.01
    assert warpzone.evaluate(run, episodes=10)["reward"] > 150


@needs_rom
def test_stages_resume_exactly_even_after_the_folder_has_moved(tmp_path):
    school = recipe(tmp_path, extends="mario-ppo", env_id="warpzone/Mario-v0", num_envs=8)
    whole = warpzone.train(school, out=tmp_path / "whole")
    stop = {"on_report": after_reports(2, lambda: signal.raise_signal(signal.SIGINT))}
    with pytest.raises(Stopped) as stopped:
        warpzone.train(school, out=tmp_path / "broken", **stop)
    assert stopped.value.args == (tmp_path / "broken",)
    moved = shutil.move(tmp_path / "broken", tmp_path / "moved")
    teachers_reports = len(Run(whole.path / "stages" / "teacher").metrics())
    with pytest.raises(Stopped):
        again = after_reports(teachers_reports, lambda: signal.raise_signal(signal.SIGINT))
        warpzone.resume(moved, on_report=again)
    assert Run(moved).checkpoint_file.exists()
    assert outcome(warpzone.resume(moved)) == outcome(whole)


@pytest.mark.parametrize(
    ("stages", "cause"),
    [
        ([{"name": "../up", "share": 0.5}], "name"),
        ([{"name": "a", "share": 0.5}, {"name": "b", "share": 0.5}], "no budget for the last"),
        ([{"name": "a", "share": 0.2}, {"name": "a", "share": 0.2}], "one name"),
        ([{"name": "a", "share": 0.5, "settings": {"gama": 1}}], "in the stage a"),
    ],
)
def test_bad_stages_are_refused_before_a_folder_is_made(stages, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        warpzone.train(recipe(tmp_path, stages=stages), out=tmp_path / "run")
    assert not (tmp_path / "run").exists()


@needs_rom
def test_mario_all_goes_from_ram_to_an_agent_of_pixels(tmp_path):
    changes = {"num_envs": 4, "validation": None}
    run = warpzone.train("mario-all", levels="4-4", steps=2000, out=tmp_path, set=changes)
    stages = tmp_path / "stages"
    teacher, joined, agent = map(
        warpzone.load, (stages / "seasoned-teacher", stages / "joined", run)
    )
    assert teacher.env_settings["observation"] == "sketch"
    assert agent.env_settings["observation"] == "tinted" and "guided" not in agent.env_settings
    assert torch.equal(
        joined.network.net.mlp.heads.action.weight, teacher.network.net.mlp.heads.action.weight
    )
    assert not torch.equal(
        agent.network.net.mlp.heads.action.weight, teacher.network.net.mlp.heads.action.weight
    )
    assert torch.equal(*(one.network.custom_encoder.readout.maps.weight for one in (joined, agent)))


@needs_rom
def test_a_teacher_with_other_actions_is_refused(tmp_path):
    with pytest.raises(InputError, match="cannot teach"):
        warpzone.train("mario-ppo", out=tmp_path / "a", set={"distil.teacher": "mario"})
    with pytest.raises(InputError, match="has the env id warpzone/Kart-v0"):
        warpzone.train("mario-ppo", out=tmp_path / "a", set={"distil.teacher": "kart"})
