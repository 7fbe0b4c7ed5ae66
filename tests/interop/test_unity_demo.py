"""Unity's own `.demo` files, and small ones in its newer layout."""

import io
import struct

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from tests.command import warpzone
from tests.interop.unity_records import camera, demo_bytes, record, uncompressed, vector
from tests.outside import shared_file
from warpzone.demos.store import load_demonstrations
from warpzone.errors import InputError
from warpzone.interop.unity.demo_file import read_unity_demo
from warpzone.interop.unity.messages import Brain, Record

# Behaviour, episodes, steps, and the mean reward that Unity wrote into the file's header.
REAL_FILES = {
    "Expert3DBall.demo": ("3DBallLearning", 1, 548, 54.8),
    "ExpertBasic.demo": ("BasicLearning", 11, 72, 0.844),
    "ExpertPyramid.demo": ("Pyramids", 10, 1741, 1.626),
    "ExpertTennis.demo": ("TennisLearning", 3, 1205, 0.997),
    "test.demo": ("3DBall", 22, 2122, 9.7),
    "test4.demo": ("3DBall", 1, 24, 2.4),
    "testdcvis.demo": ("VisualFoodCollectorLearning", 1, 37, 0),
}


def real(name):
    return shared_file(f"mlagents/{name}")


def read(folder, data):
    (folder / "a.demo").write_bytes(data)
    return read_unity_demo(folder / "a.demo")


TWO_EPISODES = [
    record(vector(10), vector(0, 1)),
    record(vector(11), vector(0, 1), action=1, reward=0.5),
    record(vector(12), vector(0, 1), action=2, reward=2, done=True),
    record(vector(20), vector(0, 1)),
    record(vector(21), vector(0, 1), action=3, reward=1, done=True, timed_out=True),
]


def test_every_real_file_is_listed():
    assert {file.name for file in real("").glob("*.demo")} == set(REAL_FILES)


@pytest.mark.parametrize("name", REAL_FILES)
def test_real_files_import(tmp_path, name):
    behaviour, count, steps, mean_reward = REAL_FILES[name]
    assert warpzone("demos", "import", real(name), "--out", tmp_path).status == 0
    episodes = load_demonstrations(tmp_path).episodes
    assert episodes[0].environment.id == f"unity/{behaviour}"
    assert (len(episodes), sum(map(len, episodes))) == (count, steps)
    # Unity also counts a reward that comes before an episode's first decision.
    assert np.mean([e.rewards.sum() for e in episodes]) == pytest.approx(mean_reward, rel=0.01)


def tilt_correlation(episodes):
    """In 3DBall, the first action turns the platform, and the first number seen is its angle."""
    turns = np.concatenate([np.diff(episode.observations[:, 0]) for episode in episodes])
    actions = np.concatenate([episode.actions[:, 0] for episode in episodes])
    return np.corrcoef(turns, actions)[0, 1]


@pytest.mark.parametrize(
    ("name", "wrong_lag"), [("test.demo", 0), ("test4.demo", 0), ("Expert3DBall.demo", 1)]
)
def test_each_action_causes_the_change_that_follows_it(name, wrong_lag):
    assert tilt_correlation(read_unity_demo(real(name))) > 0.99
    assert tilt_correlation(read_unity_demo(real(name), wrong_lag)) < 0


def test_a_converted_file_starts_an_episode_on_the_record_that_ends_the_last():
    *whole, _ = read_unity_demo(real("ExpertBasic.demo"))
    for episode in whole:
        assert episode.observations[:-1].argmax(axis=1).tolist() == list(range(10, 17))
        assert episode.terminated and episode.rewards[-1] == pytest.approx(0.99)


def test_a_real_camera_is_decoded_as_pillow_does():
    data = real("testdcvis.demo").read_bytes()
    expected = np.array(Image.open(io.BytesIO(data[data.index(b"\x89PNG") :])).convert("RGB"))
    (episode,) = read_unity_demo(real("testdcvis.demo"))
    np.testing.assert_array_equal(episode.observations[0], expected.transpose(2, 0, 1))


def test_actions_rewards_and_ends_come_from_the_next_record(tmp_path):
    first, second = read(tmp_path, demo_bytes(TWO_EPISODES))
    assert first.environment.settings == {"observation_shapes": [[1], [2]]}
    assert first.observations.tolist() == [[10, 0, 1], [11, 0, 1], [12, 0, 1]]
    assert (first.actions.tolist(), first.rewards.tolist()) == ([[1], [2]], [0.5, 2])
    assert (second.observations[:, 0].tolist(), second.actions.tolist()) == ([20, 21], [[3]])
    assert [(e.terminated, e.truncated) for e in (first, second)] == [(True, False), (False, True)]


def test_the_newer_fields_have_unitys_numbers():
    # ActionSpec is field 9 of BrainParameters, and AgentAction is field 2 of a record.
    brain = Brain.FromString(bytes([9 << 3 | 2, 6, 1 << 3, 5, 3 << 3 | 2, 2, 3, 2]))
    assert (brain.actions.continuous, brain.actions.branches) == (5, [3, 2])
    action = bytes([6 << 3 | 2, 4]) + struct.pack("<f", 0.5) + bytes([7 << 3 | 2, 1, 2])
    parsed = Record.FromString(bytes([2 << 3 | 2, len(action)]) + action).action
    assert (parsed.continuous, parsed.discrete) == ([0.5], [2])


def test_a_grey_camera_with_channels_first(tmp_path):
    picture = np.arange(20 * 30, dtype=np.uint8).reshape(20, 30)
    (episode,) = read(tmp_path, demo_bytes([record(camera(picture, [1, 20, 30]))] * 2))
    np.testing.assert_array_equal(episode.observations[0], [picture])


def test_a_mask_stays_with_the_observation_that_it_came_with(tmp_path):
    forbidden = [True, False, False, True], [False, True, False, False], [True] * 4
    records = [
        record(vector(n), action=n, forbidden_actions=mask) for n, mask in enumerate(forbidden)
    ]
    (episode,) = read(tmp_path, demo_bytes(records))
    assert episode.actions.tolist() == [[1], [2]]
    assert episode.action_masks.tolist() == [[0, 1, 1, 0], [1, 0, 1, 1]]


def test_a_camera_beside_a_vector_with_both_kinds_of_action():
    (episode,) = read_unity_demo(shared_file("mlagents-more/testhybridvis.demo"))
    assert episode.environment.settings == {"observation_shapes": [[3, 84, 84], [1]]}
    shapes = {key: rows.shape for key, rows in episode.observations.items()}
    assert shapes == {"camera_0": (25, 3, 84, 84), "vector": (25, 1)}
    assert episode.actions["continuous"][0] == pytest.approx([-0.294903, 0.969268, -1], abs=1e-6)
    assert episode.actions["discrete"].shape == (24, 1)


def test_a_camera_without_compression_is_a_picture(tmp_path):
    (episode,) = read(tmp_path, demo_bytes([record(uncompressed(np.full((20, 20, 3), 0.25)))] * 2))
    np.testing.assert_array_equal(episode.observations, np.full((2, 3, 20, 20), 64, np.uint8))


def test_a_crashed_recording_keeps_its_whole_records(tmp_path, caplog):
    (episode,) = read(tmp_path, demo_bytes(TWO_EPISODES, count=0)[:-3])
    assert len(episode) == 2 and "never closed" in caplog.text


BLACK = np.zeros((20, 20, 3), np.uint8)


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b"", "not an ML-Agents demonstration"),
        (b"version https://git-lfs.github.com/spec/v1\n" * 3, "not an ML-Agents demonstration"),
        (demo_bytes([]), "no steps"),
        (demo_bytes(TWO_EPISODES)[:-3], "only 4 of its 5 records"),
        (demo_bytes(TWO_EPISODES, actions={"branches": [2]}), "action outside"),
        (demo_bytes(TWO_EPISODES, actions={"branches": [4], "continuous": 1}), "does not fit"),
        (demo_bytes([record(vector(1)), record(vector(np.nan))]), "not finite"),
        (demo_bytes([record(vector(1)), record(vector(1, 2))]), "same sensors"),
        (demo_bytes([record(camera(BLACK, [6, 20, 20]))] * 2), "camera of shape"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals_name_the_file_and_the_cause(tmp_path, data, reason):
    with pytest.raises(InputError, match=rf"a\.demo .*{reason}"):
        read(tmp_path, data)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.booleans(), st.lists(st.tuples(st.integers(0), st.integers(0, 255)), max_size=3))
def test_damage_gives_episodes_or_one_line(tmp_path_factory, has_camera, changes):
    records = [record(camera(BLACK, [3, 20, 20]))] * 2 if has_camera else TWO_EPISODES
    data = bytearray(demo_bytes(records))
    for place, byte in changes:
        data[place % len(data)] = byte
    try:
        episodes = read(tmp_path_factory.getbasetemp(), data)
    except InputError as error:
        assert "\n" not in str(error)
    else:
        assert all(len(episode.observations) == len(episode) + 1 for episode in episodes)
