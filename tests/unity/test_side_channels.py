"""Curricula and statistics."""

import random
import struct

import pytest

from tests.unity.stand_in.player import STATISTICS
from warpzone.errors import InputError
from warpzone.interop.unity.curriculum import Curriculum
from warpzone.interop.unity.game import Unity
from warpzone.interop.unity.settings import UnitySettings
from warpzone.interop.unity.side_channels import Statistics


def curriculum(*criteria):
    lessons = [{"value": value, "until": until} for value, until in enumerate([*criteria, None])]
    return Curriculum(UnitySettings.parse({"parameters": {"size": lessons, "mass": 2}}).parameters)


def test_a_lesson_needs_enough_episodes_of_its_own_above_the_threshold():
    until = {"threshold": 1, "min_lesson_length": 2, "signal_smoothing": False}
    own = curriculum(until, until)
    moves = [own.advance([reward]) for reward in (9, -9, 1, 1, 1.5, 9, 9, 9, 9)]
    assert moves == [[], [], [], [], ["size"], [], ["size"], [], []]
    assert own.values() == {"size": 2, "mass": 2}


def test_smoothing_keeps_a_quarter_of_the_last_measure_also_across_a_resume():
    own, resumed = (curriculum({"threshold": 0.95}) for _ in range(2))
    assert not own.advance([1])  # 0.75
    resumed.restore(own.state())
    assert not resumed.advance([1])  # 0.9375
    assert resumed.advance([1])  # 0.984
    own.restore(resumed.state())
    assert own.values()["size"] == 1
    for wrong in ({"lessons": [2]}, {"lessons": [0, 0]}, {"rewards": "x"}, {"smoothed": None}):
        with pytest.raises(InputError, match="lessons"):
            own.restore(resumed.state() | wrong)


def test_progress_ends_a_lesson_and_nothing_counts_until_a_required_reset():
    own = curriculum({"measure": "progress", "threshold": 0.5, "require_reset": True}, {})
    own.progress = 0.5
    assert not own.advance([9])
    own.progress = 0.6
    assert own.advance([])
    assert own.must_reset
    assert not own.advance([9])


def test_an_agent_is_measured_in_the_last_lesson():
    lessons = [{"value": 1, "until": {}}, {"value": {"uniform": [2, 3]}}]
    played = Unity().for_playing({"parameters": {"size": lessons}})
    assert UnitySettings.parse(played).parameters["size"].uniform == (2, 3)


@pytest.mark.parametrize(
    "parameters",
    [
        {"a": 1e39},
        {"é": 1},
        {"a": {"uniform": [2, 1]}},
        {"a": {"uniform": [1, 2], "gaussian": [1, 2]}},
        {"a": []},
        {"a": [{"value": 1}, {"value": 2}]},
    ],
)
def test_parameters_that_a_game_could_not_take_are_refused(parameters):
    with pytest.raises(InputError, match=r"^parameters\."):
        UnitySettings.parse({"parameters": parameters})


def frame(name, value, kind, channel=STATISTICS.bytes_le):
    body = struct.pack(f"<i{len(name)}sfi", len(name), name, value, kind)
    return channel + struct.pack("<i", len(body)) + body


def test_statistics_are_combined_as_the_game_asks():
    own = Statistics()
    kinds = enumerate((b"mean", b"latest", b"sum", b"histo\x1bgram"))
    own.read(b"".join(frame(name, value, kind) for kind, name in kinds for value in (1, 4)))
    own.read(frame(b"mean", float("nan"), 0) + frame(b"mean", 9, 0, channel=bytes(16)))
    assert own.take() == {"mean": 2.5, "latest": 4, "sum": 5, "histo?gram": 2.5}
    assert own.take() == {}


def test_damaged_side_channels_are_read_or_refused():
    rng, whole, refused = random.Random(0), frame(b"a", 1, 0) + frame(b"bb", 2, 1), 0
    for _ in range(2000):
        data = bytearray(whole[: rng.randrange(1, 2 * len(whole))])
        data[rng.randrange(len(data))] = rng.randrange(256)
        try:
            Statistics().read(bytes(data))
        except ValueError as error:
            refused += "cut short" in str(error)
    assert 0 < refused < 2000
