"""All of RAM on every frame, and whole pictures, against FCEUX playing the same movie."""

import dataclasses

import numpy as np
import pytest

from tests.mario.fceux import play_in_fceux
from tests.mario.playing import RUN, machine, movie
from tests.outside import EUROPEAN_MD5
from warpzone.mario import ram
from warpzone.mario.movies.fm2 import POWER_CYCLE, SOFT_RESET, Movie
from warpzone.mario.movies.replay import play_movie
from warpzone.mario.starts import machine_for
from warpzone.nes.buttons import Button
from warpzone.nes.cartridge import TIMINGS

PAUSED, TIME_RAN_OUT = 0x776, 0x759
CUT_THE_CLOCK = {400: ram.TIME_DIGITS, 401: ram.TIME_DIGITS + 1}  # saves 8,000 frames of waiting
WATER_LEVEL_FRAME = 9200  # by then the 32-level movie has been in every type of area


def eventful_movie():
    rng = np.random.default_rng(0)

    def hold(buttons, frames):
        return [buttons] * frames

    def at_random(frames):
        held = rng.integers(256, size=frames // 10) & ~int(Button.START)
        return list((held | Button.RIGHT * (rng.random(len(held)) < 0.7)).repeat(10))

    begin = hold(0, 50) + hold(Button.START, 1) + hold(0, 200)
    pause = (hold(Button.START, 1) + hold(Button.A, 60)) * 2
    # One life is lost to the clock, and two to the first enemy.
    lost_game = begin + pause + hold(0, 700) + hold(RUN, 1400)
    second, third = begin + at_random(1000), begin + at_random(500)
    commands = {len(lost_game): SOFT_RESET, len(lost_game + second): POWER_CYCLE}
    return Movie(EUROPEAN_MD5, True, np.array(lost_game + second + third, np.uint8), commands)


def assert_same_ram(ours, theirs):
    assert ours.shape == theirs.shape
    assert np.argwhere(ours != theirs)[:10].tolist() == [], "[frame, address] of differences"


@pytest.mark.parametrize("timing", ["pal-fceux", "pal"])
def test_pauses_deaths_time_outs_game_over_resets_and_random_play(tmp_path, timing):
    events = eventful_movie()
    theirs, _ = play_in_fceux(tmp_path, events, timing, zeroes=CUT_THE_CLOCK.items())
    timed, ours = machine_for(machine().cartridge, TIMINGS[timing]), []
    for frame, console in enumerate(play_movie(timed, events)):
        if frame in CUT_THE_CLOCK:
            console["ram"][CUT_THE_CLOCK[frame]] = 0
        ours.append(console["ram"].copy())
    assert_same_ram(np.array(ours), theirs)
    playing = theirs[theirs[:, ram.MODE] == ram.PLAYING]
    assert playing[:, PAUSED].any() and playing[:, TIME_RAN_OUT].any()
    assert set(playing[:, ram.LIVES]) == {0, 1, 2}
    assert ram.GAME_OVER in theirs[:, ram.MODE]


def test_pictures_of_overworld_underground_castle_and_water(tmp_path):
    opening = dataclasses.replace(movie(), buttons=movie().buttons[:WATER_LEVEL_FRAME])
    frames = range(50, WATER_LEVEL_FRAME + 1, 50)
    theirs, screens = play_in_fceux(tmp_path, opening, "pal-fceux", frames)
    ours, pictures = [], []
    for frame, console in enumerate(play_movie(machine(), opening)):
        ours.append(console["ram"].copy())
        if frame in frames:
            pictures.append(machine().picture(console))
    assert_same_ram(np.array(ours), theirs)
    assert set(theirs[frames, ram.AREA_TYPE]) == {0, 1, 2, 3}
    # The palette has six bits a channel. FCEUX fills the other two, and we leave them at 0.
    wrong = (np.array(pictures) != screens & 0xFC).any(axis=3).sum(axis=(1, 2))
    assert {frame: count for frame, count in zip(frames, wrong, strict=True) if count} == {}
