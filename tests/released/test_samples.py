"""What a released version stored still opens whole. Folder `N` holds format version N."""

import json
import shutil
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import safetensors.numpy

import warpzone
from tests.command import needs_rom
from warpzone.demos.store import load_demonstrations
from warpzone.errors import InputError
from warpzone.mario.rules import GAME
from warpzone.mario.snapshot import Snapshot
from warpzone.report.variants import read_subject
from warpzone.runs.checkpoints import CHECKPOINT, PART, Checkpoints
from warpzone.runs.folder import Run

SAMPLES = Path(__file__).parent / "1"


@pytest.mark.parametrize(("run", "value"), [("kart-run", -0.00050368), ("dqn-run", 0.25972664)])
def test_an_agent_values_an_observation_as_it_did(run, value):
    agent = warpzone.load(SAMPLES / run)
    obs = np.full(agent.observation_space.shape, 0.5, np.float32)
    assert agent.value(obs) == pytest.approx([value], abs=1e-6)


@pytest.mark.parametrize(
    ("name", "steps"), [("1/kart-run", 128), ("1/dqn-run", 200), ("2/dqn-run", 200)]
)
def test_a_run_goes_on_and_keeps_its_metrics(name, steps, tmp_path):
    folder = shutil.copytree(SAMPLES.parent / name, tmp_path / name)
    earlier = (folder / "metrics.jsonl").read_text()
    run = warpzone.resume(folder, steps=2 * steps)
    assert run.metrics_file.read_text().startswith(earlier)
    assert run.metrics()[-1]["steps"] == 2 * steps


def test_a_replay_in_parts_has_its_frames():
    frames = Checkpoints(Run(SAMPLES.parent / "2/dqn-run")).load()["learner"]["replay"]["frames"]
    assert frames.view(np.float32).any(axis=1).sum() >= 200


def test_a_study_has_its_variants_and_results():
    (variant,) = read_subject([SAMPLES / "study"]).variants
    verdict = variant.trials[0].result.verdicts["short"]
    assert (variant.name, verdict.places["meadow"]["episodes"]) == ("tiny", 1)


def test_a_demonstration_replays():
    (episode,) = load_demonstrations(SAMPLES / "kart-run" / "demos").episodes
    assert episode.replays_in(gym.make(episode.environment.id, **episode.environment.settings))


def test_a_demonstration_has_its_nested_spaces_and_masks():
    demos = load_demonstrations(SAMPLES.parent / "2/demonstration.safetensors")
    observations, (throttle, gear), _ = demos.pairs()
    assert observations["door"].tolist() == [2, 3]
    assert observations["speed"].tolist() == [[0.5], [0.25]]
    assert (throttle.tolist(), gear.tolist()) == ([[1], [-1]], [0, 2])
    assert demos.action_masks().tolist() == [[True, True, False], [False, False, True]]


def test_a_snapshot_has_its_memory():
    console = Snapshot.load(SAMPLES / "blank.snapshot").console
    assert console["ram"][:5].tolist() == [1, 2, 3, 4, 0] and console["pc"] == 0x8000


def test_a_snapshot_of_a_drawn_level_has_the_level():
    snapshot = Snapshot.load(SAMPLES.parent / "2/drawn.snapshot")
    assert snapshot.level == "flat" and snapshot.course["data"][8:10].tolist() == [0x20, 0x21]


@needs_rom
def test_games_of_mario_that_were_saved_with_fewer_fields_go_on(tmp_path):
    """They are made from the ROM, so the sample is made here, in the layout of version 1."""
    options = {"steps": 128, "set": {"num_envs": 4, "validation": None, "rollout_steps": 16}}
    new, old = (warpzone.train("mario-ppo", out=tmp_path / n, **options) for n in ("new", "old"))
    checkpoint = CHECKPOINT.load(old.checkpoint_file)
    runner = checkpoint["learner"]["runner"]
    names = GAME.names[: GAME.names.index("frames") + 1]
    layout = np.dtype([(name, GAME[name]) for name in names], align=True)
    games = runner["games"].view(GAME)[list(names)].astype(layout)
    runner.update(layout=str(layout), games=games.view(np.uint8))
    CHECKPOINT.save(old.checkpoint_file, checkpoint)
    ends = [warpzone.resume(run, steps=512).agent_file.read_bytes() for run in (new, old)]
    assert ends[0] == ends[1]


@pytest.mark.parametrize(
    ("sample", "load"),
    [
        ("kart-run/agent.safetensors", warpzone.load),
        ("kart-run/checkpoint.safetensors", CHECKPOINT.load),
        ("kart-run/demos/*", load_demonstrations),
        ("blank.snapshot", Snapshot.load),
        ("../2/dqn-run/replay/000000000000-*", PART.load),
    ],
)
def test_a_newer_version_is_refused(sample, load, tmp_path):
    (file,) = SAMPLES.glob(sample)
    with safetensors.safe_open(file, "np") as stored:
        header = json.loads(stored.metadata()["warpzone"]) | {"version": 99}
    newer = tmp_path / file.name
    arrays = safetensors.numpy.load_file(file)
    safetensors.numpy.save_file(arrays, newer, {"warpzone": json.dumps(header)})
    with pytest.raises(InputError, match="format version 99"):
        load(newer)


def test_a_newer_run_is_refused(tmp_path):
    (tmp_path / "config.yaml").write_text("format: 99")
    with pytest.raises(InputError, match="format version 99"):
        warpzone.resume(tmp_path)


@pytest.mark.parametrize("name", ["contents.yaml", "runs/tiny/seed-0/result.json"])
def test_a_newer_study_is_refused(name, tmp_path):
    file = shutil.copytree(SAMPLES / "study", tmp_path / "study") / name
    file.write_text(file.read_text().replace(": 1", ": 99", 1))
    with pytest.raises(InputError, match="format version 99"):
        read_subject([tmp_path / "study"])
