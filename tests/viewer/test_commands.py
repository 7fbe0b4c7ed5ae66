import json

import pytest
from typer.testing import CliRunner

from warpzone.cli.main import app
from warpzone.errors import InputError


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    return lambda words: CliRunner().invoke(app, words, catch_exceptions=False).stdout


def test_demos_are_made_added_to_and_described(run):
    make = "demos make kart-scripted --out [red]d --episodes 2 --track meadow --set items=false"
    assert "Added 2 to [red]d" in run(make)
    run(make)
    summary = json.loads(run("demos info [red]d --json"))
    assert (summary["episodes"], summary["won"], summary["sources"]) == (4, 4, {"scripted": 4})
    assert summary["env_settings"]["items"] is False


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("watch kart-scripted --video a.avi", "mp4"),
        ("watch kart-scripted --video a.mp4 --levels 1-1", "--levels"),
        ("watch kart-scripted --video a.mp4 --track moon", "moon"),
        ("watch kart-scripted --until-clear --episodes 2", "--episodes"),
        ("play kart --record d --set lapz=2", "did you mean 'laps'"),
        ("play kart --record d --set laps", "key=value"),
        ("play kart --record d --set laps=[", "--set laps is not valid YAML"),
        ("play kart --record d --set render_mode=rgb_array", "unknown setting"),
        ("play mario --record d --rom missing.nes", "missing.nes"),
        ("play mario --record d --for nobody", "nobody"),
        ("demos make kart-scripted --out d --env CartPole-v1", "not CartPole-v1"),
        ("demos make random --out d --env CartPole-v1 --set laps=2", "laps"),
        ("demos make kart-scripted --out d --set num_envs=2", "unknown setting"),
        ("demos info d", "no demonstrations"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(run, tmp_path, words, message):
    with pytest.raises(InputError, match=message):
        run(words)
    assert not list(tmp_path.iterdir())
