import numpy as np
import pytest

from tests.report.fakes import KART, fake_run, log
from warpzone.envs.registry import game_of
from warpzone.report.chart_files import draw
from warpzone.report.curves import curves
from warpzone.report.seeds import MAX_POINTS, aligned, over_seeds
from warpzone.report.variants import read_subject


def curves_of(*runs):
    variants = read_subject([run.path for run in runs]).variants
    return curves(variants, game_of(variants[0].env_id))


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
    (chart,) = curves_of(*runs).main
    np.testing.assert_equal(
        [row.cells for row in chart.views["steps"].rows],
        [
            ["a*", 100, 2, -10.7062, 14.7062, 2],
            ["a*", 200, 3, -9.7062, 15.7062, 2],
            ["a*", 300, 3, np.nan, np.nan, 1],
            ["b", 100, 7, np.nan, np.nan, 1],
            ["b-again", 100, 7, np.nan, np.nan, 1],
        ],
    )
    assert [row.x for row in chart.views["minutes"].rows[:3]] == [0.1, 0.2, 0.3]


def test_the_seeds_of_cloning_are_averaged_over_the_same_epoch(tmp_path):
    runs = [fake_run(tmp_path / f"a{seed}", [], seed=seed) for seed in range(3)]
    for seed, run in enumerate(runs):
        for epoch, loss in enumerate([3, 2, 1], start=1):
            log(run, "cloning", 0, 10 * seed + epoch, bc_epoch=epoch, bc_loss=loss + seed)
    (chart,) = curves_of(*runs).main
    (view,) = chart.views.values()
    assert view.x.title == "Epochs"
    assert [(row.x, row.cells[2], row.cells[5]) for row in view.rows] == [
        (1, 4, 3),
        (2, 3, 3),
        (3, 2, 3),
    ]


def test_a_single_value_goes_in_a_table_and_not_on_a_chart(tmp_path):
    shown = curves_of(fake_run(tmp_path / "a", [2.5]), fake_run(tmp_path / "b", [], gamma=1))
    assert shown.main == shown.others == []
    assert "| Cumulative reward | 2.5 |  |" in shown.logged_once.markdown()


def test_the_games_measures_lead_the_curves(tmp_path):
    run = fake_run(tmp_path / "a", env_id=KART)
    for steps in (100, 200):
        log(run, "validation", steps, 1, lap_seconds=30, finish_rate=1, on_pace_rate=0)
    assert [chart.views["steps"].y.title for chart in curves_of(run).main] == [
        *("On pace, % of episodes", "Finishes, % of episodes", "Lap, s", "Reward an episode")
    ]


def test_a_charts_file_has_its_axes_caption_key_and_points(tmp_path):
    runs = fake_run(tmp_path / "_a"), fake_run(tmp_path / "b", [5, 4], gamma=1)
    (chart,) = curves_of(*runs).main
    figure = draw(chart)
    (axes,), (legend,) = figure.axes, figure.legends
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("Environment steps", "Reward an episode")
    assert (figure.get_suptitle(), axes.get_title("left")) == (chart.title, chart.caption)
    assert [text.get_text() for text in legend.texts] == ["_a", "b"]
    assert axes.lines[1].get_xydata().tolist() == [[100, 5], [200, 4]]
