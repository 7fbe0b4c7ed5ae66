import csv
import io

import numpy as np
import pytest

from tests.report.fakes import fake_run
from warpzone.report.curves import curve_charts
from warpzone.report.differences import differences
from warpzone.report.results import result_tables
from warpzone.report.seeds import MAX_POINTS, aligned, over_seeds
from warpzone.report.table import Number, Table
from warpzone.report.variants import read_subject
from warpzone.runs.result import Result, Verdict, read_result, write_result


def rows(text):
    return list(csv.reader(io.StringIO(text, newline="")))


def judged(run, **figures):
    figures = {"episodes": 10, **figures}
    verdict = Verdict(asked={}, places={"1-1": figures}, overall=figures, endings=[], drives=[])
    write_result(run, Result(steps=run.steps(), verdicts={"": verdict}))
    return run.path


def test_the_interval_over_seeds_is_students():
    spread = over_seeds(np.array([[1, 1, 1], [2, 3, np.nan], [3, np.nan, np.nan]]))
    assert spread.mean.tolist() == [2, 2, 1]
    assert spread.seeds.tolist() == [3, 2, 1]
    # 4.303 * 1 / sqrt(3), and 12.706 * sqrt(2) / sqrt(2)
    assert spread.high == pytest.approx([4.484, 14.706, np.nan], abs=1e-3, nan_ok=True)
    assert over_seeds(np.array([[0.0], [1.0]]), is_rate=True)[1:3] == ([0], [1])


def test_a_short_curve_is_not_stretched():
    x, y = aligned([(np.array([0, 4]), np.array([0, 8])), (np.array([0, 1]), np.array([5, 6]))])
    assert x.tolist() == [0, 1, 4]
    np.testing.assert_equal(y, [[0, 2, 8], [5, 6, np.nan]])


def test_a_long_curve_is_averaged_and_not_sampled():
    count = MAX_POINTS * 10
    x, y = aligned([(np.arange(count), np.arange(count) % 2)])
    assert len(x) == MAX_POINTS
    assert (y == 0.5).all()


def test_runs_that_differ_only_in_seed_share_a_curve(tmp_path):
    runs = [
        fake_run(tmp_path / "a1", [1, 2, 3], seed=1, distil={"rate": 1}),
        fake_run(tmp_path / "a2", [3, 4, float("nan")], seed=2, distil={"rate": 1}),
        fake_run(tmp_path / "b", [7], seed=1, distil={"rate": 2}),
        fake_run(tmp_path / "b-again", [7], seed=1, distil={"rate": 2}),
    ]
    with runs[0].metrics_file.open("a") as file:
        file.write('{"event": "training", "steps": 400, "sec')  # killed here
    variants = read_subject([run.path for run in runs]).variants
    assert [variant.name for variant in variants] == ["a*", "b", "b-again"]
    (chart,), _ = curve_charts(variants)
    assert rows(chart.views["steps"].csv)[1:5] == [
        ["a*", "100", "2", "-10.7062", "14.7062", "2"],
        ["a*", "200", "3", "-9.7062", "15.7062", "2"],
        ["a*", "300", "3", "", "", "1"],
        ["b", "100", "7", "", "", "1"],
    ]
    assert [row[1] for row in rows(chart.views["minutes"].csv)[1:4]] == ["0.1", "0.2", "0.3"]


def test_results_have_intervals_over_seeds_or_else_over_episodes(tmp_path):
    paths = [
        judged(fake_run(tmp_path / f"a{n}", seed=n), finish_rate=rate, lap_seconds=lap)
        for n, (rate, lap) in enumerate([(0.0, None), (0.1, 30), (0.2, 32)])
    ]
    alone = fake_run(tmp_path / "b", gamma=1)
    paths.append(judged(alone, finish_rate=0.5, finish_rate_interval=(0.2, 0.8), lap_seconds=40))
    (table,) = result_tables(read_subject(paths).variants)
    assert table.markdown().splitlines()[2:] == [
        r"| a\* | 1-1 | 3 | 30 | 10.0% (0.0% to 34.8%) | 31.00 (18.29 to 43.71, 2 of 3 seeds) |",
        "| b | 1-1 | 1 | 10 | 50.0% (20.0% to 80.0%) | 40.00 |",
    ]


def test_a_result_lapses_when_its_run_trains_on(tmp_path):
    run = fake_run(tmp_path / "a")
    judged(run, reward=1)
    assert read_result(run)
    with run.metrics_file.open("a") as file:
        file.write('{"event": "training", "steps": 400, "seconds": 30}\n')
    assert read_result(run) is None


def test_a_section_that_is_off_is_one_difference():
    ramp = {"start": 0, "end": 0.1, "steps": 5000}
    trees = [
        {"same": 1, "gail": {"rate": 1, "strength": ramp}},
        {"same": 1, "gail": {"rate": 1, "strength": 0.5}},
        {"same": 1, "gail": None},
    ]
    assert list(differences(trees)) == [
        ("gail", ["on", "on", "off"]),
        ("gail.strength", ["0 to 0.1 over 5,000 steps", "0.5", ""]),
    ]


@pytest.mark.parametrize("name", ["=1+1", "+A1", "-A1", "@SUM(A1)", "\t=1", "\r=1", " =1"])
def test_text_never_becomes_a_formula(name):
    text = Table("", [name, "x"], [[name, Number(-1.5, interval=(-2.0, -1.0))]]).csv()
    header, row = rows(text)
    assert header[0][0] == row[0][0] == "'"
    assert row[1:] == ["-1.5", "-2", "-1"]


def test_names_stay_text_in_markdown():
    assert Table("", ["<b>x</b> | *y*"], []).markdown().startswith(r"| \<b\>x\</b\> \| \*y\* |")
