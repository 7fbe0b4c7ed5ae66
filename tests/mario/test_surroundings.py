"""The vector that a teacher sees."""

import numpy as np
import pytest

from tests.mario.playing import RUN, Player, make_vec
from warpzone.mario.surroundings import PLACES, SURROUNDINGS

pytestmark = pytest.mark.needs_rom


def grids(obs):
    return obs[:432].reshape(3, 12, 12)


def test_at_the_start_there_is_ground_below_and_no_danger():
    solid, danger, motion = grids(Player(observation="surroundings").last.obs)
    assert not solid[:5].any() and (solid[5:7, 1:] == 1).all() and not solid[7:].any()
    assert not danger.any() and not motion.any()


def test_the_first_goomba_is_one_tile_of_danger_that_walks_left():
    player = Player(observation="surroundings")
    while player.info["x_pos"] < 230:
        player.press(RUN)
    _, danger, motion = grids(player.last.obs)
    columns, rows = np.arange(12) - 3, np.arange(12) - 4
    goomba_x = int(player.ram[0x6E]) * 256 + int(player.ram[0x87])
    assert danger.sum() == pytest.approx(1)
    assert 16 * danger.sum(0) @ columns == pytest.approx(goomba_x - player.info["x_pos"], abs=2)
    assert danger.sum(1) @ rows == pytest.approx(0, abs=0.1)
    assert motion.sum(0) @ columns < 0


def test_a_teacher_sees_the_same_beside_a_pupils_pixels():
    direct, pixels = (make_vec(32, levels="all", observation=o) for o in ("surroundings", "grey"))
    direct.reset(seed=0), pixels.reset(seed=0)
    for actions in np.random.default_rng(0).integers(1, 5, (100, 32)):
        obs = direct.step(actions)[0]
        pixels.step(actions)
        assert np.array_equal(obs, pixels.simulation.seen_as("surroundings")())
        assert all(map(SURROUNDINGS.contains, obs)) and obs[:, -1].max() < PLACES
