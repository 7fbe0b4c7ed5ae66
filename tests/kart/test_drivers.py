import numpy as np
import pytest

from warpzone.errors import InputError
from warpzone.kart.layouts import built_in_tracks
from warpzone.kart.planner import plan_lap
from warpzone.kart.scripted import ScriptedDriver, ScriptedSettings
from warpzone.kart.settings import KartSettings


def test_the_scripted_driver_finishes_built_in_tracks_drifting_and_using_items(race):
    results = race(ScriptedDriver(), 48, track=list(built_in_tracks()))
    assert len(set(results["track"])) == len(built_in_tracks())
    assert results["finished"].all()
    assert results["wall_hits"].mean() < 0.1
    assert results["drift_boosts"].min() >= 3
    assert results["items_used"].min() >= 2


def test_the_scripted_driver_finishes_generated_tracks(race):
    assert race(ScriptedDriver(), 128)["finished"].all()


def test_the_scripted_driver_finishes_the_real_circuits(race, real_tracks):
    circuits = [path for path in sorted(real_tracks.glob("*.csv")) if "_" not in path.stem]
    results = race(ScriptedDriver(), 64, track=circuits)
    assert len(set(results["track"])) == 10
    assert results["finished"].all()


def test_a_corner_tighter_than_its_half_width_is_drivable(race, real_tracks):
    model = real_tracks / "Spielberg_centerline.csv"
    with pytest.raises(InputError, match="track_scale"):
        race(ScriptedDriver(), 1, track=model)
    assert race(ScriptedDriver(), 4, track=model, track_scale=5)["finished"].all()


@pytest.mark.parametrize("flaw", [{"reaction_seconds": 0.4}, {"mistake_rate": 0.4}])
def test_a_flawed_driver_is_slower_but_finishes(race, flaw):
    sound = race(ScriptedDriver(), 8, track="harbour")
    flawed = race(ScriptedDriver(ScriptedSettings(**flaw), seed=0), 8, track="harbour")
    assert flawed["finished"].all()
    assert flawed["lap_seconds"].mean() > sound["lap_seconds"].mean() + 0.3


def test_reactions_are_late_and_start_afresh_with_each_episode(straight):
    driver, obs = ScriptedDriver(ScriptedSettings(reaction_seconds=0.2)), straight().obs
    state, accelerates = None, []
    for starts in (True, False, False, True):
        action, state = driver.predict(obs, state, np.array([starts]))
        accelerates.append(action[0])
    assert accelerates == [0, 0, 1, 0]


def test_the_scripted_driver_refuses_the_papers_observation(straight):
    with pytest.raises(InputError, match="default observation"):
        ScriptedDriver().predict(straight(observation="paper").obs)


def test_a_plan_replays_and_beats_the_script_and_a_lap_without_boosts(rig, race):
    plan = plan_lap(KartSettings(track="meadow"), width=150)
    game = rig("meadow")
    for action in plan.actions:
        game.press(1, *action)
    assert game.terminated
    assert game.info["lap_seconds"] == plan.lap_seconds
    assert plan.lap_seconds < 0.96 * race(ScriptedDriver(), 1, track="meadow")["lap_seconds"][0]
    plain = plan_lap(KartSettings(track="meadow", drift=False, items=False), width=150)
    assert plan.lap_seconds < 0.9 * plain.lap_seconds


def test_the_planner_says_when_the_time_limit_is_too_short():
    with pytest.raises(InputError, match="meadow: the planner found no way round"):
        plan_lap(KartSettings(track="meadow", race_seconds=2), width=10)
