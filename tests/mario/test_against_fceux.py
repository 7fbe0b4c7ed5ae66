"""All of RAM on every frame, and whole pictures, against FCEUX playing the same movie."""

import numpy as np
import pytest

from tests.mario.scenarios import SCENARIOS, hashes_of, in_fceux, in_ours, recorded_hashes
from warpzone.mario import ram

PAUSED, TIME_RAN_OUT = 0x776, 0x759


@pytest.mark.parametrize("name", SCENARIOS)
def test_the_hashes_that_were_recorded_from_fceux(name):
    assert hashes_of(*in_ours(SCENARIOS[name]())) == recorded_hashes(name)


def test_the_scenarios_hold_what_they_are_meant_to():
    memory, _ = in_ours(SCENARIOS["events"]())
    playing = memory[memory[:, ram.MODE] == ram.PLAYING]
    assert playing[:, PAUSED].any() and playing[:, TIME_RAN_OUT].any()
    assert set(playing[:, ram.LIVES]) == {0, 1, 2}
    assert ram.GAME_OVER in memory[:, ram.MODE]
    tour = SCENARIOS["tour"]()
    pictured = in_ours(tour)[0][tour.pictures]
    in_control = pictured[pictured[:, ram.PLAYER_STATE] == ram.CONTROLLED]
    assert set(in_control[:, ram.AREA_TYPE]) == {0, 1, 2, 3}


@pytest.mark.endurance
@pytest.mark.parametrize("name", SCENARIOS)
def test_fceux_itself_which_shows_where_a_difference_is(name, tmp_path):
    scenario = SCENARIOS[name]()
    their_ram, their_pictures = in_fceux(scenario, tmp_path)
    our_ram, our_pictures = in_ours(scenario)
    assert (our_ram.shape, our_pictures.shape) == (their_ram.shape, their_pictures.shape)
    assert np.argwhere(our_ram != their_ram)[:10].tolist() == [], "[frame, address] of differences"
    wrong = (our_pictures != their_pictures).any(axis=3).sum(axis=(1, 2))
    assert {frame: n for frame, n in zip(scenario.pictures, wrong, strict=True) if n} == {}
