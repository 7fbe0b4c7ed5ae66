"""A study that is run again after something has changed. Its jobs run in this process."""

import json
import shutil

import pytest

from tests.command import warpzone
from tests.report.fakes import records
from tests.studies.rings import write_ring
from warpzone.envs.report_part import ReportPart
from warpzone.runs.result import read_result
from warpzone.runs.study import StudyFolder
from warpzone.studies import study as workflow
from warpzone.studies.job import attempt

STUDY = """
recipe: kart
steps: 16
set: {track: home.csv, num_envs: 2, rollout_steps: 8, race_seconds: 1, validation: null}
variants: {a: {}}
tests:
  away: {episodes: 1, tracks: [away.csv]}
"""


class Study:
    def __init__(self, path):
        self.path, self.folder = path / "files", StudyFolder(path / "out")
        self.path.mkdir()
        write_ring(self.path / "home.csv")
        write_ring(self.path / "away.csv")
        (self.path / "s.yaml").write_text(STUDY)

    def run(self, seeds):
        return warpzone("study", self.path / "s.yaml", "--out", self.folder.path, "--seeds", seeds)

    def rows(self, *columns):
        table = (self.folder.tables_folder / "kart-results-away.csv").read_text()
        return [[row[column] for column in columns] for row in records(table)]


@pytest.fixture
def study(tmp_path, monkeypatch):
    def work_here(jobs, folder, workers):
        yield [(job, attempt(job, folder.run(job.variant, job.seed))) for job in jobs]

    monkeypatch.setattr(workflow, "work_locally", work_here)
    monkeypatch.setattr(ReportPart, "clip_seconds", 0)
    for slow in ("write_page", "write_charts"):
        monkeypatch.setattr(f"warpzone.report.report.{slow}", lambda *arguments: None)
    study = Study(tmp_path)
    assert study.run(2).status == 0
    return study


def test_a_training_track_is_known_by_its_contents_and_not_its_folder(study):
    study.path = shutil.move(study.path, study.path.with_name("moved"))
    assert "1 of 3 runs to do" in study.run(3).err
    assert study.rows("Seeds") == [["3"]]
    write_ring(study.path / "home.csv", 90)
    result = study.run(4)
    assert result.status == 1 and "seed-0 has env.track home.csv (contents " in result.err
    assert len(study.folder.runs("a")) == 3


def test_a_changed_test_judges_again_and_is_not_pooled_with_the_old_one(study):
    write_ring(study.path / "away.csv", 90)
    assert "1 of 1 runs to do" in study.run(1).err
    (new, new_seeds), (old, old_seeds) = study.rows("Judged on", "Seeds")
    assert (new_seeds, old_seeds) == ("1", "1")
    assert new != old and new.startswith("away: away.csv (contents ")

    (study.path / "s.yaml").write_text(STUDY.replace("[away.csv]", "[eight], actions: sampled"))
    assert study.run(1).status == 0
    assert study.rows("Judged on", "Actions") == [["eight", "sampled"], ["away", "greedy"]]
    assert "1 of 2 runs to do" in study.run(2).err
    assert study.rows("Judged on", "Seeds") == [["eight", "2"]]


def test_a_result_of_format_1_is_judged_again_and_nothing_is_trained(study):
    run = study.folder.run("a", 0)
    whole, stored = read_result(run), json.loads(run.result_file.read_text())
    verdict = stored["verdicts"]["away"]
    verdict |= {"endings": [], "drives": verdict.pop("traces")}
    del verdict["actions"], verdict["inputs"], verdict["overall"]["on_pace_rate"]
    run.result_file.write_text(json.dumps(stored | {"format": 1}))
    trained = run.agent_file.stat().st_mtime_ns
    assert "1 of 2 runs to do" in study.run(2).err
    assert (read_result(run), run.agent_file.stat().st_mtime_ns) == (whole, trained)
