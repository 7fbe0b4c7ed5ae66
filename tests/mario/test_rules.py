"""Endings, rewards and cut-scenes, above all where other Mario environments go wrong."""

import itertools

import numpy as np
import pytest

from tests.mario.playing import (
    AIRBORNE,
    RUN,
    SAFE_TIMER,
    Y_SPEED,
    Player,
    movie,
    movie_snapshot,
)
from warpzone.mario import ram
from warpzone.mario.levels import LEVELS
from warpzone.nes.buttons import Button

# Frames of the 32-level movie
FIRST_CONTROL, BEFORE_PIPE, AFTER_PIPE, AXE_OF_1_4, BEFORE_MUSHROOM = 172, 460, 910, 6162, 2140
PIXELS = {"distance": 16, "clear": 0, "death": 0, "step": 0}
EVENTS = {"distance": 0, "clear": 10, "death": -1, "step": 0}


def before_flag():
    player = Player()
    player.glide(to_x=3120, y=64)
    return player.env.snapshot()


def through_warp_pipe(**settings):
    approach = Player(levels="1-2")
    approach.glide(to_x=2950, y=64)
    approach.press(0, steps=10)
    approach.place(x=2856, y=128)
    player = Player(approach.env.snapshot(), reward=EVENTS, **settings)
    player.press(Button.DOWN, steps=10)
    return player


def test_the_default_reward():
    player = Player()
    player.press(RUN, steps=100)
    assert player.last.terminated
    assert not (player.last.truncated or player.info["flag_get"])
    distance = player.info["x_pos"] - 40
    expected = 0.1 * distance / 16 - 0.002 * len(player.rewards) - 1
    assert sum(player.rewards) == pytest.approx(expected, abs=1e-4)


def test_the_papers_reward_is_score_and_distance():
    player = Player(movie_snapshot(BEFORE_MUSHROOM), reward="paper", frame_skip=1)
    player.follow_movie(until=BEFORE_MUSHROOM + 7)
    first = player.steps[0].info
    assert player.info["score"] - first["score"] == 1000
    distance = max(step.info["x_pos"] for step in player.steps) - first["x_pos"]
    assert distance > 0
    assert sum(player.rewards) == pytest.approx(1000 / 100 + distance / 16)


def test_ground_pays_once():
    player = Player(reward=PIXELS)
    for buttons in [Button.RIGHT, Button.LEFT] * 3:
        player.press(buttons, steps=10)
    furthest = max(step.info["x_pos"] for step in player.steps)
    assert min(player.rewards) == 0
    assert sum(player.rewards) == pytest.approx(furthest - 40, abs=1)


def test_a_pipe_moves_mario_but_pays_nothing():
    player = Player(movie_snapshot(BEFORE_PIPE), reward=PIXELS, frame_skip=1)
    player.follow_movie(until=AFTER_PIPE)
    moves = np.diff([step.info["x_pos"] for step in player.steps])
    assert moves.min() < -800 and moves.max() > 2000
    assert not player.ended
    assert min(player.rewards) >= 0 and max(player.rewards) <= 4
    assert sum(player.rewards) > 150  # the room below has ground of its own


@pytest.mark.parametrize("level", ["4-4", "7-4", "8-4"])
def test_a_maze_loop_pays_only_on_its_first_turn(level):
    player = Player(levels=level, reward=PIXELS)
    player.glide(to_x=5000, y=48, most_steps=700)
    loops = np.flatnonzero(np.diff([step.info["x_pos"] for step in player.steps]) < -500)
    assert len(loops) >= 3
    assert min(player.rewards) >= 0 and max(player.rewards) <= 16
    assert sum(player.rewards[loops[0] + 1 :]) <= 16


@pytest.mark.parametrize("frame_skip", [1, 4, 7, 60])
def test_the_flag_is_seen_once_whatever_the_frame_skip(frame_skip):
    player = Player(before_flag(), frame_skip=frame_skip, reward=PIXELS | {"clear": 1000})
    player.press(RUN, steps=60)
    assert player.last.terminated and player.info["flag_get"]
    assert (player.info["stage"], player.info["levels_cleared"]) == (1, 1)
    assert 1000 < sum(player.rewards) < 1050


@pytest.mark.parametrize(("frame_skip", "early"), [(1, 3), (4, 1), (4, 2), (4, 3), (60, 2)])
def test_the_axe_is_seen_whatever_the_frame_skip(frame_skip, early):
    player = Player(movie_snapshot(AXE_OF_1_4 - early), frame_skip=frame_skip, reward=EVENTS)
    player.press(RUN, steps=10)
    assert player.last.terminated and player.info["flag_get"]
    assert sum(player.rewards) == 10


def test_a_vine_is_no_flag_and_the_fall_from_the_clouds_is_no_death():
    player = Player(levels="2-1", reward=EVENTS)
    player.glide(to_x=1300, y=32)
    player.press(0, steps=6)
    player.place(x=1328, y=90)
    player.ram[[AIRBORNE, Y_SPEED, SAFE_TIMER]] = 1, 0xFC, 50  # jumping into the vine's brick
    player.press(Button.A, steps=40)
    player.place(x=1320, y=32)
    player.press(Button.UP, steps=40)
    assert player.ram[ram.IN_CLOUDS]
    player.press(RUN, steps=150)
    assert not player.ram[ram.IN_CLOUDS]
    assert max(step.info["x_pos"] for step in player.steps) > 2500
    back = next(index for index, step in enumerate(player.steps) if step.info["x_pos"] > 2500)
    assert not any(step.reward or step.terminated for step in player.steps[: back + 1])
    assert not any(step.info["flag_get"] for step in player.steps)


def test_a_warp_ends_a_single_level_and_is_no_clear():
    player = through_warp_pipe()
    assert player.last.terminated and player.info["warped"]
    assert (player.info["flag_get"], player.info["levels_cleared"]) == (False, 0)
    assert sum(player.rewards) == -1


def test_a_warp_in_the_full_game_goes_on_and_is_no_clear():
    player = through_warp_pipe(full_game=True)
    assert not player.ended
    assert (player.info["world"], player.info["stage"], player.info["levels_cleared"]) == (4, 1, 0)
    assert sum(step.info["warped"] for step in player.steps) == 1
    assert not any(player.rewards)


def test_growing_takes_one_step():
    player = Player(movie_snapshot(BEFORE_MUSHROOM), frame_skip=1)
    player.follow_movie(until=BEFORE_MUSHROOM + 60)
    assert [step.info["status"] for step in player.steps] == ["small"] * 6 + ["tall"]


def test_a_pit_ends_the_episode_at_once():
    player = Player(reward=EVENTS)
    player.glide(to_x=1090, y=64)
    player.press(0, steps=2)
    player.place(x=1110, y=200)
    before = int(player.console["frame"])
    player.press(0, steps=20)
    assert player.last.terminated and sum(player.rewards) == -1
    assert player.console["frame"] - before < 30


def test_the_games_clock_running_out_is_a_death():
    player = Player(reward=EVENTS, frame_skip=60)
    player.press(0, steps=200)
    assert (player.last.terminated, player.last.truncated) == (True, False)
    assert (player.info["time"], sum(player.rewards)) == (0, -1)


def test_patience_truncates_and_new_ground_renews_it():
    player = Player(patience=10, reward=PIXELS | {"death": -1})
    player.press(0, steps=6)
    player.press(Button.RIGHT, steps=5)
    player.press(0, steps=100)
    assert (player.last.terminated, player.last.truncated) == (False, True)
    assert player.rewards[-11] > 0 and player.rewards[-10:] == [0] * 10


def test_the_full_game_has_three_lives():
    player = Player(full_game=True, reward=EVENTS)
    player.press(RUN, steps=300)
    deaths = [step for step in player.steps if step.reward]
    assert [(step.reward, step.terminated) for step in deaths] == [(-1, False)] * 2 + [(-1, True)]
    assert [(step.info["life"], step.info["x_pos"]) for step in deaths[:2]] == [(1, 40), (0, 40)]


def test_the_full_game_follows_the_movie_through_all_32_levels():
    start = movie_snapshot(FIRST_CONTROL)
    reward = PIXELS | {"clear": 1000}
    player = Player(start, full_game=True, frame_skip=1, observation="ram", reward=reward)
    player.follow_movie(until=len(movie().buttons))
    places = (f"{step.info['world']}-{step.info['stage']}" for step in player.steps)
    assert tuple(level for level, _ in itertools.groupby(places)) == LEVELS
    assert player.last.terminated and player.info["levels_cleared"] == 32
    assert sum(step.info["flag_get"] for step in player.steps) == 32
    assert sum(reward >= 1000 for reward in player.rewards) == 32
    assert max(reward % 1000 for reward in player.rewards) <= 16


def test_a_level_in_the_full_game_begins_as_it_does_alone():
    continuous = Player(before_flag(), full_game=True, show_actions=True)
    continuous.press_until(RUN, "flag_get", True)
    alone = Player(levels="1-2", show_actions=True)
    status_bar = range(4, 12)
    seen, expected = (np.delete(one.last.obs, status_bar, axis=1) for one in (continuous, alone))
    assert np.array_equal(seen, expected)


def test_a_new_life_can_jump_at_once_though_the_last_ended_with_a_held():
    player = Player(full_game=True)
    player.press_until(RUN | Button.A, "life", 1)
    ground = player.info["y_pos"]
    player.press(Button.A, steps=2)
    assert player.info["y_pos"] > ground


def test_a_loop_to_before_the_maps_start_does_not_spoil_the_furthest_point():
    player = Player(levels="4-4")
    player.ram[[ram.X_PAGE, ram.SCREEN_PAGE]] = 255
    player.press(RUN, steps=4)
    assert -256 < player.info["x_pos"] < 0
    assert player.env.simulation.states["furthest"].max() == 0
