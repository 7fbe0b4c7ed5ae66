"""Every reader, on harmed copies of a good file: it works, or says in one line what is wrong."""

import shutil
import zipfile
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

import warpzone
from tests.demos.samples import SPACES, sampled_episode
from tests.faults.fuzzing import check_reader
from tests.faults.mutations import (
    harm_archive,
    harm_bytes,
    harm_json,
    harm_json_lines,
    harm_ring,
    harm_yaml,
)
from tests.kart.test_track_file import as_text
from tests.outside import rom_path, shared_file
from tests.training.test_resume import KART, MARIO, SMALL_REPLAY, after_reports, kill
from warpzone.demos.store import load_demonstrations
from warpzone.errors import InputError
from warpzone.evaluation.demonstrate import summarise
from warpzone.interop.importing import import_demonstrations
from warpzone.interop.minari_dataset import write_dataset
from warpzone.interop.unity.demo_file import read_unity_demo
from warpzone.mario.courses.files import encode_file
from warpzone.mario.courses.writing import write_generated
from warpzone.mario.movies.fm2 import Movie, read_movie, write_movie
from warpzone.mario.rom import read_rom
from warpzone.report.report import report
from warpzone.runs.checkpoints import Checkpoints
from warpzone.runs.folder import Run
from warpzone.studies.plan import find_study, plan_jobs, read_study
from warpzone.training.preset_files import read_preset

SAMPLES = Path(__file__).parents[1] / "released"
SMALL = {"hidden": [16], "validation": None}
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


@pytest.fixture
def fuzz(good, length):
    return lambda harms, use, cases: check_reader(good, harms, use, length(cases, 100 * cases))


@pytest.fixture
def good(tmp_path):
    (tmp_path / "good").mkdir()
    return tmp_path / "good"


def refuse(_):
    raise InputError("no")


def trust(folder):
    assert (folder / "file").read_text() == "whole", "a traceback"


@pytest.mark.parametrize(
    ("use", "complaint"),
    [(refuse, "no"), (lambda _: kill(), "refused nothing"), (trust, "seed 0.*a traceback")],
)
def test_a_useless_reader_fails(use, complaint, fuzz, good):
    (good / "file").write_text("whole")
    with pytest.raises((InputError, AssertionError), match=complaint):
        fuzz({"file": [lambda file, _: file.write_text("harmed")]}, use, 1)


def test_roms(fuzz, good):
    shutil.copy(rom_path(), good / "game")
    fuzz({"game": [harm_bytes]}, lambda folder: read_rom(folder / "game"), 20)


def test_movies(fuzz, good):
    write_movie(good / "plain", Movie("00" * 16, True, np.arange(40, dtype=np.uint8), {3: 1}))
    for method in (zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA):
        with zipfile.ZipFile(good / f"zip{method}", "w", method) as archive:
            archive.write(good / "plain", "a.fm2")
    harms = {file.name: [harm_bytes] for file in sorted(good.iterdir())}
    fuzz(harms, lambda folder: [read_movie(folder / name) for name in harms], 20)


def test_tracks(fuzz, good):
    def drive(folder):
        env = gym.make_vec("warpzone/Kart-v0", 2, track=folder / "track")
        env.reset(seed=0)
        assert np.isfinite(env.step(np.ones((2, 4), int))[0]).all()

    (good / "track").write_text(as_text())
    fuzz({"track": [harm_bytes]}, drive, 20)


@pytest.mark.parametrize("run", ["kart-run", "dqn-run"])
def test_configurations(run, fuzz, good):
    def train(folder):
        stop = after_reports(2, kill)
        warpzone.train(folder / "config.yaml", out=folder / "run", steps=64, on_report=stop)

    shutil.copy(SAMPLES / "1" / run / "config.yaml", good)
    fuzz({"config.yaml": [harm_bytes, harm_yaml, harm_yaml]}, train, 10)


def test_unitys_configurations(fuzz, good):
    shutil.copy(shared_file("mlagents/Crawler.yaml"), good / "unity")
    fuzz({"unity": [harm_bytes, harm_yaml]}, lambda f: read_preset(f / "unity").configured(), 30)


def test_studies(fuzz, good):
    shutil.copy(find_study("kart-ablation"), good / "study")
    fuzz({"study": [harm_bytes, harm_yaml]}, lambda f: plan_jobs(read_study(f / "study"), f), 10)


def test_demonstrations(fuzz, good):
    def clone(folder):
        summarise(load_demonstrations(folder))
        warpzone.train("bc", demos=folder, out=folder / "run", set={"bc.epochs": 1, "hidden": [16]})

    shutil.copytree(SAMPLES / "1/kart-run/demos", good, dirs_exist_ok=True)
    fuzz({"*": [harm_bytes, harm_archive, harm_archive]}, clone, 20)


def test_demonstrations_of_nested_spaces(fuzz, good):
    def read(folder):
        demos = load_demonstrations(folder)
        demos.pairs(), demos.action_masks()

    sampled_episode(SPACES[-1], SPACES[-2])[0].save(good / "episode.safetensors")
    fuzz({"*": [harm_bytes, *[harm_archive] * 9]}, read, 60)


def test_unitys_demonstrations(fuzz, good):
    shutil.copy(shared_file("mlagents/test4.demo"), good / "demo")
    fuzz({"demo": [harm_bytes]}, lambda folder: read_unity_demo(folder / "demo"), 20)


def test_minari_datasets(fuzz, good):
    write_dataset(good / "set-v0", [sampled_episode(SPACES[-2], SPACES[-2])[0]])
    harms = {"**/metadata.json": [harm_bytes, harm_json], "**/*.hdf5": [harm_bytes]}
    fuzz(harms, lambda folder: import_demonstrations([folder / "set-v0"], folder / "out"), 4)


@pytest.mark.parametrize("run", ["kart-run", "dqn-run"])
def test_agents(run, fuzz, good):
    def act(folder):
        agent = warpzone.load(folder)
        env = agent.make_env(2)
        agent.check_fits(env)
        env.step(agent.predict(env.reset(seed=0)[0])[0])

    shutil.copy(SAMPLES / "1" / run / "agent.safetensors", good)
    fuzz({"*": [harm_bytes, harm_archive, harm_archive]}, act, 20)


@pytest.mark.parametrize(
    ("preset", "changes"),
    [
        ("kart", KART | {"track": "meadow", "overlap": True}),
        pytest.param(
            "mario-ddqn",
            MARIO | SMALL_REPLAY | {"steps_per_update": 8, "replay_steps": 100},
            marks=pytest.mark.needs_rom,
        ),
    ],
)
def test_checkpoints(preset, changes, fuzz, good):
    warpzone.train(preset, out=good, steps=256, set=changes | SMALL)
    harms = {"checkpoint.*": [harm_bytes, *[harm_archive] * 9]}
    fuzz(harms, lambda run: warpzone.resume(run, steps=264, on_report=after_reports(2, kill)), 10)


def test_a_replay_in_parts(fuzz, good):
    shutil.copytree(SAMPLES / "2/dqn-run", good, dirs_exist_ok=True)
    harms = {"checkpoint.*": [harm_ring], "replay/*": [harm_bytes, harm_archive]}
    fuzz(harms, lambda run: Checkpoints(Run(run)).load(), 10)


@pytest.mark.needs_rom
def test_snapshots(fuzz, good):
    def play(folder):
        env.reset(options={"snapshot": folder / "here"})
        for action in range(5):
            env.step(action)
        for observation in ("surroundings", "sketch"):
            env.unwrapped.simulation.seen_as(observation)()

    env = gym.make("warpzone/Mario-v0", levels="generated-1")
    env.reset(seed=0)
    env.unwrapped.snapshot().save(good / "here")
    fuzz({"here": [harm_bytes, *[harm_archive] * 9]}, play, 20)


def test_level_files(fuzz, good):
    write_generated(good / "level.txt", 1, 1, None)
    fuzz({"level.txt": [harm_bytes]}, lambda folder: encode_file(str(folder / "level.txt")), 20)


def test_what_reports_read(fuzz, good):
    shutil.copytree(SAMPLES / "1/study", good, dirs_exist_ok=True)
    harms = {
        "contents.yaml": [harm_bytes, harm_yaml],
        "**/config.yaml": [harm_bytes, harm_yaml],
        "**/metrics.jsonl": [harm_bytes, harm_json_lines],
        "**/result.json": [harm_bytes, harm_json, harm_json],
    }
    fuzz(harms, lambda folder: report([folder], folder / "report.html", episodes=0), 20)
