import os
import shutil
import subprocess
import sys
import threading
from unittest import mock

import psutil
import pytest
import safetensors.numpy
from filelock import FileLock

from tests.command import warpzone
from tests.report.fakes import OWN_GAME, records
from tests.studies.ray_cluster import addresses, cluster, is_loopback
from tests.studies.rings import write_ring
from warpzone.common.signals import stop_requests
from warpzone.envs.report_part import ReportPart
from warpzone.learners.loading import load_agent
from warpzone.runs.result import read_result
from warpzone.runs.study import StudyFolder
from warpzone.studies import study as workflow
from warpzone.studies.local import _stop_with_the_study

STUDY = """
recipe: kart
seeds: 2
steps: 40_000
set: {track: ring.csv, num_envs: 16, rollout_steps: 8, log_steps: 2000, checkpoint_seconds: 0}
variants:
  broken: {bc: {}, own_demos: {agent: nobody}}
  sound: {playing_temperature: 1, race_seconds: 20}
tests:
  home: {episodes: 2}
  away: {episodes: 2, tracks: [meadow, ring.csv]}
"""


@pytest.fixture(scope="module", autouse=True)
def _briskly():
    always_looking = mock.patch.object(workflow, "_SECONDS_BETWEEN_LOOKS", 0)
    no_clip = mock.patch.object(ReportPart, "clip_seconds", 0)
    with always_looking, no_clip, mock.patch("warpzone.report.report.write_charts"):
        yield


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    write_ring(folder / "ring.csv")
    (folder / "ring.yaml").write_text(STUDY)
    return folder / "ring.yaml"


@pytest.fixture(scope="module")
def local(file):
    """A study that was stopped half way through its first run, and then run again."""
    folder = StudyFolder(file.with_name("local"))

    def stop_half_way(status):
        if folder.run("sound", 0).steps():
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        workflow.study(
            file, out=folder.path, variants=["sound"], workers=1, on_status=stop_half_way
        )
    assert 0 < folder.run("sound", 0).steps() < 40_000
    return folder, warpzone("study", file, "--out", folder.path, "--workers", 3)


def outcome(run):
    weights = safetensors.numpy.load_file(run.agent_file)
    return (
        {name: values.tobytes() for name, values in weights.items()},
        [line | {"seconds": 0} for line in run.metrics()],
        read_result(run),
        run.config(),
        load_agent(run).env_settings,
    )


def test_a_failed_run_stops_no_other(local):
    folder, result = local
    assert result.status == 1
    assert "broken, seed 1 failed: nobody is not a run folder" in result.err
    assert list(folder.failures("broken")) == ["seed-0", "seed-1"]
    assert "broken, seed-0 failed: nobody" in folder.report_file.read_text()
    (row,) = records((folder.tables_folder / "kart-results-away.csv").read_text())
    assert list(row)[:3] == ["Variant", "Judged on", "On pace"]
    shown = [row[key] for key in ("Variant", "Judged on", "Seeds", "Episodes")]
    assert shown == ["sound", "meadow, ring", "2", "8"]


def test_a_worker_asks_itself_to_stop_once_the_studys_lock_is_free(tmp_path):
    """Windows cannot send it a signal that lets it save."""
    watcher = threading.Thread(target=_stop_with_the_study, args=[tmp_path / "lock"])
    with stop_requests() as stop:
        with FileLock(tmp_path / "lock"):
            watcher.start()
            assert not stop.wait(0.2)
        watcher.join()
        assert stop.is_set()


def test_what_is_finished_is_skipped(file, local):
    folder, _ = local
    before = {path: path.stat().st_mtime_ns for path in folder.path.glob("runs/sound/*/*")}
    result = warpzone("study", file, "--out", folder.path, "--variant", "sound")
    assert result.status == 0
    assert "0 of 2 runs to do" in result.err
    assert {path: path.stat().st_mtime_ns for path in before} == before


def test_other_settings_are_not_mixed_in(file, local):
    result = warpzone("study", file, "--out", local[0].path, "--seeds", 3, "--set", "gamma=0.5")
    assert "seed-0 has ppo.gamma 0.975, but the study now has 0.5" in result.err
    assert len(local[0].runs("sound")) == 2


def test_a_users_game_is_studied_though_nobody_reads_the_output(tmp_path):
    small = "set: {num_envs: 2, rollout_steps: 8}\ntests: {t: {episodes: 2}}"
    (tmp_path / "s.yaml").write_text(
        f"recipe: vector-ppo\nsteps: 32\nvariants: {{a: {{}}}}\n{small}"
    )
    reading, writing = os.pipe()
    os.close(reading)
    words = [sys.executable, "-m", "warpzone", "study", "s.yaml", "--seeds", "1", "--env", OWN_GAME]
    subprocess.run(words, cwd=tmp_path, stdout=writing, stderr=writing, check=False)
    os.close(writing)

    folder = StudyFolder(tmp_path / "runs/s")
    (row,) = records((folder.tables_folder / "corridor-results-t.csv").read_text())
    assert (list(row)[1], row["Steps taken"]) == ("Exits", "3")
    assert (folder.charts_folder / "corridor-cumulative-reward.pdf").read_bytes()[:4] == b"%PDF"


def test_ray_gives_the_local_results_though_its_workers_are_killed(file, local):
    folder = StudyFolder(file.with_name("on-ray"))
    track, away = file.with_name("ring.csv"), file.with_name("out-of-reach")
    killed, seen = [], set()
    ours_before = addresses(psutil.Process())
    with cluster() as (address, root):

        def meddle(status):
            seen.update(addresses(psutil.Process()))
            if not killed and any(folder.path.glob("runs/*/*/checkpoint.safetensors")):
                shutil.move(track, away)  # workers must not need the caller's disk
                family = root.children(recursive=True)
                assert sum(process.name() == "raylet" for process in family) == 2
                killed.extend(p for p in family if p.name().startswith("ray::_work"))
                for worker in killed:
                    worker.kill()
            if status.finished == status.runs:
                shutil.move(away, track)

        done = workflow.study(
            file, out=folder.path, ray=address, variants=["sound"], on_status=meddle
        )

    assert killed
    assert not done.failures
    assert any(len(list(run.path.glob("events.*"))) > 1 for run in folder.runs("sound"))
    assert [*map(outcome, folder.runs("sound"))] == [*map(outcome, local[0].runs("sound"))]
    assert read_result(folder.run("sound", 0)) != read_result(folder.run("sound", 1))
    assert int(address.split(":")[1]) in {port for _, port in seen}
    assert [(ip, port) for ip, port in seen - ours_before if not is_loopback(ip)] == []
