import shutil
from pathlib import Path

import pytest

from tests.report.fakes import KART, MARIO, fake_run, judged, log, records
from warpzone.envs.registry import game_of
from warpzone.report.figures import over_places
from warpzone.report.results import result_tables
from warpzone.report.variants import read_subject
from warpzone.runs.folder import Run
from warpzone.runs.result import read_result
from warpzone.runs.study import Contents, StudyFolder

RELEASED_STUDY = Path(__file__).parents[1] / "released/1/study"


def results_of(*paths):
    variants = read_subject(paths).variants
    (table,) = result_tables(variants, game_of(variants[0].env_id))
    return table


def column(table, name):
    return [record.get(name) for record in records(table.csv())]


@pytest.fixture
def kart(tmp_path):
    """Makes a judged run. Those whose names begin alike are seeds of one variant."""

    def kart(name, on_pace_rate=1.0, config=None, **verdict):
        settings = {"env_id": KART, "kind": name[0], "seed": name[1:], **(config or {})}
        return judged(fake_run(tmp_path / name, **settings), on_pace_rate=on_pace_rate, **verdict)

    return kart


def test_every_format_has_each_figures_interval_and_count(kart):
    table = results_of(
        kart("a0", 0.0, wall_hits=None, wall_hits_episodes=0),
        kart("a1", 0.1, wall_hits=30, wall_hits_episodes=1),
        kart("a2", 0.2, wall_hits=32, wall_hits_episodes=3),
        kart("b", 0.5, place="eight", on_pace_rate_interval=(0.2, 0.8), wall_hits=40),
    )
    assert table.markdown().splitlines()[2:4] == [
        r"| a\* | meadow | 10.0% (0.0% to 34.8%) "
        "| 31.00 (18.29 to 43.71, 2 of 3 seeds, 4 of 30 episodes) | 3 | 30 | greedy |",
        "| b | eight | 50.0% (20.0% to 80.0%) | 40.00 | 1 | 10 | greedy |",
    ]
    assert column(table, "Wall hits a lap, seeds") == ["2", "1"]
    assert column(table, "Wall hits a lap, episodes") == ["4", "10"]
    assert r"{\scriptsize 2 of 3 seeds} \\ {\scriptsize 4 of 30 episodes}" in table.latex()


def test_a_mean_over_places_needs_a_value_in_each():
    def place(rate, lap, count, hits):
        laps = {"lap": lap, "lap_interval": (lap - 3, lap + 3), "lap_episodes": count}
        return {"episodes": 10, "won_rate": rate, **laps, "hits": hits}

    assert over_places([place(1.0, 30, 10, 2), place(0.0, 50, 2, None)]) == {
        "episodes": 20,
        "won_rate": 0.5,
        "won_rate_interval": pytest.approx((0.2993, 0.7007), abs=1e-4),
        "lap": 40,
        "lap_episodes": 12,
        "lap_interval": pytest.approx((40 - 2.1213, 40 + 2.1213), abs=1e-4),  # sqrt(9 + 9) / 2
        "hits": None,
    }


def test_the_best_is_marked_among_those_judged_alike(kart):
    def laps(seconds):
        return {"lap_seconds": seconds, "lap_seconds_interval": (seconds - 1, seconds + 1)}

    sure = {"on_pace_rate_interval": (0.7, 1.0)}
    table = results_of(
        kart("a", **sure, **laps(31.5)),
        kart("b", **sure, **laps(30)),
        kart("c", **sure, **laps(33)),
        kart("d", 0.9, on_pace_rate_interval=(0.6, 0.98), **laps(20)),
        kart("e", 0.1, on_pace_rate_interval=(0.02, 0.4), **laps(20)),
        kart("f", place="eight", **sure, **laps(10)),
    )
    assert column(table, "Variant, standing") == [
        *("overlaps the best in Lap, s", "best by Lap, s", ""),
        *("overlaps the best in On pace", "", ""),
    ]
    assert "| **b** (best by Lap, s) |" in table.markdown()


def test_equal_results_have_no_best(kart):
    assert column(results_of(kart("a", 0.0), kart("b", 0.0)), "Variant, standing") == ["tied"] * 2


@pytest.mark.parametrize(
    ("other", "shown"),
    [
        ({"place": "eight", "asked": {"tracks": ["eight"]}}, ["meadow", "eight"]),
        ({"inputs": {"/x/meadow.csv": "f" * 64}}, ["meadow", "meadow: meadow.csv (contents ffff"]),
        ({"asked": {"seed": 5}}, ["meadow", "meadow: seed 5"]),
        ({"actions": "sampled"}, ["meadow", "meadow"]),
    ],
)
def test_only_results_of_the_same_test_are_pooled(kart, other, shown):
    table = results_of(kart("a0"), kart("a1", **other), kart("a2"))
    assert column(table, "Seeds") == ["2", "1"]
    assert [where[:33] for where in column(table, "Judged on")] == shown


def test_runs_are_one_variant_only_if_their_files_had_the_same_contents(kart):
    def on(path, digest):
        return {"env": {"track": [path]}, "inputs": {"env.track": digest}}

    runs = [
        kart("a0", config=on("/x/my.csv", "a")),
        kart("a1", config=on("/x/my.csv", "b")),
        kart("a2", config=on("/moved/my.csv", "a")),
    ]
    assert [v.name for v in read_subject(runs).variants] == ["a*", "a1"]


def test_a_studys_seeds_stand_apart_if_a_file_changed_while_it_ran(tmp_path):
    folder = StudyFolder(tmp_path)
    folder.write_contents(Contents(name="s", description="", variants=["v"]))
    for seed, digest in enumerate("aba"):
        fake_run(folder.run("v", seed).path, inputs={"demos": digest})
    names = [variant.name for variant in read_subject([tmp_path]).variants]
    assert names == ["v (seed-0, seed-2)", "v (seed-1)"]


def test_a_released_result_does_not_pass_finishing_off_as_success(tmp_path):
    study = shutil.copytree(RELEASED_STUDY, tmp_path / "study")
    (row,) = records(results_of(study).csv())
    assert list(row.items())[2:4] == [("On pace", "not measured"), ("Finishes", "0")]
    assert (row["Wall hits a lap"], row["Actions"]) == ("", "not recorded")  # of an unfinished race
    (drive,) = read_result(Run(study / "runs/tiny/seed-0")).verdicts["short"].traces
    assert drive["track"] == "meadow"


def test_an_unknown_games_stored_measures_are_shown_but_not_ranked(tmp_path):
    runs = [fake_run(tmp_path / f"{n}", env_id="user/Maze", gamma=n) for n in (1, 2)]
    table = results_of(*(judged(run, exit_rate=0.5, turns=n) for n, run in enumerate(runs)))
    assert (
        table.markdown().splitlines()[0].startswith("| Variant | Judged on | exit\\_rate | turns")
    )
    assert column(table, "Variant, standing") == [None, None]


def test_a_result_lapses_when_its_run_trains_on(tmp_path):
    run = fake_run(tmp_path / "a", env_id=MARIO)
    judged(run, clear_rate=1)
    assert read_result(run)
    log(run, "training", 400, 30)
    assert read_result(run) is None
