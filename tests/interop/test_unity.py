"""From a .demo file, through cloning, to a model, with no environment."""

import numpy as np
import onnxruntime
import pytest
import torch

import warpzone as package
from tests.command import warpzone
from tests.outside import shared_file
from warpzone.common.spaces import leaf_values, take
from warpzone.demos.store import load_demonstrations
from warpzone.learners.cloning import split
from warpzone.runs.folder import Run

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
def pyramids(tmp_path_factory):
    out = tmp_path_factory.mktemp("pyramids") / "run"
    demo = FOLDER / "ExpertPyramid.demo"
    assert (
        "export"
        in succeed("train", "bc", "--demos", demo, "--set", "bc.epochs=30", "--out", out).out
    )
    return out


def test_the_model_is_the_epoch_that_did_best_on_held_out_episodes(pyramids):
    metrics = list(Run(pyramids).metrics())
    losses = [line["bc_held_out_loss"] for line in metrics if "bc_held_out_loss" in line]
    obs, actions, episodes = load_demonstrations(pyramids / "demos").pairs()
    held = split(episodes, 0.1)[1]
    logits = package.load(pyramids).outputs([torch.from_numpy(obs[held])]).logits[0]
    loss = torch.nn.functional.cross_entropy(logits, torch.from_numpy(actions[held, 0])).item()
    assert loss < 0.8 and loss < losses[-1] - 0.1

    inputs = {f"obs_{n}": part for n, part in enumerate(np.split(obs, [56, 112, 168], axis=1))}
    inputs["action_masks"] = np.ones((len(obs), 5), "f")
    (chosen,) = model_of(pyramids).run(["discrete_actions"], inputs)
    assert (chosen == package.load(pyramids).predict(obs)[0]).all()
    commonest = np.bincount(actions[:, 0]).max() / len(actions)
    assert (chosen == actions).mean() > commonest + 0.1


@pytest.mark.parametrize(
    "words", [["eval"], ["resume", "--steps", 100], ["watch", "--video", "never.mp4"]]
)
def test_what_needs_the_game_asks_for_it(pyramids, words):
    result = warpzone(*words, pyramids)
    assert (result.status, result.err.count("\n")) == (1, 0)
    assert "is played in Unity; give --env" in result.err


def test_a_finished_clone_resumes_as_finished(pyramids):
    assert "finished after" in succeed("resume", pyramids).err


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


@pytest.mark.parametrize(
    "name",
    ["mlagents/testdcvis.demo", "mlagents-more/testhybridvis.demo"],
)
def test_a_recording_is_cloned_into_a_model_with_an_input_for_each_sensor(name, tmp_path):
    run = package.train("bc", demos=shared_file(name), out=tmp_path / "run", set={"bc.epochs": 1})
    agent, model = package.load(run), model_of(run.path)
    shapes = agent.env_settings["observation_shapes"]
    *sensors, masks = model.get_inputs()
    assert [(one.name, one.shape[1:]) for one in sensors] == [
        (f"obs_{number}", shape) for number, shape in enumerate(shapes)
    ]
    obs = take(load_demonstrations(run.demos_folder).pairs()[0], slice(20))
    parts = leaf_values(agent.observation_space, obs)
    parts = [part / np.float32(255) if part.dtype == np.uint8 else part for part in parts]
    inputs = {one.name: part for one, part in zip(sensors, parts, strict=True)}
    inputs["action_masks"] = np.ones((20, masks.shape[1]), "f")
    expected = agent.predict(obs)[0]
    for kind, actions in (
        expected if isinstance(expected, dict) else {"discrete": expected}
    ).items():
        assert model.run([f"{kind}_actions"], inputs)[0] == pytest.approx(actions, abs=1e-4)


def test_cloning_takes_the_settings_that_a_game_was_recorded_with(tmp_path):
    making = ["kart-scripted", "--track", "meadow", "--episodes", 1, "--set", "observation=paper"]
    succeed("demos", "make", *making, "--out", tmp_path / "demos")
    run = package.train("bc", demos=tmp_path / "demos", out=tmp_path / "run", set={"bc.epochs": 1})
    agent = package.load(run)
    assert agent.env_settings["observation"] == "paper"
    assert agent.make_env().single_observation_space == agent.observation_space
