"""From a .demo file, through cloning, to a model, with no environment."""

import numpy as np
import onnxruntime
import pytest

import warpzone as package
from tests.command import warpzone
from tests.outside import shared_file
from warpzone.demos.store import load_demonstrations

FOLDER = shared_file("mlagents")


def succeed(*words):
    result = warpzone(*words)
    assert result.status == 0, result.err
    return result


def model_of(run):
    file = run.parent / "model.onnx"
    succeed("export", run, "--format", "mlagents", "--out", file)
    return onnxruntime.InferenceSession(file)


@pytest.fixture(scope="module")
def ball(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ball")
    result = succeed(
        "train", "bc", "--demos", FOLDER / "Expert3DBall.demo", "--out", folder / "run"
    )
    assert "warpzone export" in result.out
    return folder / "run"


def test_the_model_repeats_the_demonstrated_actions(ball):
    obs, actions, _ = load_demonstrations(ball / "demos").pairs()
    names = ["continuous_actions", "deterministic_continuous_actions"]
    for chosen in model_of(ball).run(names, {"obs_0": obs}):
        assert np.mean((chosen - actions) ** 2) < 0.7 * actions.var(0).mean()
        assert chosen == pytest.approx(package.load(ball).predict(obs)[0], abs=1e-4)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["eval"], "runs only inside Unity"),
        (["resume", "--steps", 100], "runs only inside Unity"),
        (["watch", "--video", "never.mp4"], "only Mario and the kart can be watched, not unity/"),
    ],
)
def test_what_needs_the_environment_says_why_not(ball, words, cause):
    result = warpzone(*words, ball)
    assert (result.status, result.err.count("\n")) == (1, 0)
    assert cause in result.err


def test_a_finished_clone_resumes_as_finished(ball):
    assert "finished after" in succeed("resume", ball).err


def test_a_unity_project_needs_only_its_own_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "Basic.DEMO").write_bytes((FOLDER / "ExpertBasic.demo").read_bytes())
    cloning = "    behavioral_cloning: {demo_path: Basic.DEMO, steps: 10000, strength: 10}\n"
    (tmp_path / "mine.yaml").write_text(
        (FOLDER / "Basic.yaml").read_text().rstrip() + "\n" + cloning
    )
    assert "only behavioral_cloning runs" in succeed("train", "mine.yaml").err

    obs, actions, _ = load_demonstrations("runs/mine/demos").pairs()
    inputs = {"obs_0": obs, "action_masks": np.ones((len(obs), 3), "f")}
    (chosen,) = model_of(tmp_path / "runs/mine").run(["discrete_actions"], inputs)
    assert (chosen == actions).mean() > 0.95


def test_with_nothing_to_play_or_clone_a_file_is_refused():
    result = warpzone("train", FOLDER / "3DBall.yaml", "--demos", FOLDER / "test4.demo")
    assert "needs a behavioral_cloning section" in result.err


@pytest.mark.parametrize("name", ["ExpertPyramid.demo", "testdcvis.demo"])
def test_each_sensor_gets_an_input_of_its_own_shape(name, tmp_path):
    run = package.train("bc", demos=FOLDER / name, out=tmp_path / "run", set={"bc.epochs": 1})
    agent, model = package.load(run), model_of(run.path)
    shapes = agent.env_settings["observation_shapes"]
    *sensors, masks = model.get_inputs()
    assert [(one.name, one.shape[1:]) for one in sensors] == [
        (f"obs_{number}", shape) for number, shape in enumerate(shapes)
    ]
    obs = load_demonstrations(run.demos_folder).pairs()[0][:50]
    if obs.dtype == np.uint8:
        parts = [obs / np.float32(255)]
    else:
        parts = np.split(obs, np.cumsum(shapes)[:-1], axis=1)
    inputs = {one.name: part for one, part in zip(sensors, parts, strict=True)}
    inputs["action_masks"] = np.ones((len(obs), masks.shape[1]), "f")
    assert (model.run(["discrete_actions"], inputs)[0] == agent.predict(obs)[0]).all()


def test_cloning_takes_the_settings_that_a_game_was_recorded_with(tmp_path):
    making = ["kart-scripted", "--track", "meadow", "--episodes", 1, "--set", "observation=paper"]
    succeed("demos", "make", *making, "--out", tmp_path / "demos")
    run = package.train("bc", demos=tmp_path / "demos", out=tmp_path / "run", set={"bc.epochs": 1})
    agent = package.load(run)
    assert agent.env_settings["observation"] == "paper"
    assert agent.make_env().single_observation_space == agent.observation_space
