import shutil
from pathlib import Path

import numpy as np
import pytest

import warpzone as api
from tests.command import needs_rom, warpzone
from tests.mario.drawn import written
from tests.report.fakes import KART, MARIO, OWN_GAME, fake_run, judged, records
from warpzone.envs.registry import game_of
from warpzone.envs.report_part import ReportPart, Traced
from warpzone.kart.report.drives import Drive
from warpzone.kart.report.track_maps import start_and_arrow
from warpzone.mario.courses.catalogue import start_named
from warpzone.mario.report import part
from warpzone.mario.report.level_pictures import level_pictures
from warpzone.mario.report.part import MarioReport
from warpzone.mario.rom import read_rom
from warpzone.mario.starts import machine_for
from warpzone.report.clips import run_to_film
from warpzone.report.judge import judge
from warpzone.report.report import report
from warpzone.report.variants import read_subject

SKY = (92, 148, 252)
RELEASED = Path(__file__).parents[1] / "released/1"


@pytest.fixture(autouse=True)
def _short_clips(monkeypatch):
    monkeypatch.setattr(ReportPart, "clip_seconds", 0.1)
    monkeypatch.setattr(MarioReport, "clip_seconds", 0.1)


def reported(folder, *runs, table="kart-results", **options):
    page = report(runs, folder / "r.html", tables=folder / "tables", **options).read_text()
    return page, records((folder / "tables" / f"{table}.csv").read_text())


@needs_rom
def test_deaths_come_from_the_episodes_that_eval_measures(tmp_path):
    run = fake_run(tmp_path / "run", agent="mario")
    asked = {"levels": "1-3,1-4", "episodes": 3}
    verdict = judge(api.load(run), asked)
    measured = api.evaluate(run, **asked)["levels"]
    for level in ("1-3", "1-4"):
        middles = [ending["x"] for ending in verdict.traces if ending["level"] == level]
        assert len(middles) == 3
        assert np.mean(middles) - 8 == pytest.approx(measured[level]["x_pos"], abs=20)  # a step
    assert verdict.overall["episodes"] == 6


@needs_rom
def test_mario_gets_his_map_and_his_clip(tmp_path):
    run = fake_run(tmp_path / "run", agent="mario")
    page, (row,) = reported(tmp_path, run, table="mario-results", episodes=1)
    assert list(row)[:3] == ["Variant", "Judged on", "Clears"]
    assert 'data-name="mario-level-1-1"' in page
    assert "one episode on 1-1, by run." in page


@needs_rom
def test_levels_that_are_not_in_the_rom_get_maps_with_no_file(tmp_path, monkeypatch):
    monkeypatch.setattr(part, "_MOST_GENERATED", 1)
    agent = api.load(fake_run(tmp_path / "run", agent="mario"))
    agent.env_settings["patience"] = 1
    levels = [written(tmp_path), "lost-1-2", "generated"]
    traces = judge(agent, {"levels": levels, "episodes": 2}).traces
    (tmp_path / "mine.txt").unlink()
    gallery = MarioReport().gallery([Traced(0, "a", "a", traces)], {})
    lost, mine, generated = (charts[0] for charts in gallery.folds.values())
    assert (lost.title, mine.title) == ("Level lost-1-2", "Level mine")
    assert generated.title.startswith("Level generated-") and "the 1 with" in gallery.caption
    ground = mine.views["map"].picture[204, 8 : 40 * 16 : 16]
    assert np.flatnonzero((ground == SKY).all(axis=1)).tolist() == [18, 19]
    assert sum("drawing" in trace for trace in traces) == 3  # and never a ROM's bytes


@needs_rom
def test_a_levels_picture_is_whole_and_in_place():
    machine = machine_for(read_rom())
    pictures = level_pictures(machine, start_named(machine, "1-2", (0, 1)), [37])
    underground, outside = pictures.values()
    assert tuple(underground[40, 400]) == (0, 0, 0)
    # 1-2 ends on the map of 1-1, whose pits are at these tiles.
    ground = outside[-4, 8::16]
    assert np.flatnonzero((ground == SKY).all(1)).tolist() == [69, 70, 86, 87, 88, 153, 154]
    assert outside.shape[1] > 198 * 16  # the flag


def test_a_karts_line_stays_on_its_road_and_counts_its_boosts(tmp_path):
    run = fake_run(tmp_path / "run", agent="kart")
    verdict = judge(api.load(run), {"tracks": ["meadow"], "episodes": 1})
    (drive,), figures = map(Drive.parse, verdict.traces), verdict.overall
    assert drive.seconds == pytest.approx(figures["lap_seconds"])
    assert len(drive.line) == pytest.approx(drive.seconds * 10, abs=1)
    assert len(drive.boosts) == pytest.approx(figures["drift_boosts"], abs=1)
    assert len(drive.items) == figures["items_used"] > 1
    left, right, line = map(np.array, (drive.left_edge, drive.right_edge, drive.line))
    from_centre = np.linalg.norm(line[:, None] - (left + right) / 2, axis=2).min(1)
    assert from_centre.max() < np.linalg.norm(left - right, axis=1).max() / 2 + 1
    tail, tip = start_and_arrow(left, right)[3:5]
    assert np.dot(tip - tail, line[10] - line[0]) > 0


def test_baselines_play_where_the_runs_did_and_demonstrations_count_as_recorded(tmp_path):
    run = fake_run(tmp_path / "run", agent="kart", env={"track": "eight"})
    judged(run, "eight", {"episodes": 2}, on_pace_rate=0.0)
    demos = RELEASED / "kart-run/demos"
    _, rows = reported(tmp_path, "kart-scripted", run, demos)
    wanted = ("Variant", "Variant, standing", "Episodes", "Actions")
    assert [[row[key] for key in wanted] for row in rows] == [
        ["run", "", "10", "greedy"],
        ["kart-scripted", "baseline", "2", "greedy"],
        ["kart-run/demos", "baseline", "1", "as recorded (scripted)"],
    ]
    assert (rows[1]["Judged on"], rows[1]["On pace"]) == ("eight", "1")


def test_a_result_without_on_pace_is_judged_again_or_else_says_so(tmp_path):
    study = shutil.copytree(RELEASED / "study", tmp_path / "study")
    page, (row,) = reported(tmp_path, study, table="kart-results-short")
    assert row["On pace"] == "not measured" and "do not show success" in page
    fake_run(tmp_path / "new", agent="kart").agent_file.rename(
        study / "runs/tiny/seed-0/agent.safetensors"
    )
    before = (study / "runs/tiny/seed-0/result.json").read_bytes()
    page, (row,) = reported(tmp_path, study, table="kart-results-short")
    assert float(row["On pace"]) > 0.5 and "do not show success" not in page
    assert (study / "runs/tiny/seed-0/result.json").read_bytes() == before


def test_the_clip_is_of_the_best_among_runs_on_the_same_level(tmp_path):
    runs = [
        judged(fake_run(tmp_path / name, env_id=MARIO, note=name), level, clear_rate=rate)
        for name, level, rate in [("a", "8-1", 0.2), ("b", "1-1", 1.0), ("c", "8-1", 0.4)]
    ]
    trials = [variant.trials[0] for variant in read_subject(runs).variants]
    trial, _, why = run_to_film(trials, game_of(MARIO))
    assert (trial.name, why) == ("c", ", the best of the 2 runs judged on 8-1")


def test_a_users_own_game_gets_its_measures_and_its_clip_once_it_is_given_again(tmp_path):
    small = {"num_envs": 2, "rollout_steps": 8}
    run = api.train("vector-ppo", env=OWN_GAME, out=tmp_path / "a", steps=32, set=small)
    kart = fake_run(tmp_path / "kart", env_id=KART)
    result = warpzone("report", run.path, "--out", tmp_path / "r.html")
    assert result.status == 0 and f"--env {OWN_GAME}" in result.err
    page, (row,) = reported(tmp_path, run, kart, table="corridor-results", env=OWN_GAME, episodes=4)
    assert (list(row)[1], row["Steps taken"], row["Episodes"]) == ("Exits", "3", "4")
    assert "<video" in page
    assert "none of these runs plays" in warpzone("report", kart.path, "--env", OWN_GAME).err


def test_another_librarys_environment_is_judged_by_its_reward(tmp_path):
    run = api.train(
        "vector-ppo", env="CartPole-v1", out=tmp_path / "a", steps=128, set={"num_envs": 2}
    )
    assert warpzone("report", run.path, "--out", tmp_path / "r.html", "--episodes", 3).status == 0
    reward = api.evaluate(run, episodes=3)["reward"]
    assert f">{reward:.2f}<small>" in (tmp_path / "r.html").read_text()
    assert not run.result_file.exists()


def test_what_cannot_be_played_still_gets_curves_and_a_note(tmp_path, monkeypatch):
    monkeypatch.setenv("WARPZONE_ROM", str(tmp_path / "absent.nes"))
    mario = fake_run(tmp_path / "mario", agent="mario")
    damaged, new = fake_run(tmp_path / "damaged"), fake_run(tmp_path / "new", [], gamma=1)
    damaged.agent_file.write_text("junk")
    result = warpzone("report", mario.path, damaged.path, new.path, "--out", tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text()
    assert result.status == 0
    assert 'data-name="mario-cumulative-reward"' in page
    for note in ("Mario was not played", "damaged could not be played", "saved yet by new"):
        assert note in page


def test_bad_input_gets_one_line_and_overwrites_nothing(tmp_path):
    run, out = fake_run(tmp_path / "run"), tmp_path / "mine.html"
    assert "is not a run folder" in warpzone("report", tmp_path, "--out", out).err
    assert "ends in .html" in warpzone("report", run.path, "--out", run.config_file).err
    assert [warpzone("report", run.path, "--out", out).status for _ in "ab"] == [0, 0]
    out.write_text("<p>My own page")
    assert "is not a report" in warpzone("report", run.path, "--out", out).err
    assert out.read_text() == "<p>My own page"
    run.metrics_file.write_text('{"event": "training", "steps": 1, "seconds": 1}\n\0\0\n')
    result = warpzone("report", run.path, "--out", tmp_path / "other.html")
    assert result.err == f"Error: {run.metrics_file} is damaged at line 2"
