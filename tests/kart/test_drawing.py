import numpy as np
import pygame
import pytest

from warpzone.kart.drawing.dashboard import clock_text
from warpzone.kart.drawing.models import ITEM_COLOUR, SPARK_COLOURS
from warpzone.kart.drawing.view import KartView

SIZE = (480, 270)


def count(picture, colour):
    return (picture == colour).all(axis=-1).sum()


@pytest.fixture
def game(straight):
    game = straight()
    game.put(10).press()
    return game


@pytest.fixture
def view(game):
    return KartView(game.env.simulation, SIZE)


def test_render_gives_a_picture_without_a_window_or_a_change_of_state(straight):
    pygame.display.quit()  # another test may have opened it
    env = straight(render_mode="rgb_array").env
    before = env.simulation.states.tobytes()
    picture = env.render()
    assert (picture.shape, picture.dtype) == ((540, 960, 3), np.uint8)
    assert env.simulation.states.tobytes() == before
    assert not pygame.display.get_init()


def test_moments_between_decisions_join_up(game, view):
    end_of_last_step = view.picture(moment=1)
    game.press()
    start, middle = view.picture(moment=0), view.picture(moment=0.5)
    assert np.array_equal(start, end_of_last_step)
    assert (middle != start).mean() > 0.01


@pytest.mark.parametrize(("level", "charge"), [(1, 0.5), (2, 1.0)])
def test_sparks_show_the_boost_level(game, view, level, charge):
    game.kart["drift"], game.kart["charge"] = 1, charge
    around_the_kart = view.picture()[:, 140:340]
    assert count(around_the_kart, SPARK_COLOURS[level]) > 20
    assert count(around_the_kart, SPARK_COLOURS[3 - level]) == 0


def test_the_held_item_is_shown(game, view):
    assert count(view.picture()[:50, -50:], ITEM_COLOUR) == 0
    game.kart["has_item"] = True
    assert count(view.picture()[:50, -50:], ITEM_COLOUR) > 50


@pytest.mark.parametrize("flag", ["wrong_way", "finished", "out_of_time"])
def test_signs_appear(game, view, flag):
    before = view.picture()
    game.kart[flag] = True
    assert (view.picture() != before)[60:100, 180:300].mean() > 0.9


def test_a_ghost_is_drawn_on_the_road(straight, view):
    ghost = straight()
    ghost.put(16, offset=2).press()
    changed = (view.picture(ghost=ghost.kart) != view.picture()).any(axis=-1)
    assert changed[:, :240].sum() > 100


def test_the_clock_carries_into_minutes():
    assert [clock_text(seconds) for seconds in (7.5, 59.999)] == ["0:07.50", "1:00.00"]
