"""What must hold on every system and version. Run `pytest tests/nes tests/platforms` on yours.

It needs only the base install, pytest and the ROM, and it starts no process, which QEMU cannot.
"""

import json
import platform

import av
import numpy as np
import pytest
from llvmlite import binding as llvm

from tests.command import warpzone
from tests.mario.scenarios import SCENARIOS, hashes_of, in_ours, recorded_hashes
from warpzone import load
from warpzone.nes.console import Machine

TINY = {
    "kart": ["--set", "generated_tracks=2", "--set", "ppo.batch_size=128"],
    "mario": ["--set", "validation=null", "--set", "dqn={replay_steps: 2000, warm_up_steps: 256}"],
}


def succeed(*words):
    result = warpzone(*words)
    assert result.status == 0, result.err
    return result.out


@pytest.mark.parametrize("name", SCENARIOS)
def test_ram_and_pictures_are_fceuxs_as_on_every_other_system(name):
    assert hashes_of(*in_ours(SCENARIOS[name]())) == recorded_hashes(name)


if (platform.system(), platform.machine()) == ("Linux", "aarch64"):

    def test_the_code_that_is_compiled_for_macos_loads_and_runs_here_too(monkeypatch):
        expected = hashes_of(*in_ours(SCENARIOS["tour"]()))
        monkeypatch.setattr(llvm, "get_process_triple", lambda: "arm64-apple-darwin24.0.0")
        assert hashes_of(*in_ours(SCENARIOS["tour"](), Machine)) == expected


@pytest.mark.parametrize("preset", ["kart", pytest.param("mario", marks=pytest.mark.needs_rom)])
def test_a_game_trains_resumes_and_is_reported(preset, tmp_path):
    run = tmp_path / "a run"

    def weights():
        return np.concatenate([p.detach().numpy().ravel() for p in load(run).network.parameters()])

    succeed("train", preset, "--steps", 1024, "--set", "num_envs=16", *TINY[preset], "--out", run)
    before = weights()
    succeed("resume", run, "--steps", 2048)
    assert np.isfinite(weights()).all() and (weights() != before).any()
    last = json.loads((run / "metrics.jsonl").read_text().splitlines()[-1])
    assert last["steps"] == 2048
    succeed("report", run, "--episodes", 1, "--out", tmp_path / "report.html")
    assert "a run" in (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.needs_rom
def test_the_shipped_mario_clears_1_1():
    result = json.loads(succeed("eval", "mario", "--levels", "1-1", "--episodes", 8, "--json"))
    assert result["levels"]["1-1"]["clear_rate"] >= 0.5


@pytest.mark.needs_rom
def test_a_video_is_written(tmp_path):
    succeed("watch", "mario", "--video", tmp_path / "mario.mp4")
    with av.open(tmp_path / "mario.mp4") as video:
        assert next(video.decode(video=0)).to_ndarray(format="rgb24").std() > 10
