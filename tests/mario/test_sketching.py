"""Mario's sketch, against the first screens of 1-1."""

import numpy as np
import pytest

from tests.mario.playing import RUN, Player, make_vec
from warpzone.mario import ram, sketch
from warpzone.mario.sketching import SKETCH

pytestmark = pytest.mark.needs_rom


def parts(obs):
    wide, near, numbers, level = np.split(obs, [784, 1040, 1056])
    return wide.reshape(4, 14, 14), near.reshape(4, 8, 8), numbers, level


def test_at_the_start_there_is_ground_as_far_as_the_screen_goes_and_nothing_else():
    wide, near, numbers, level = parts(Player(observation="sketch", levels="1-1").last.obs)
    assert numbers[:2] * (256, 240) == pytest.approx([40, 192])
    ground = np.zeros((14, 14))
    ground[7:9, 2], ground[7:9, 3:] = 0.5, 1  # the screen ends 40 pixels behind him
    assert np.array_equal(wide[0], ground)
    assert not near[0, :6].any() and (near[0, 6:] == 1).all()
    assert not wide[1:].any() and not near[1:].any()
    assert level.tolist() == [1] + [0] * 31


def test_the_first_goomba_is_an_enemy_that_can_be_trodden_on_and_comes_nearer():
    player = Player(observation="sketch")
    while player.info["x_pos"] < 230:
        player.press(RUN)
    (_, enemy, spiky, motion), _, numbers, _ = parts(player.last.obs)
    steps = np.arange(14)
    goomba_x = int(player.ram[0x6E]) * 256 + int(player.ram[0x87])
    assert enemy.sum() == pytest.approx(2) and not spiky.any()
    assert 8 * enemy.sum(0) @ (steps - 5) == pytest.approx(goomba_x - player.info["x_pos"], abs=2)
    assert enemy.sum(1) @ (steps - 6) == pytest.approx(0, abs=0.2)
    # On the screen it moves by the scroll, and by a little more as it walks.
    assert 0 < -8 * motion.sum(0) @ steps - 8 * numbers[5] <= 4


def test_a_plant_is_spiky_and_shows_only_while_it_is_out_of_its_pipe():
    player = Player(observation="sketch", levels="6-2")
    player.glide(to_x=220, y=176)
    shown = []
    for _ in range(70):
        player.ram[ram.STAR_TIMER] = 20
        player.press(0)
        shown.append(parts(player.last.obs)[0][2].sum())
    assert (min(shown), max(shown)) == (0, pytest.approx(3))  # six sprites


def test_a_teacher_sees_the_same_beside_a_pupils_pixels():
    direct, pixels = (make_vec(32, levels="all", observation=o) for o in ("sketch", "grey"))
    direct.reset(seed=0), pixels.reset(seed=0)
    view = pixels.simulation.seen_as("sketch")
    for actions in np.random.default_rng(0).integers(1, 5, (100, 32)):
        obs, *_, info = direct.step(actions)
        pixels.step(actions)
        assert np.array_equal(obs, view()) and all(map(SKETCH.contains, obs))
        levels = obs[:, -sketch.CHOICES :].argmax(1)
        assert np.array_equal(levels, 4 * info["world"] + info["stage"] - 5)


@pytest.mark.parametrize("how", [1, 2])
def test_rough_sketches_differ_a_little_and_are_right_on_average(how):
    exact = Player(observation="sketch").last.obs
    rough = make_vec(400, observation="sketch", rough=how).reset(seed=0)[0]
    assert len(np.unique(rough, axis=0)) == 400
    assert abs(rough - exact).max() < 0.8 and abs(rough.mean(0) - exact).max() < 0.15
