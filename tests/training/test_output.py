"""What the command prints, and what happens when nobody reads it."""

import subprocess
import sys
from importlib.metadata import version

from tests.command import warpzone

TINY = ["vector-ppo", "--set", "num_envs=2", "--set", "rollout_steps=2", "--steps", "80"]


def test_a_closed_pipe_loses_nothing(tmp_path):
    command = [sys.executable, "-m", "warpzone", "train", *TINY, "--out", tmp_path]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        process.stdout.close()
    assert process.returncode == 0
    assert '"steps": 80' in (tmp_path / "metrics.jsonl").read_text()
    assert (tmp_path / "agent.safetensors").exists()


def test_piped_output_ends_with_the_final_metrics_and_has_no_empty_line(tmp_path):
    first, *_, last, done = warpzone("train", *TINY, "--out", tmp_path).out.splitlines()
    assert first.endswith("training: no episode has ended")
    assert "80 steps  training: reward" in last
    assert done.startswith("Done.")


def test_the_version():
    assert warpzone("--version").out == f"warpzone {version('warpzone')}\n"
