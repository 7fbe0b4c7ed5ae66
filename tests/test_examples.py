import json
import runpy
import shutil
import sys
from pathlib import Path

import av
import pytest

from tests.command import warpzone
from tests.recordings import make_demonstrations

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.fixture
def figure_of(tmp_path, monkeypatch, capsys):
    """Runs an example, and gives the number that ends what it prints."""
    monkeypatch.chdir(tmp_path)

    def run(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        runpy.run_path(str(EXAMPLES / name), run_name="__main__")
        return float(capsys.readouterr().out.split()[-1])

    return run


def test_an_own_environment(figure_of):
    assert figure_of("own_environment.py", 15_000) > 0.8  # chance is about 0.2


def test_an_own_reward(figure_of):
    make_demonstrations("kart-scripted", "demos", 2, env_settings={"track": "meadow"})
    assert 0 <= figure_of("own_reward.py", "demos", 1) <= 1
    config = Path("runs/kart-imitation/config.yaml").read_text()
    assert "reward: never_backwards" in config
    assert "gail_loss" in Path("runs/kart-imitation/metrics.jsonl").read_text()


def test_an_own_network(figure_of):
    assert figure_of("own_network.py", 8000) > 80  # random play earns 22


def test_a_search(figure_of):
    assert figure_of("optuna_search.py", 2, 2000) > 8
    assert len(list(Path("runs").glob("*/agent.safetensors"))) == 2


def test_a_third_game(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(EXAMPLES / "third_game.py", tmp_path)
    env = "--env", "third_game.py:Catch"
    assert warpzone("train", "vector-ppo", *env, "--steps", 12_000, "--out", "run").status == 0
    result = json.loads(warpzone("eval", "run", *env, "--json").out)
    assert result["catch_rate"] > 0.7 > result["miss"]  # chance is 0.14
    said = warpzone("watch", "run", *env, "--until-clear", "--video", "a.mp4").out
    assert "Episode 1: caught it" in said
    with av.open("a.mp4") as video:
        assert video.streams.video[0].frames == 6 * 4 + 30
    assert warpzone("report", "run", *env, "--episodes", 5).status == 0
    assert "Miss, in squares" in Path("report.html").read_text(encoding="utf-8")
