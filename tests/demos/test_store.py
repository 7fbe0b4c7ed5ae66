import dataclasses
import subprocess
import sys

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.spaces import Box, Dict, Discrete, MultiBinary, MultiDiscrete, Tuple

from tests.demos.samples import SPACES, assert_same, sampled_episode
from warpzone.common.spaces import stack
from warpzone.common.storage import Archive
from warpzone.common.trees import merged
from warpzone.demos.environment import Environment
from warpzone.demos.recorder import Recorder
from warpzone.demos.store import EpisodeWriter, load_demonstrations
from warpzone.errors import InputError
from warpzone.mario.settings import MarioSettings

MARIO, KART = "warpzone/Mario-v0", "warpzone/Kart-v0"
COUNTER = Environment("Counter-v0", {}, Box(0, 100, (2,)), Discrete(100))


def counting(steps, environment=COUNTER, start=0):
    """Sees n, answers n and earns n, all through one reused buffer."""
    obs = np.full(environment.observation_space.shape, start, environment.observation_space.dtype)
    recorder = Recorder(environment, "scripted", 7, obs)
    for number in range(start, start + steps):
        obs[:] = number + 1
        recorder.add(np.full(environment.action_space.shape, number), number, obs)
    return recorder.finish(False, True, {"score": np.int32(3), "picture": obs})


def saved(folder, *episodes):
    writer = EpisodeWriter(folder, episodes[0].environment)
    return [writer.add(episode) for episode in episodes]


def test_each_action_is_paired_with_what_it_was_taken_on(tmp_path):
    saved(tmp_path, counting(3), counting(2, start=10))
    observations, actions, episode_index = load_demonstrations(tmp_path).pairs()
    assert observations[:, 0].tolist() == actions.tolist() == [0, 1, 2, 10, 11]
    assert episode_index.tolist() == [0, 0, 0, 1, 1]


@pytest.mark.parametrize(
    "action_space",
    [Discrete(9), MultiDiscrete([4, 5]), Box(np.float32([-1, -np.inf]), np.float32([5, 9]))],
)
def test_an_episode_comes_back_whole(tmp_path, action_space):
    environment = Environment("Counter-v0", {"file": tmp_path}, Box(0, 9, (2,)), action_space)
    (file,) = saved(tmp_path, counting(3, environment))
    (episode,) = load_demonstrations(file).episodes
    assert episode.environment == dataclasses.replace(environment, settings={"file": str(tmp_path)})
    assert episode.observations[:, 0].tolist() == [0, 1, 2, 3]
    assert episode.rewards.tolist() == [0, 1, 2]
    assert episode.actions.shape == (3, *action_space.shape)
    assert (episode.terminated, episode.truncated) == (False, True)
    assert (episode.source, episode.seed, episode.last_info) == ("scripted", 7, {"score": 3})


def test_stacked_frames_are_stored_once_and_without_loss(tmp_path):
    noise = np.random.default_rng(0).integers(256, size=(104, 84, 84), dtype=np.uint8)
    stacks = np.array([noise[step : step + 4] for step in range(101)])
    environment = Environment("Noise-v0", {}, Box(0, 255, (4, 84, 84), np.uint8), Discrete(2))
    recorder = Recorder(environment, "random", 0, stacks[0])
    for obs in stacks[1:]:
        recorder.add(0, 0, obs)
    (file,) = saved(tmp_path, recorder.finish(True, False, {}))
    assert file.stat().st_size < 1.02 * noise.nbytes
    np.testing.assert_array_equal(load_demonstrations(tmp_path).episodes[0].observations, stacks)


def test_writers_never_overwrite_and_drafts_are_ignored(tmp_path):
    writers = [EpisodeWriter(tmp_path, COUNTER) for _ in range(2)]
    for writer in writers:
        writer.add(counting(1))
    saved(tmp_path, counting(2))
    (tmp_path / ".draft-1-episode.safetensors").write_text("half")
    assert [len(episode) for episode in load_demonstrations(tmp_path).episodes] == [1, 1, 2]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"id": KART}, f"{MARIO}, not {KART}"),
        ({"observation_space": Box(0, 100, (3,))}, r"observations in .*\(2,\).*not .*\(3,\)"),
        ({"action_space": Discrete(7)}, r"Discrete\(100\), not Discrete\(7\)"),
        ({"settings": {"actions": ["left", "A"]}}, r'actions=\["A", "left"\], not \["left", "A"\]'),
        ({"settings": {"actions": ["A", "left"], "frame_skip": 2}}, "frame_skip=4, not 2"),
        ({"settings": {"actions": ["A", "left"], "show_actions": True}}, "show_actions=false"),
    ],
)
def test_a_difference_is_named(tmp_path, change, message):
    ours = dataclasses.replace(COUNTER, id=MARIO, settings={"actions": ["A", "left"]})
    other = dataclasses.replace(ours, **change)
    saved(tmp_path, counting(1, ours))
    with pytest.raises(InputError, match=message):
        load_demonstrations(tmp_path).check_fits(
            other.observation_space, other.action_space, other.id, other.settings
        )
    with pytest.raises(InputError, match=message):
        EpisodeWriter(tmp_path, other)
    counting(1, other).save(tmp_path / "0-copied-in.safetensors")
    with pytest.raises(InputError, match=message):
        load_demonstrations(tmp_path)


def test_another_level_and_spelled_out_defaults_fit():
    ours = dataclasses.replace(COUNTER, id=MARIO, settings={"levels": "1-1"})
    complete = MarioSettings.parse({"levels": "4-2", "sticky": 0.25}).model_dump()
    assert ours.difference_from(dataclasses.replace(ours, settings=complete)) is None


@pytest.mark.parametrize("space", SPACES, ids=str)
def test_every_space_comes_back_as_observations_and_as_actions(tmp_path, space):
    episode, observations, actions, masks = sampled_episode(space, space)
    saved(tmp_path, episode, episode)
    demos = load_demonstrations(tmp_path)
    loaded = demos.episodes[0]
    assert loaded.environment == episode.environment
    assert_same(loaded.observations, stack(observations))
    assert_same(loaded.actions, stack(actions))
    np.testing.assert_equal(loaded.action_masks, masks)
    assert_same(demos.pairs()[:2], (stack(2 * observations[:-1]), stack(2 * actions)))


def test_masks_allow_what_was_taken_and_everything_where_there_was_none(tmp_path):
    space = Tuple([Box(0, 1, (1,)), Discrete(3, start=5), MultiBinary(1)])
    environment = dataclasses.replace(COUNTER, action_space=space)
    masked, free = (Recorder(environment, "person", 0, [0, 0]) for _ in range(2))
    masked.add(([0], 6, [1]), 0, [0, 0], [1, 0, 0, 0, 1])
    masked.add(([0], 5, [0]), 0, [0, 0])
    free.add(([0], 5, [0]), np.ones(1), [0, 0])
    saved(tmp_path, free.finish(True, False, {}))
    assert load_demonstrations(tmp_path).action_masks() is None
    saved(tmp_path, masked.finish(True, False, {}))
    masks = load_demonstrations(tmp_path).action_masks()
    assert masks.tolist() == [[1, 1, 1, 1, 1], [1, 1, 0, 0, 1], [1, 1, 1, 1, 1]]


@pytest.mark.parametrize("space", [Discrete(2), MultiDiscrete([3, 2]), MultiBinary(2)])
def test_a_discrete_observation_outside_its_space_is_refused(space):
    recorder = Recorder(Environment("A-v0", {}, space, Discrete(1)), "person", 0, space.sample())
    recorder.add(0, 0, np.full(space.shape, 2))
    with pytest.raises(InputError, match="an observation outside"):
        recorder.finish(True, False, {}).check()


def test_actions_in_another_order_do_not_fit():
    parts = [("a", Discrete(2)), ("b", Discrete(3))]
    ours, other = (dataclasses.replace(COUNTER, action_space=Dict(p)) for p in (parts, parts[::-1]))
    assert "in the order ['a', 'b'], not ['b', 'a']" in ours.difference_from(other)


def test_episodes_are_added_all_or_none(tmp_path):
    unreadable = dataclasses.replace(counting(1), rewards=np.array([np.inf]))
    (earlier,) = saved(tmp_path, counting(1))
    with pytest.raises(InputError):
        EpisodeWriter(tmp_path, COUNTER).add_all([counting(2), unreadable])
    assert list(tmp_path.iterdir()) == [earlier]


def test_a_last_info_may_hold_anything(tmp_path):
    recorder = Recorder(COUNTER, "person", 0, [0, 0])
    recorder.add(0, 0, [0, 0])
    kept = {0: 1.5, "a/b": np.array(2), "won": np.True_, "event": "won"}
    others = {"b": b"x", "c": 1j, "n": None, "l": [[0], []], "d": {"e": np.ones(2)}, "o": object()}
    saved(tmp_path, recorder.finish(True, False, kept | others))
    (episode,) = load_demonstrations(tmp_path).episodes
    assert episode.last_info == {"0": 1.5, "a/b": 2, "won": True, "event": "won"}


def test_an_episode_that_could_not_be_read_is_not_added(tmp_path):
    recorder = Recorder(COUNTER, "person", 0, [0, 0])
    recorder.add(0, np.nan, [0, 0])
    with pytest.raises(InputError, match="reward that is not finite"):
        saved(tmp_path, recorder.finish(True, False, {}))
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize(
    "damage",
    [
        {"actions": {"0": np.array([0, 1, 100])}},
        {"actions": {"0": np.array([0.0, 1, 2])}},
        {"actions": {"1": np.array([0, 1, 2])}},
        {"action_masks": np.ones((3, 99), bool)},
        {"rewards": np.array([0, np.nan, 0])},
        {"rewards": np.zeros(2)},
        {"observations": {"0": {"frame_indices": np.full((4, 1), 2**31, np.uint32)}}},
        {"observations": {"0": {"frame_indices": np.full((4, 1), 9, np.uint32)}}},
        {"observations": {"0": {"frames": np.zeros(20, np.uint8)}}},
        {"environment": None},
        {"source": "nobody"},
    ],
)
def test_a_damaged_episode_is_named(tmp_path, damage):
    (file,) = saved(tmp_path, counting(3))
    archive = Archive("demonstration", 2)
    archive.save(file, merged(archive.load(file), damage))
    with pytest.raises(InputError, match=f"{file.name} is damaged"):
        load_demonstrations(tmp_path)


def test_unusable_paths_and_spaces_are_refused(tmp_path):
    with pytest.raises(InputError, match="no demonstrations"):
        load_demonstrations(tmp_path / "missing")
    Archive("demonstration", 3).save(tmp_path / "new.safetensors", {})
    with pytest.raises(InputError, match="version 3"):
        load_demonstrations(tmp_path)
    with pytest.raises(InputError, match="as a folder"):
        EpisodeWriter(tmp_path / "new.safetensors", COUNTER)
    with pytest.raises(InputError, match="observations must be a Box"):
        Environment("Lake-v0", {}, gym.spaces.Text(4), Discrete(4))


def test_reading_demonstrations_loads_neither_torch_nor_a_game():
    code = "import sys, warpzone.demos.store; print({'torch', 'numba'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
