"""Unity's records as spaces, observations, masks and actions."""

import numpy as np
import pytest
from gymnasium.spaces import Box, Dict, MultiDiscrete

from tests.interop.unity_records import camera, uncompressed, vector
from warpzone.interop.unity.messages import Action, AgentInfo, Brain, Message
from warpzone.interop.unity.sensors import Actuators, Sensors

FIRST, SECOND = np.random.default_rng(0).integers(0, 256, (2, 20, 30, 3), np.uint8)
PLANES = np.concatenate([FIRST, SECOND], axis=2).transpose(2, 0, 1)
GREYS = PLANES.reshape(2, 3, 20, 30).mean(axis=1).round()


def seen(*sensors):
    infos = [AgentInfo(observations=sensors)] * 2
    own = Sensors.of(infos)
    return own, own.observations(infos)


@pytest.mark.parametrize(
    ("sensor", "expected"),
    [
        (camera(FIRST, [3, 20, 30]), PLANES[:3]),
        (camera(FIRST, [20, 30, 3]), PLANES[:3]),
        (camera(FIRST, [1, 20, 30]), GREYS[:1]),
        (camera([FIRST, SECOND], [4, 20, 30]), PLANES[:4]),
        (camera([FIRST, SECOND], [2, 20, 30], channel_map=[0, 0, 0, 1, 1, 1]), GREYS),
        (camera([FIRST, SECOND], [20, 30, 2], channel_map=[1, -1, -1, -1, 0, -1]), PLANES[[4, 0]]),
        (uncompressed(FIRST / 255), PLANES[:3]),
        (uncompressed(PLANES / 255), PLANES),
        (uncompressed(np.tile(FIRST, 7) / 255, dimension_properties=[2, 2, 1]), [*PLANES[:3]] * 7),
    ],
)
def test_every_way_of_sending_a_camera_gives_bytes_with_the_channels_first(sensor, expected):
    sensors, batch = seen(sensor)
    assert sensors.space == Box(0, 255, np.shape(expected), np.uint8)
    assert sensors.shapes == [list(np.shape(expected))] and batch.dtype == np.uint8
    np.testing.assert_array_equal(batch, [expected] * 2)


def test_cameras_beside_vectors_make_a_dictionary():
    eyes = camera(FIRST, [3, 20, 30]), camera(SECOND, [3, 20, 30])
    entities = uncompressed(np.array([[3, 4], [5, 6]]))
    sensors, batch = seen(vector(1, 2), eyes[0], vector(), entities, eyes[1])
    assert sensors.shapes == [[2], [3, 20, 30], [2, 2], [3, 20, 30]]
    assert list(sensors.space) == ["camera_1", "camera_3", "vector"]
    assert Sensors.behind(sensors.space, sensors.shapes).space == sensors.space
    assert sensors.space.contains({key: rows[0] for key, rows in batch.items()})
    assert batch["vector"].tolist() == [[1, 2, 3, 4, 5, 6]] * 2
    np.testing.assert_array_equal(batch["camera_3"][0], PLANES[3:])
    assert [len(rows) for rows in sensors.observations([]).values()] == [0, 0, 0]


def test_grids_that_are_no_pictures_stay_numbers():
    np.testing.assert_array_equal(seen(uncompressed(PLANES))[1][0], PLANES.ravel())
    small = seen(camera(FIRST[:5, :5], [3, 5, 5]))[1][0]
    np.testing.assert_allclose(small, PLANES[:3, :5, :5].ravel() / 255, rtol=1e-6)


@pytest.mark.parametrize(
    ("first", "later", "reason"),
    [
        ([vector(1)], [vector(1, 2)], "same sensors"),
        ([vector(1)], [vector(1), vector(2)], "same sensors"),
        ([vector(1)], [vector(np.inf)], "not finite"),
        ([], [], "must hold 1 to"),
        ([{"shape": [2**20, 2**20]}], [], "sensor of shape"),
        ([{"shape": [3, 20, 30], "png": b"GIF89a"}], [], "not a PNG"),
        ([uncompressed(PLANES / 255)], [uncompressed(PLANES)], "outside 0 to 1"),
        ([camera(FIRST, [3, 20, 30])], [camera(FIRST[1:], [3, 20, 30])], "another shape"),
        ([camera(FIRST, [4, 20, 30])], None, "do not hold the channels"),
        ([camera(FIRST, [2, 20, 30], channel_map=[0, 2, 2])], None, "do not hold the channels"),
    ],
)
def test_nonsense_is_named(first, later, reason):
    with pytest.raises(ValueError, match=reason):
        sensors = Sensors.of([AgentInfo(observations=first)])
        sensors.observations([AgentInfo(observations=first if later is None else later)])


def test_a_mask_allows_what_unitys_does_not_forbid():
    forbidden = [0, 1, 1, 1, 0], [], [1, 1], [1, 1, 1, 0, 1]
    infos = [AgentInfo(forbidden_actions=map(bool, own)) for own in forbidden]
    expected = [[1, 0, 0, 0, 1], [1] * 5, [1] * 5, [1, 1, 1, 1, 0]]
    assert Actuators(0, (3, 2)).masks(infos).tolist() == expected
    assert Actuators(2, ()).masks(infos).shape == (4, 0)


BOX, CHOICES = Box(-1, 1, (2,), np.float32), MultiDiscrete([3, 2])


@pytest.mark.parametrize(
    ("brain", "space"),
    [
        ({"actions": {"continuous": 2}}, BOX),
        ({"old_action_sizes": [2], "old_is_continuous": 1}, BOX),
        ({"old_action_sizes": [3, 2]}, CHOICES),
        (
            {"actions": {"continuous": 2, "branches": [3, 2]}},
            Dict(continuous=BOX, discrete=CHOICES),
        ),
    ],
)
def test_actions_come_back_as_they_were_sent(brain, space):
    actuators = Actuators.of(Brain(**brain))
    assert actuators.space == space
    both = {"continuous": np.float32([[0.5, -1], [0, 1]]), "discrete": np.array([[2, 0], [1, 1]])}
    actions = both["continuous"] if space == BOX else both["discrete"] if space == CHOICES else both
    messages = Message().input.step.behaviours.add().actions.values
    actuators.write(actions, messages)
    np.testing.assert_equal(actuators.read(messages), actions)
    np.testing.assert_equal(actuators.read([Action(old=one.old) for one in messages]), actions)
