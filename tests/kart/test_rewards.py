"""Every row of the paper's Table 2, each on its own, and then the default reward."""

import numpy as np
import pytest

from warpzone.kart.scripted import ScriptedDriver, ScriptedSettings
from warpzone.kart.state import LEFT

TIME = 5 * -0.0001


@pytest.fixture
def game(straight):
    return straight(reward="paper")


def test_time_costs_a_little(game):
    assert game.press(accelerate=0) == pytest.approx(TIME)


def test_the_right_checkpoint(game):
    assert game.put(39.5, speed=10).press() == pytest.approx(0.1 + TIME)


@pytest.mark.parametrize(("distance", "angle"), [(40.5, np.pi), (39.5, 0)])
def test_a_wrong_checkpoint(game, distance, angle):
    game.put(distance, angle=angle, speed=10, checkpoints=1)
    assert game.press() == pytest.approx(-0.1 + TIME)


def test_missing_the_next_checkpoints_time_limit(game):
    assert game.press(100, accelerate=0) == pytest.approx(-0.1 + 100 * TIME)


def test_hitting_a_wall_and_staying_on_it(game):
    game.put(10, offset=5.79, angle=0.5, speed=10)
    assert game.press(steer=LEFT) == pytest.approx(-0.15 + 4 * -0.002 + TIME)
    assert game.press(steer=LEFT) == pytest.approx(5 * -0.002 + TIME)


def test_keeping_top_speed(game):
    assert game.put(10).press() == pytest.approx(5 * 0.002 + TIME)


@pytest.mark.parametrize(("charge", "reward"), [(0.39, 0), (0.4, 0.8), (1.0, 0.9)])
def test_boosting_at_each_level(game, charge, reward):
    assert game.put(10, speed=10, drift=1, charge=charge).press() == pytest.approx(reward + TIME)


def test_getting_and_using_an_item(game):
    distance, offset = game.next_boxes()
    game.put(distance - 0.5, offset, speed=10)
    assert game.press() == pytest.approx(0.1 + TIME)
    assert game.press(item=1) == pytest.approx(0.1 + TIME)
    assert game.press(item=1) == pytest.approx(TIME)


def test_a_finished_lap_earns_a_constant_minus_its_time(race):
    driver = ScriptedDriver(ScriptedSettings(mistake_rate=0.6), seed=0)
    results = race(driver, 32, track="meadow")
    assert results["finished"].all()
    assert np.ptp(results["drift_boosts"]) > 2
    assert np.ptp(results["wall_hits"]) > 0
    assert results["return"] + results["lap_seconds"] == pytest.approx(778 / 25)


@pytest.mark.parametrize(("reward", "pays"), [("paper", True), ("default", False)])
def test_boosting_in_circles_pays_only_under_table_2(bend, reward, pays):
    game = bend(reward=reward).put(10, offset=-12, speed=12)
    earned = 0.0
    for _ in range(12):
        earned += game.press(5, accelerate=int(game.kart["speed"] < 17), steer=LEFT, drift=1)
        earned += game.press(steer=LEFT)
    assert game.info["drift_boosts"] >= 5
    assert (earned > 0) == pays


def test_a_wall_penalty_is_taken_for_each_hit(straight):
    plain, penalised = (
        straight(wall_penalty=penalty).put(10, offset=5, angle=0.5).press(3) for penalty in (0, 2)
    )
    assert plain - penalised == pytest.approx(2)


def test_an_item_is_paid_for_at_once_and_only_once(straight):
    game = straight()
    distance, offset = game.next_boxes()
    worth = 1.8 * (31 / 25 - 1)
    advance = game.put(distance - 0.5, offset).press()
    assert advance == pytest.approx(0.85 * worth)
    rest = game.press(item=1) + game.press(21)
    assert advance + rest == pytest.approx(worth, abs=0.03)
