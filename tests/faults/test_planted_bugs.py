"""A bug in any function that a reader calls surfaces as itself, and never as a damaged file."""

import inspect
import sys
import traceback
import zipfile
from pathlib import Path
from unittest import mock

import numpy as np
import pytest

import warpzone
from tests.outside import shared_file
from warpzone.demos.store import load_demonstrations
from warpzone.envs.user_code import NO_CODE
from warpzone.errors import InputError
from warpzone.interop import hdf5_check, minari_dataset
from warpzone.interop.unity.demo_file import read_unity_demo
from warpzone.mario.courses.files import encode_file
from warpzone.mario.movies.fm2 import Movie, read_movie, write_movie
from warpzone.mario.snapshot import Snapshot
from warpzone.runs.folder import Run
from warpzone.runs.yaml_files import read_config
from warpzone.training.config import Config
from warpzone.training.resume import open_trainer

SAMPLES = Path(__file__).parents[1] / "released"
PACKAGE = str(Path(warpzone.__file__).parent)
ENVIRONMENTS = str(Path(PACKAGE, "envs"))
"""Resuming resets an environment, whose checks are of what it gives and not of a file."""


class Bug(TypeError, AttributeError):
    pass


class FailedAssertion(Bug, AssertionError):
    pass


def called_with(on_call, read):
    """`on_call` gets each of our functions as it begins, with the one that called it."""

    def trace(frame, *_):
        code = frame.f_code
        is_ours = code.co_filename.startswith(PACKAGE) and not code.co_flags & inspect.CO_GENERATOR
        if is_ours and not is_inside(frame, ENVIRONMENTS):
            on_call((code, frame.f_back.f_code), frame)

    earlier = sys.gettrace()
    sys.settrace(trace)
    try:
        read()
    finally:
        sys.settrace(earlier)


def is_inside(frame, path):
    return any(path in outer.f_code.co_filename for outer, _ in traceback.walk_stack(frame))


def hidden_bugs(read):
    """The functions in which a bug comes out of `read` as something else, or not at all."""
    read()  # what is done once in a process is not done again
    calls, hidden = {}, []
    called_with(calls.setdefault, read)
    assert calls
    for wanted in calls:

        def plant(call, frame, wanted=wanted):
            if call == wanted:
                # To pydantic, an assertion in a validator is a way to refuse.
                raise Bug if is_inside(frame, "pydantic") else FailedAssertion

        try:
            called_with(plant, read)
        except Bug:
            continue
        except InputError:
            pass
        hidden.append(wanted[0].co_qualname)
    return hidden


def test_a_reader_that_hides_bugs_is_found_out():
    def read():
        try:
            load_demonstrations(SAMPLES / "1/kart-run/demos")
        except TypeError:
            raise InputError("damaged") from None

    assert "Episode.check" in hidden_bugs(read)


def test_demonstrations():
    assert not hidden_bugs(lambda: load_demonstrations(SAMPLES / "1/kart-run/demos"))


def test_minari_datasets(tmp_path, monkeypatch):
    monkeypatch.setattr(minari_dataset, "hdf5_fault", lambda *_: None)  # a process each time
    episodes = load_demonstrations(SAMPLES / "1/kart-run/demos").episodes
    minari_dataset.write_dataset(tmp_path, episodes)
    assert not hidden_bugs(lambda: minari_dataset.read_dataset(tmp_path / "data", None, {}))


def test_the_trial_reading_of_hdf5(tmp_path):
    minari_dataset.write_dataset(
        tmp_path, load_demonstrations(SAMPLES / "1/kart-run/demos").episodes
    )
    with mock.patch.object(hdf5_check, "faulthandler", None):
        assert hdf5_check._status(tmp_path / "data/main_data.hdf5", 2**30, 1) == hdf5_check._OUR_BUG


def test_movies(tmp_path):
    write_movie(tmp_path / "plain", Movie("00" * 16, True, np.arange(4, dtype=np.uint8)))
    with zipfile.ZipFile(tmp_path / "zipped", "w") as archive:
        archive.write(tmp_path / "plain", "a.fm2")
    assert not hidden_bugs(lambda: read_movie(tmp_path / "zipped"))


def test_snapshots():
    assert not hidden_bugs(lambda: Snapshot.load(SAMPLES / "2/drawn.snapshot"))


def test_level_files(tmp_path):
    (tmp_path / "level.txt").write_text("area: water\nXXXX")
    assert not hidden_bugs(lambda: encode_file(str(tmp_path / "level.txt")))


def test_yaml():
    assert not hidden_bugs(lambda: read_config(SAMPLES / "1/kart-run/config.yaml"))


@pytest.mark.parametrize("run", [pytest.param("kart-run", marks=pytest.mark.endurance), "dqn-run"])
def test_agents(run):
    assert not hidden_bugs(lambda: warpzone.load(SAMPLES / "1" / run))


@pytest.mark.parametrize("name", ["1/kart-run", "2/dqn-run"])
def test_checkpoints(name):
    run = Run(SAMPLES / name)
    config = Config.parse(run.config())
    demos = run.demos_folder if config.imitates else None
    with open_trainer(run, config, NO_CODE, demos, is_saved=True) as trainer:
        assert not hidden_bugs(trainer.load_checkpoint)


def test_unitys_demonstrations():
    assert not hidden_bugs(lambda: read_unity_demo(shared_file("mlagents/test4.demo")))
