"""Whole runs in a stand-in's game, from the command line."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil
import pytest

from tests.command import warpzone
from tests.interop.unity_records import demo_bytes, record, vector
from tests.unity.scripted import free_port
from tests.unity.stand_in.build import write_build
from tests.unity.stand_in.inference import model_rewards
from warpzone.runs.checkpoints import Checkpoints
from warpzone.runs.folder import Run

CONFIG = """
behaviors:
  Grid:
    trainer_type: ppo
    hyperparameters: {batch_size: 128, buffer_size: 512, learning_rate: 0.01}
    network_settings: {hidden_units: 32, normalize: true}
    reward_signals:
      extrinsic: {gamma: 0.8}
    max_steps: 6000
    summary_freq: 512
env_settings: {env_path: Other.x86_64}
environment_parameters:
  size:
    curriculum:
      - name: small
        value: 3
        completion_criteria:
          behavior: Grid
          threshold: 0.7
          min_lesson_length: 100
          require_reset: true
      - {name: large, value: 6}
"""
IMITATION = """
default_settings:
  trainer_type: ppo
  hyperparameters: {batch_size: 64, buffer_size: 64}
  reward_signals: {gail: {demo_path: Old.demo}}
  behavioral_cloning: {demo_path: Old.demo}
  max_steps: 64
"""
RUN = Run(Path("run"))


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    source = Path(sys.modules["warpzone"].__file__).parents[1]
    monkeypatch.setenv("PYTHONPATH", str(source), prepend=os.pathsep)
    monkeypatch.chdir(tmp_path)
    Path("grid.yaml").write_text(CONFIG)


def succeeds(*words):
    result = warpzone(*words)
    assert result.status == 0, result.err
    return result


def wait_until(is_true):
    deadline = time.monotonic() + 300
    while not is_true():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_a_crash_loses_nothing_and_the_resumed_run_makes_a_model_that_plays():
    build = write_build(".", "grid")
    crashed = warpzone(
        "train", "grid.yaml", "--env", f"{build} --fault crash --after 300", "--out", "run"
    )
    assert crashed.status == 1
    assert crashed.err.splitlines()[-1].startswith("Error: Grid.x86_64 ended with status 3; see ")
    before = RUN.metrics()
    assert [before[0]["lesson/size"], before[-1]["lesson/size"]] == [0, 1]
    assert 3000 < before[-1]["steps"] <= Checkpoints(RUN).load()["learner"]["runner"]["steps"]

    assert "give --env" in warpzone("resume", "run").err
    succeeds("resume", "run", "--env", build)
    after = RUN.metrics()
    assert after[: len(before)] == before
    assert {(row["lesson/size"], row["game/Grid/Size"]) for row in after[len(before) + 1 :]} == {
        (1, 6)
    }
    assert 6000 <= after[-1]["steps"] < 6600

    # Walking at random earns about -0.3, and the best play 0.87.
    result = json.loads(succeeds("eval", "run", "--env", build, "--json").out)
    assert result["reward"] > 0.5
    succeeds("export", "run", "--format", "mlagents", "--out", "grid.onnx")
    assert np.mean(model_rewards("grid.onnx", "grid", 100, seed=9)) > 0.5


def test_one_press_of_play_serves_naming_calibration_training_and_validation():
    port = free_port()
    play = [write_build(".", "everything").absolute(), "--editor", "--mlagents-port", str(port)]
    changes = {"env.port": port, "num_envs": 2, "rollout_steps": 16, "validation.episodes": 3}
    changes |= {"validation.every_steps": 64, "network.standardise": True}
    flags = [f"--set={name}={value}" for name, value in changes.items()]
    with subprocess.Popen(play) as editor:
        try:
            succeeds(
                "train", "vector-ppo", "--env", "unity", "--steps", 160, "--out", "run", *flags
            )
        finally:
            editor.kill()
    assert RUN.config()["env_id"] == "unity/Everything"
    assert [row["episodes"] for row in RUN.metrics() if row["event"] == "validation"] == [3] * 3


def test_cloning_and_gail_take_a_recording_made_under_another_name():
    records = [record(vector(1, 0), vector(0, n), action={"discrete": [1, 2]}) for n in range(9)]
    Path("Old.demo").write_bytes(demo_bytes(records, actions={"branches": [3, 3]}))
    Path("imitate.yaml").write_text(IMITATION)
    succeeds("train", "imitate.yaml", "--env", write_build(".", "grid"), "--out", "run")
    assert RUN.config()["env_id"] == "unity/Grid"
    assert {"bc_loss", "gail_loss"} <= RUN.metrics()[-1].keys()


def test_even_a_hung_player_ends_when_its_trainer_is_killed(logs, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(Path.cwd()))
    build = write_build(".", "solo", "--fault", "hang")
    code = f"from warpzone.interop.unity.env import UnityEnv; UnityEnv({str(build)!r})"
    with psutil.Popen([sys.executable, "-c", code]) as trainer:
        wait_until(lambda: logs("hanging") == [[True]] and len(trainer.children()) == 2)
        children = trainer.children()
        trainer.kill()
    wait_until(lambda: not any(map(_is_running, children)))


def _is_running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.endurance
@pytest.mark.parametrize(
    ("victim", "how", "status"),
    [
        ("trainer", signal.SIGKILL, -9),
        ("trainer", signal.SIGINT, 130),
        ("player", signal.SIGKILL, 1),
    ],
)
def test_a_kill_loses_at_most_the_steps_since_the_last_checkpoint(victim, how, status, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(Path.cwd()))
    build = write_build(".", "grid")
    flags = f"--env {build} --out run --steps 10000000 --checkpoint-seconds 1 --set env.players=2"
    command = [sys.executable, "-m", "warpzone", "train", "grid.yaml", *flags.split()]
    with psutil.Popen(command, stderr=subprocess.PIPE, text=True) as trainer:
        wait_until(lambda: RUN.has_checkpoint)
        saved, children = Checkpoints(RUN).load()["learner"]["runner"]["steps"], trainer.children()
        players = [child for child in children if "grid" in child.cmdline()]
        assert len(players) == 2
        (trainer if victim == "trainer" else players[1]).send_signal(how)
        said = trainer.communicate()[1]
    assert trainer.returncode == status, said
    assert ("Error: Grid.x86_64 was ended by signal 9" in said) == (victim == "player")
    wait_until(lambda: not any(map(_is_running, children)))

    steps = Checkpoints(RUN).load()["learner"]["runner"]["steps"]
    assert steps >= saved
    resumed = succeeds("resume", "run", "--env", build, "--steps", steps + 1000)
    assert f"from step {steps:,}" in resumed.err


@pytest.mark.endurance
def test_studies_and_reports_play_the_game():
    Path("study.yaml").write_text("{recipe: grid.yaml, seeds: 2, variants: {plain: {}}}")
    build = write_build(".", "grid")
    assert "give --env" in warpzone("study", "study.yaml", "--out", "none").err
    succeeds("study", "study.yaml", "--env", build, "--out", "study")
    results = list(Path("study").rglob("result.json"))
    assert len(results) == 2
    said = succeeds("report", results[0].parent, "--env", build, "--episodes", 5, "--out", "r.html")
    assert "Note" not in said.err
    assert "Arrivals" in Path("r.html").read_text()
