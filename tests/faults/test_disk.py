"""Full disks, damaged checkpoints, and stops at awkward moments."""

import resource
import shutil
import signal
from contextlib import contextmanager

import numpy as np
import pytest

import warpzone
from tests.training.test_resume import KART, Killed, after_reports, kill, outcome
from warpzone.errors import InputError, Stopped
from warpzone.runs import checkpoints
from warpzone.runs.checkpoints import Checkpoints, Ring
from warpzone.runs.folder import Run
from warpzone.training import demonstrations as lessons
from warpzone.training import trainer

OPTIONS = {"steps": 1024, "track": "meadow", "set": KART}


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    return outcome(warpzone.train("kart", out=tmp_path_factory.mktemp("whole"), **OPTIONS))


@pytest.fixture
def stopped_twice(tmp_path):
    def stop():
        return after_reports(1, lambda: signal.raise_signal(signal.SIGTERM))

    with pytest.raises(Stopped):
        warpzone.train("kart", out=tmp_path, on_report=stop(), **OPTIONS)
    with pytest.raises(Stopped):
        warpzone.resume(tmp_path, on_report=stop())
    return Run(tmp_path)


@contextmanager
def files_limited_to(size):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def flip_a_bit(file):
    data = bytearray(file.read_bytes())
    data[len(data) * 3 // 4] ^= 1
    file.write_bytes(data)


def cut_short(file):
    file.write_bytes(file.read_bytes()[:-100])


@pytest.mark.parametrize("room", [1000, 10_000])
def test_a_full_disk_leaves_the_last_checkpoint(room, stopped_twice, whole):
    with pytest.raises(OSError, match=r"cannot write .* too large"), files_limited_to(room):
        warpzone.resume(stopped_twice)
    assert outcome(warpzone.resume(stopped_twice)) == whole


@pytest.mark.parametrize("harm", [flip_a_bit, cut_short, lambda file: file.unlink()])
def test_a_damaged_checkpoint_gives_way_to_the_one_before(harm, stopped_twice, whole):
    harm(stopped_twice.checkpoint_file)
    sound = stopped_twice.previous_checkpoint_file.read_bytes()
    assert outcome(warpzone.resume(stopped_twice)) == whole
    assert stopped_twice.previous_checkpoint_file.read_bytes() == sound


def test_with_no_sound_checkpoint_the_agent_and_metrics_stay(stopped_twice):
    before = outcome(stopped_twice)
    files = stopped_twice.checkpoint_file, stopped_twice.previous_checkpoint_file
    for harm, cause in (flip_a_bit, "/checkpoint.safetensors is damaged"), (None, "has lost its"):
        for file in files:
            harm(file) if harm else file.unlink()
        with pytest.raises(InputError, match=cause):
            warpzone.resume(stopped_twice)
    assert outcome(stopped_twice) == before


def test_a_kill_between_the_last_checkpoint_and_the_agent(tmp_path, whole, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(trainer.Trainer, "save_agent", lambda _: kill())
        warpzone.train("kart", out=tmp_path, **OPTIONS)
    assert outcome(warpzone.resume(tmp_path)) == whole


def test_a_kill_while_the_demonstrations_are_copied(tmp_path, monkeypatch):
    options = OPTIONS | {"set": KART | {"own_demos.episodes": 2, "bc.epochs": 1}, "steps": 128}
    whole = warpzone.train("kart-imitation", out=tmp_path / "whole", **options)
    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(lessons.shutil, "copyfile", lambda *_: kill())
        warpzone.train("kart-imitation", out=tmp_path / "killed", **options)
    assert outcome(warpzone.resume(tmp_path / "killed")) == outcome(whole)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGHUP])
def test_a_stop_does_not_wait_for_a_validation(number, tmp_path, monkeypatch):
    options = OPTIONS | {"set": KART | {"validation": {"every_steps": 1024, "episodes": 2}}}
    whole, validate = warpzone.train("kart", out=tmp_path / "whole", **options), trainer.validate
    usual = signal.signal(signal.SIGHUP, signal.SIG_DFL)
    with monkeypatch.context() as patch, pytest.raises(Stopped):
        patch.setattr(trainer, "validate", lambda *a: signal.raise_signal(number) or validate(*a))
        warpzone.train("kart", out=tmp_path / "stopped", **options)
    signal.signal(signal.SIGHUP, usual)
    assert outcome(Run(tmp_path / "stopped"))[1] == outcome(whole)[1][:-1]
    assert outcome(warpzone.resume(tmp_path / "stopped")) == outcome(whole)


def test_a_strangers_link_is_not_written_through(stopped_twice, tmp_path):
    mine = shutil.move(stopped_twice.metrics_file, tmp_path / "mine.txt")
    stopped_twice.metrics_file.symlink_to(mine)
    with pytest.raises(InputError, match=r"metrics\.jsonl is a link"):
        warpzone.resume(stopped_twice)


def test_each_row_of_a_large_replay_is_written_once_and_dropped_when_stale(tmp_path, monkeypatch):
    monkeypatch.setattr(checkpoints, "_MOST_BYTES_INSIDE", 0)
    monkeypatch.setattr(checkpoints, "_BYTES_IN_A_PART", 4)
    run, ring, count = Run(tmp_path), np.zeros((10, 1), np.uint8), 0
    saver = Checkpoints(run)

    def save_at(end):
        nonlocal count
        for number in range(count, end):
            ring[number % 10] = number
        saver.save({"frames": Ring(ring, count := end)})
        assert (Checkpoints(run).load()["frames"] == ring).all()
        return sorted(int(file.name[:12]) for file in run.replay_folder.iterdir())

    assert save_at(6) == [0, 4]
    assert save_at(12) == [0, 4, 6, 10]
    assert save_at(15) == [0, 4, 6, 10, 12]  # the checkpoint before still needs the first
    assert save_at(15) == [4, 6, 10, 12]
    assert save_at(47) == [4, 6, 10, 12, 37, 40, 44]
    flip_a_bit(max(run.replay_folder.iterdir()))
    assert Checkpoints(run).load()["frames"].ravel().tolist() == [10, 11, 12, 13, 14, 5, 6, 7, 8, 9]
