"""Every row of the paper's Table 1, and then the default observation."""

import numpy as np
import pytest

from warpzone.kart import observation, rays
from warpzone.kart.state import LEFT, RIGHT


def look(game):
    return game.env.simulation.current_observation()[0]


def sensor(game, first, width):
    return look(game)[first : first + 9 * width].reshape(9, width)


@pytest.fixture
def game(straight):
    return straight(observation="paper")


def test_speed(game):
    assert look(game.put(10, speed=15.5))[rays.SPEED] == 0.5


def test_rotation_is_the_compass_direction_of_the_nose(game):
    obs = look(game.put(10, angle=0.2, slip=0.1))
    rotation = np.arctan2(obs[rays.ROTATION_SINE], obs[rays.ROTATION_COSINE])
    assert rotation == pytest.approx(np.pi / 4 + 0.3, abs=1e-3)


@pytest.mark.parametrize(("steer", "side", "charge"), [(LEFT, 1, 0.3), (RIGHT, -1, 0)])
def test_drift_state_and_power(bend, steer, side, charge):
    game = bend(observation="paper").put(10)
    assert game.obs[rays.DRIFT_SIDE] == 0
    game.press(3, steer=steer, drift=1)
    assert game.obs[[rays.DRIFT_SIDE, rays.CHARGE]] == pytest.approx([side, charge])


def test_item_state(game):
    assert look(game)[rays.HAS_ITEM] == 0
    assert look(game.put(10, has_item=True))[rays.HAS_ITEM] == 1


def test_rays_to_walls(game):
    walls = sensor(game.put(10, offset=2), rays.WALL_RAYS, 4)
    assert walls[0].tolist() == [0, 0, 1, 1]
    right, left = np.array([8.5, 4.5]) / np.sin(np.radians(40)) / 50
    assert walls[3] == pytest.approx([1, 0, 0, right], abs=0.003)
    assert walls[4] == pytest.approx([1, 0, 0, left], abs=0.003)


def test_rays_to_corner_walls(bend):
    walls = sensor(bend(observation="paper").put(10, offset=-20), rays.WALL_RAYS, 4)
    assert walls[0] == pytest.approx([0, 1, 0, np.sqrt(78**2 - 70**2) / 50], abs=0.02)


def test_rays_to_checkpoints_stop_at_walls(game):
    checkpoints = sensor(game.put(15), rays.CHECKPOINT_RAYS, 3)
    assert checkpoints[0] == pytest.approx([1, 0, 25 / 50])
    assert checkpoints[1].tolist() == [0, 1, 1]


def test_rays_to_item_boxes(game):
    distance, offset = game.next_boxes()
    boxes = sensor(game.put(distance - 20, offset), rays.BOX_RAYS, 3)
    assert boxes[0] == pytest.approx([1, 0, 20 / 50])
    boxes = sensor(game.put(distance - 20, offset - 4), rays.BOX_RAYS, 3)
    assert boxes[0].tolist() == [0, 1, 1]


def test_the_default_does_not_tell_where_on_a_ring_the_kart_is(bend):
    game = bend(items=False)
    here, opposite = (look(game.put(distance, offset=3, angle=0.2)) for distance in (10, 150))
    assert here == pytest.approx(opposite, abs=0.02)


def test_the_default_shows_the_bend_and_width_ahead(bend):
    points = look(bend().put(10))[observation.ROAD :].reshape(-1, observation.POINT_SIZE)
    metres = np.array(observation.LOOK_AHEAD_METRES)
    left = points[:, observation.POINT_LEFT] * observation.point_unit(metres)
    assert left == pytest.approx(50 * (1 - np.cos(metres / 50)), abs=0.1)
    curvature = observation.curvature_of(points[:, observation.POINT_BEND])
    assert curvature == pytest.approx(1 / 50, rel=0.02)
    assert points[:, observation.POINT_WIDTH] == pytest.approx(28 / 5 - 1)


def test_the_default_shows_walls_and_boxes(straight):
    game = straight()
    distance, offset = game.next_boxes()
    obs = look(game.put(distance - 20, offset=-1))
    assert obs[[observation.LEFT_ROOM, observation.RIGHT_ROOM]] * 5 == pytest.approx(
        [6.8, 4.8], abs=0.01
    )
    assert obs[observation.BOX_NEARNESS] == 0.75
    assert obs[observation.BOX_SIDE] * 5 == pytest.approx(offset + 1)


def test_a_paper_simulation_can_give_the_default_observation(straight, game):
    twin = straight()
    for each in (game, twin):
        each.press(12, steer=LEFT)
    assert np.array_equal(game.env.simulation.default_observation()[0], twin.obs)
