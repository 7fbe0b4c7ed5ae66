import numpy as np
import pytest

from warpzone.kart import physics
from warpzone.kart.env import KartVectorEnv
from warpzone.kart.road import shape_at, sine_cosine, world_position
from warpzone.kart.state import LEFT, RIGHT, STRAIGHT


def test_the_fast_sine_and_cosine_are_accurate():
    angles = np.linspace(-700, 700, 5001)
    expected = np.column_stack([np.sin(angles), np.cos(angles)])
    assert np.abs([sine_cosine(angle) for angle in angles] - expected).max() < 1e-6


def test_a_kart_reaches_top_speed_and_coasts_to_a_stop(straight):
    game = straight()
    game.press(10)
    assert game.kart["speed"] == pytest.approx(12)
    game.press(15)
    assert game.kart["speed"] == 25
    game.press(16, accelerate=0)
    assert game.kart["speed"] == 0


@pytest.mark.parametrize(("steer", "side"), [(LEFT, 1), (RIGHT, -1)])
def test_steering_moves_the_kart_to_that_side(straight, steer, side):
    game = straight().put(10)
    game.press(4, steer=steer)
    assert game.kart["offset"] * side > 0.5


def test_a_kart_that_does_not_steer_goes_straight_through_a_bend(bend):
    game = bend().put(10)
    start = complex(*world_position(game.track.nodes, 10.0, 0.0))
    expected = start + 25 * np.exp(1j * game.kart["course"])
    game.press(10)
    reached = world_position(game.track.nodes, game.kart["distance"], game.kart["offset"])
    assert abs(complex(*reached) - expected) < 0.2


@pytest.mark.parametrize(
    ("steer", "speed", "side"), [(LEFT, 25, 1), (RIGHT, 25, -1), (STRAIGHT, 25, 0), (LEFT, 5, 0)]
)
def test_a_drift_needs_steering_and_speed(bend, steer, speed, side):
    game = bend().put(10, speed=speed)
    game.press(steer=steer, drift=1)
    assert game.kart["drift"] == side


def drift_left(bend, steer):
    game = bend().put(10, drift=1)
    game.press(5, steer=steer, drift=1)
    return game.kart


def test_a_drift_slides_and_keeps_its_side_when_steered_outward(bend):
    kart = drift_left(bend, RIGHT)
    assert kart["drift"] == 1
    assert kart["slip"] > 0.25


def test_steering_inward_turns_tighter_and_charges_faster(bend):
    karts = [drift_left(bend, steer) for steer in (LEFT, STRAIGHT, RIGHT)]
    assert [kart["turn_rate"] for kart in karts] == pytest.approx([1.55, 0.85, 0.15], abs=0.01)
    assert [kart["charge"] for kart in karts] == pytest.approx([0.5, 0.4, 0.3])


def test_a_drift_charges_neither_on_a_straight_nor_against_the_bend(straight, bend):
    for game, steer in ((straight(), LEFT), (bend(), RIGHT)):
        game.put(10).press(4, steer=steer, drift=1)
        assert game.kart["drift"] != 0
        assert game.kart["charge"] == pytest.approx(0, abs=1e-3)


@pytest.mark.parametrize(("steps", "boost_ticks"), [(3, 0), (5, 30), (9, 30), (11, 75)])
def test_letting_go_of_a_drift_gives_one_of_two_boosts(bend, steps, boost_ticks):
    game = bend().put(10, offset=-15)
    game.press(steps, steer=LEFT, drift=1)
    assert game.kart["speed"] == 25
    game.press()
    assert game.kart["boost_ticks"] == max(boost_ticks - 5, 0)
    assert game.info["drift_boosts"] == (game.kart["speed"] > 25) == (boost_ticks > 0)
    assert game.kart["drift"] == game.kart["charge"] == 0


def test_slowing_down_loses_the_drift(bend):
    game = bend().put(10, speed=8.5, drift=1, charge=1)
    game.press(accelerate=0, drift=1)
    game.press()
    assert game.kart["drift"] == game.info["drift_boosts"] == 0


def test_a_wall_slows_the_kart_and_ends_its_drift_and_boost(straight):
    game = straight().put(10, offset=5.6, angle=0.4, drift=1, charge=1, boost_ticks=50)
    game.press(drift=1)
    assert game.info["wall_hits"] == 1
    assert game.kart["speed"] < 15
    assert game.kart["charge"] == game.kart["boost_ticks"] == game.info["drift_boosts"] == 0


def test_a_kart_can_drive_away_after_a_head_on_crash(straight):
    game = straight().put(10, angle=np.pi / 2 - 0.01)
    game.press(3)
    assert game.kart["speed"] < 2
    game.press(6, steer=RIGHT)
    assert not game.kart["on_wall"]


def test_boosts_add_up_to_a_limit(straight):
    game = straight().put(10, boost_ticks=20, has_item=True)
    game.press(item=1)
    assert game.kart["boost_ticks"] == 20 + 90 - 5
    game.put(10, boost_ticks=190, has_item=True).press(2, item=1)
    assert game.kart["boost_ticks"] == 200 - 10
    assert game.kart["speed"] == 31


def test_drift_and_items_can_be_turned_off(straight):
    game = straight(drift=False, items=False)
    distance, offset = game.next_boxes()
    game.put(distance - 1, offset).press(steer=LEFT, drift=1)
    assert game.kart["drift"] == game.kart["has_item"] == 0
    assert game.env.action_space == straight().env.action_space


@pytest.mark.parametrize("speed", [25, 300, 100_000])
def test_nothing_passes_through_a_wall(speed):
    env = KartVectorEnv(64, generated_tracks=16)
    env.reset(seed=0)
    env.action_space.seed(0)
    karts, rng = env.simulation.states, np.random.default_rng(0)
    for _ in range(60):
        karts["speed"], karts["course"] = speed, rng.uniform(0, 2 * np.pi, len(karts))
        obs, rewards, *_ = env.step(env.action_space.sample())
        assert obs in env.observation_space
        assert np.isfinite(rewards).all()
        for kart in karts:
            half_width = shape_at(env.simulation.tracks[kart["track"]].nodes, kart["distance"])[2]
            assert abs(kart["offset"]) <= half_width - physics.KART_RADIUS + 1e-9
    assert karts["wall_hits"].any()
