"""Minari itself reads what we write, and writes what we read."""

import json

import gymnasium as gym
import h5py
import minari
import numpy as np
import pytest
from gymnasium.spaces import Discrete, MultiDiscrete
from minari.data_collector import EpisodeBuffer

from tests.command import needs_rom, warpzone
from tests.demos.samples import SPACES, assert_same, sampled_episode
from tests.outside import shared_file
from tests.recordings import make_demonstrations
from warpzone.common.spaces import stack
from warpzone.demos.store import load_demonstrations
from warpzone.errors import InputError
from warpzone.interop import hdf5_check, minari_dataset
from warpzone.learners.loading import load_agent

MARIO, KART = "warpzone/Mario-v0", "warpzone/Kart-v0"
TAXI = next(name for name in gym.registry if name.startswith("Taxi"))
pytestmark = pytest.mark.filterwarnings("ignore:.*(is set to|env_spec is) None")


@pytest.fixture(autouse=True)
def store(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "store"))
    monkeypatch.chdir(tmp_path)
    return tmp_path / "store"


def succeed(*words):
    result = warpzone(*words)
    assert result.status == 0, result.err
    return result


def collect(env, dataset_id, policy=None, episodes=2, **options):
    env = minari.DataCollector(env, **options)
    env.action_space.seed(0)
    for seed in range(episodes):
        obs, ends = env.reset(seed=seed)[0], [False]
        while not any(ends):
            obs, _, *ends, _ = env.step(policy(obs) if policy else env.action_space.sample())
    dataset = env.create_dataset(dataset_id)
    env.close()
    return dataset


def assert_same_steps(ours, theirs):
    for episode, stored in zip(ours, theirs, strict=True):
        np.testing.assert_array_equal(episode.observations, stored.observations)
        np.testing.assert_array_equal(episode.actions, stored.actions)
        np.testing.assert_array_equal(episode.rewards, stored.rewards)
        before = [False] * (len(episode) - 1)
        assert stored.terminations.tolist() == [*before, episode.terminated]
        assert stored.truncations.tolist() == [*before, episode.truncated]


def assert_same_files(one, other):
    for ours, back in zip(*(load_demonstrations(f).episodes for f in (one, other)), strict=True):
        assert_same_episode(ours, back)


def assert_same_episode(ours, back):
    np.testing.assert_equal(vars(back) | {"frames": 0}, vars(ours) | {"frames": 0})
    assert_same((ours.observations, ours.actions), (back.observations, back.actions))


@pytest.fixture(autouse=True)
def no_trial_reading(monkeypatch, request):
    """It starts a process each time."""
    if "hdf5" not in request.node.name:
        monkeypatch.setattr(minari_dataset, "hdf5_fault", lambda *_: None)


@pytest.mark.parametrize("space", SPACES, ids=str)
def test_every_space_and_its_masks_go_to_minari_and_back(space, tmp_path, caplog):
    episode, observations, actions, masks = sampled_episode(space, space)
    minari_dataset.write_local_dataset("any-v0", [episode])
    dataset = minari.load_dataset("any-v0")
    assert dataset.observation_space == dataset.action_space == space
    assert_same(
        (dataset[0].observations, dataset[0].actions), (stack(observations), stack(actions))
    )
    if masks is not None:
        np.testing.assert_array_equal(dataset[0].infos["action_mask"][:-1], masks)
    (back,) = minari_dataset.read_dataset(dataset.storage.data_path, None, {})
    assert_same_episode(episode, back)
    assert not caplog.records


def test_each_action_gets_the_mask_that_came_with_its_observation():
    env = gym.make(TAXI, max_episode_steps=20)
    collect(env, "taxi-v0", record_infos=True)
    succeed("demos", "import", "taxi-v0", "--out", "demos")
    episode = load_demonstrations("demos").episodes[0]
    expected = [env.unwrapped.action_mask(state) for state in episode.observations[:-1]]
    assert len(np.unique(expected, axis=0)) > 1
    np.testing.assert_array_equal(episode.action_masks, expected)


def test_a_mask_for_each_branch_is_joined_in_order(tmp_path):
    masks = np.random.default_rng(0).integers(2, size=(2, 24), dtype=np.int8)
    steps = EpisodeBuffer(
        observations=[0, 0],
        actions=np.zeros((1, 12), int),
        rewards=[0.0],
        terminations=[True],
        truncations=[False],
        infos={"action_mask": tuple(np.split(masks, 12, axis=1))},
    )
    spaces = {"observation_space": Discrete(1), "action_space": MultiDiscrete([2] * 12)}
    minari.create_dataset_from_buffers("branches-v0", [steps], **spaces)
    succeed("demos", "import", "branches-v0", "--out", "demos")
    np.testing.assert_array_equal(load_demonstrations("demos").episodes[0].action_masks, masks[:1])


def test_we_read_nested_spaces_that_minari_collected():
    dataset = collect(gym.make("Blackjack-v1"), "cards-v0")
    succeed("demos", "import", "cards-v0", "--out", "demos")
    episodes = load_demonstrations("demos").episodes
    assert_same_steps(episodes, dataset)
    assert episodes[0].replays_in(gym.make("Blackjack-v1"))


def test_a_key_that_hdf5_would_take_for_a_path_is_refused(tmp_path):
    episode, *_ = sampled_episode(gym.spaces.Dict({"a/b": SPACES[0]}), SPACES[0])
    with pytest.raises(InputError, match="key 'a/b'"):
        minari_dataset.write_dataset(tmp_path / "set", [episode])


def test_an_empty_folder_is_filled_and_nothing_is_replaced(tmp_path):
    episodes = [sampled_episode(SPACES[0], SPACES[0])[0]]
    (tmp_path / "set").mkdir()
    minari_dataset.write_dataset(tmp_path / "set", episodes)
    assert len(minari.MinariDataset(tmp_path / "set/data")) == 1
    for taken in ("set", "set/data/metadata.json"):
        with pytest.raises(InputError, match="already exists"):
            minari_dataset.write_dataset(tmp_path / taken, episodes)


@pytest.mark.parametrize(
    ("env_id", "settings"),
    [
        # Minari takes colour frames for pictures, and would store them as JPEG.
        pytest.param(MARIO, {"observation": "rgb", "patience": 2}, marks=needs_rom),
        pytest.param(MARIO, {"levels": "1-2", "sticky": 0.25, "patience": 2}, marks=needs_rom),
        (KART, {"track": "meadow", "race_seconds": 2}),
        ("CartPole-v1", {}),
        ("Pendulum-v1", {}),
    ],
)
def test_minari_loads_identical_frames_and_they_come_back_whole(env_id, settings):
    ours = make_demonstrations("random", "ours", 2, 0, settings, env_id=env_id).episodes
    succeed("demos", "export", "ours", "--id", "games/random-v0")
    assert list(minari.list_local_datasets()) == ["games/random-v0"]
    dataset = minari.load_dataset("games/random-v0")
    assert_same_steps(ours, dataset)
    assert ours[0].replays_in(dataset.recover_environment())

    succeed("demos", "import", "games/random-v0", "--out", "back")
    assert_same_files("ours", "back")


def test_a_unity_behaviour_goes_through_a_folder(tmp_path):
    succeed("demos", "import", shared_file("mlagents/testdcvis.demo"), "--out", "ours")
    succeed("demos", "export", "ours", "--format", "minari", "--out", "my data")
    dataset = minari.MinariDataset(tmp_path / "my data" / "data")
    assert dataset.spec.dataset_id == "my_data-v0"
    assert_same_steps(load_demonstrations("ours").episodes, dataset)
    succeed("demos", "import", "my data", "--out", "back")
    assert_same_files("ours", "back")

    again = warpzone("demos", "export", "ours", "--out", "my data")
    assert again.status == 1 and "already exists" in again.err
    assert {path.name for path in tmp_path.iterdir()} - {"store"} == {"ours", "my data", "back"}


def test_we_train_from_a_dataset_that_minari_wrote(tmp_path):
    def expert(obs):
        return int(obs[3] > 0)

    dataset = collect(gym.make("CartPole-v1"), "cartpole/expert-v0", expert)
    succeed("demos", "import", "cartpole/expert-v0", "--out", "demos")
    demos = load_demonstrations("demos")
    assert_same_steps(demos.episodes, dataset)
    assert demos.episodes[1].replays_in(gym.make("CartPole-v1"))

    recipe = {"env_id": "CartPole-v1", "steps": 0, "ppo": {"bc": {"epochs": 40, "rate": 0.01}}}
    (tmp_path / "clone.yaml").write_text(json.dumps(recipe))
    succeed("train", "clone.yaml", "--demos", "demos", "--out", "run")
    observations, actions, _ = demos.pairs()
    assert np.mean(load_agent("run").predict(observations, deterministic=True)[0] == actions) > 0.9


@needs_rom
def test_what_minari_or_we_drop_is_said():
    env = gym.make(MARIO, observation="rgb", patience=2)
    dataset = collect(gym.wrappers.ClipReward(env, -1, 1), "jpeg-v0", record_infos=True)
    notes = succeed("demos", "import", "jpeg-v0", "--out", "demos").err
    assert all(word in notes for word in ("JPEG", "ClipReward", "only each episode's last"))
    episodes = load_demonstrations("demos").episodes
    assert_same_steps(episodes, dataset)
    assert episodes[0].environment.settings == {"observation": "rgb", "patience": 2}
    assert episodes[0].last_info.items() >= {"status": "small", "flag_get": False}.items()


def bare_dataset(observation_space=None, **changes):
    """One that names no environment."""
    steps = {
        "observations": np.zeros((3, 4), np.float32),
        "actions": [0, 1],
        "rewards": [1.0, 1.0],
        "terminations": [False, True],
        "truncations": [False, False],
    }
    env = gym.make("CartPole-v1")
    spaces = {
        "observation_space": observation_space or env.observation_space,
        "action_space": env.action_space,
    }
    minari.create_dataset_from_buffers("bare-v0", [EpisodeBuffer(**steps | changes)], **spaces)


def refusal():
    result = warpzone("demos", "import", "bare-v0", "--out", "demos")
    assert result.status == 1 and "bare-v0" in result.err and "\n" not in result.err
    return result.err


def test_the_user_can_name_the_environment():
    bare_dataset()
    assert "minari/bare-v0" in succeed("demos", "import", "bare-v0", "--out", "a").out
    succeed("demos", "import", "bare-v0", "--out", "b", "--env", "CartPole-v1")
    assert load_demonstrations("b").episodes[0].environment.id == "CartPole-v1"


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"actions": [0, 2]}, "action outside"),
        ({"actions": [0, 0.5]}, "whole number"),
        ({"rewards": [1.0, np.nan]}, "not finite"),
        ({"observations": np.zeros((2, 4), np.float32)}, "an observation in its space"),
    ],
)
def test_steps_that_cannot_be_learned_from_are_refused(tmp_path, changes, reason):
    bare_dataset(**changes)
    assert reason in refusal()
    assert not (tmp_path / "demos").exists()


def test_other_spaces_are_refused_by_name():
    bare_dataset(gym.spaces.Text(4), observations=["a", "b", "c"])
    assert "not Text(1, 4" in refusal()


def test_a_cut_hdf5_file_is_refused(store):
    bare_dataset()
    file = store / "bare-v0/data/main_data.hdf5"
    file.write_bytes(file.read_bytes()[:1000])
    assert "unreadable" in refusal()


def test_a_dataset_cannot_have_its_own_code_run(tmp_path, store):
    bare_dataset()
    file = store / "bare-v0/data/metadata.json"
    metadata = json.loads(file.read_text())
    spec = gym.envs.registration.EnvSpec("A-v0", "os:mkdir", kwargs={"path": "ran"})
    del metadata["action_space"]
    file.write_text(json.dumps(metadata | {"env_spec": spec.to_json()}))
    assert "does not state" in refusal()
    assert not (tmp_path / "ran").exists()


def test_a_file_that_hangs_the_hdf5_library_or_names_another_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(hdf5_check, "_SECONDS_FOR_AN_ITEM", 2)
    make_demonstrations("random", tmp_path / "demos", 1, env_id="CartPole-v1")
    succeed("demos", "export", "demos", "--out", "set-v0")
    file = tmp_path / "set-v0/data/main_data.hdf5"
    sound = file.read_bytes()
    heap = sound.index(b"GCOL") + 16  # an object of no size there is read for ever
    file.write_bytes(sound[:heap] + bytes(16) + sound[heap + 16 :])
    assert "main_data.hdf5 is unreadable" in warpzone("demos", "import", "set-v0", "--out", "a").err

    file.write_bytes(sound)
    with h5py.File(file, "r+") as opened:
        opened.create_dataset("more", (4,), "u1", external=[("mine.txt", 0, 4)])
    assert "kept in another file" in warpzone("demos", "import", "set-v0", "--out", "a").err
