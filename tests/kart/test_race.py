import numpy as np
import pytest

from warpzone.kart.env import KartVectorEnv
from warpzone.kart.scripted import ScriptedDriver


def test_the_start_is_standing_and_a_little_off_centre():
    env = KartVectorEnv(100, track="meadow")
    env.reset(seed=0)
    karts = env.simulation.states
    assert not karts["speed"].any()
    assert not karts["distance"].any()
    assert -2.2 < karts["offset"].min() < -1 < 1 < karts["offset"].max() < 2.2


@pytest.mark.parametrize(("miss_by", "collected"), [(0, 1), (2.9, 1), (3.1, 0)])
def test_item_boxes_must_be_driven_through(straight, miss_by, collected):
    game = straight()
    distance, offset = game.next_boxes()
    game.put(distance - 1, offset - miss_by).press()
    assert game.kart["has_item"] == collected


def test_a_row_of_boxes_gives_one_item_a_lap(straight):
    game = straight(laps=2)
    distance, offset = game.next_boxes()
    for lap, total in ((0, 1), (0, 1), (1, 2)):
        game.put(distance - 1 + lap * game.track.length, offset).press(2, item=1)
        assert game.info["items_used"] == total


def test_driving_backwards_is_the_wrong_way(straight):
    game = straight()
    game.put(20, angle=1.2).press()
    assert not game.info["wrong_way"]
    game.put(20, angle=np.pi).press()
    assert game.info["wrong_way"]


def test_crossing_the_start_line_back_and_forth_is_not_a_lap(straight):
    game = straight()
    game.put(1, angle=np.pi).press()
    game.put(-1).press()
    assert game.kart["wrong_checkpoints"] == 2
    assert game.kart["laps"] == game.kart["checkpoints"] == 0


def test_the_last_lap_terminates_the_episode(rig):
    game, driver = rig("meadow", laps=2), ScriptedDriver()
    while not game.info["finished"]:
        game.press(1, *driver.predict(game.obs)[0])
        assert not game.truncated
        assert game.terminated == (game.kart["laps"] == 2)
    assert game.info["progress"] == 1
    assert game.kart["checkpoints"] == 2 * round(game.track.length / 40)
    assert 0.45 < game.info["lap_seconds"] / game.kart["seconds"] < 0.5


def test_the_clock_stops_between_ticks_at_the_line(straight):
    game = straight()
    game.put(game.track.length - 0.7).press()
    assert game.info["lap_seconds"] == pytest.approx(0.7 / 25, abs=1e-4)


@pytest.mark.parametrize(
    ("settings", "accelerate", "steps"), [({}, 0, 100), ({"race_seconds": 3.0}, 1, 30)]
)
def test_a_time_limit_truncates(straight, settings, accelerate, steps):
    game = straight(**settings)
    game.press(steps - 1, accelerate)
    assert not game.truncated
    game.press(1, accelerate)
    assert game.truncated
    assert not game.terminated


def test_each_checkpoint_restarts_its_clock(straight):
    game = straight(checkpoint_seconds=3.0)
    game.press(55)
    assert not game.truncated
