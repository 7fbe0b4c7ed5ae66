"""Finding, starting and ending builds, with the stand-in player as a process of its own."""

import re
from pathlib import Path

import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from tests.unity.stand_in.build import write_build
from warpzone.errors import GameFailed, InputError
from warpzone.interop.unity.build import Build
from warpzone.interop.unity.env import UnityEnv
from warpzone.interop.unity.game import Unity

FILES = (
    "My Game.x86_64",
    "My Game.exe",
    "My Game.app/Contents/MacOS/Game",
    "Old.x86",
    "v1.2",
    "Folder/UnityCrashHandler64.exe",
    "Folder/Walker.exe",
)


@pytest.mark.parametrize(
    ("platform", "source", "program", "arguments"),
    [
        ("linux", "My Game.x86_64", 0, ()),
        ("linux", "My Game --scene 'a b'", 0, ("--scene", "a b")),
        ("linux", "'My Game.exe' -x", 0, ("-x",)),
        ("linux", "Old", 3, ()),
        ("linux", "v1.2", 4, ()),
        ("win32", r"My Game -logFile C:\a.log", 1, ("-logFile", r"C:\a.log")),
        ("win32", "Folder", 6, ()),
        ("darwin", "My Game.app/", 2, ()),
        ("darwin", "My Game", 2, ()),
    ],
)
def test_each_systems_program_is_found(tmp_path, monkeypatch, platform, source, program, arguments):
    monkeypatch.chdir(tmp_path)
    for file in map(Path, FILES):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch()
    assert Build.named(source, platform) == Build(tmp_path / FILES[program], arguments)


def test_what_is_no_build_is_left_alone_or_refused(tmp_path):
    assert not any(Unity.claim(name, {}) for name in ("CartPol-v1", "x" * 5000, "", "/", "."))
    with pytest.raises(InputError, match=r"no Unity build for this system at Gone\.x86_64$"):
        Unity.claim("Gone.x86_64 --level 2", {})
    (build := tmp_path / "Game.x86_64").write_text("#!/bin/sh\necho lacks a library; exit 127")
    with pytest.raises(InputError, match=r"cannot start .*chmod \+x"):
        Unity.claim(str(build), {})
    build.chmod(0o755)
    with pytest.raises(GameFailed, match="ended with status 127") as failure:
        Unity.claim(str(build), {})
    assert _log_of(failure).read_text() == "lacks a library\n"


def test_settings_alone_start_nothing_and_pass_no_argument(tmp_path):
    with pytest.raises(InputError, match="give --env"):
        Unity("unity/Grid").make_vector(1, {})
    (build := tmp_path / "Game.x86_64").write_text(f"#!/bin/sh\ntouch {tmp_path}/started")
    build.chmod(0o755)
    with pytest.raises(InputError, match=r"if you trust them, give --env '.*x86_64 -logFile mine'"):
        Unity.claim(str(build), {"arguments": ["-logFile", "mine"]})
    assert not (tmp_path / "started").exists()


def test_players_run_at_once_with_their_settings(open_game, logs, tmp_path):
    parameters = {
        "size": [{"value": 3, "until": {"threshold": 0, "min_lesson_length": 5}}, {"value": 4}],
        "a": {"uniform": [1, 2], "seed": 5},
        "b": {"gaussian": [3, 0.5]},
        "c": {"intervals": [[1, 2], [4, 8]]},
    }
    settings = {"players": 2, "areas": 3, "no_graphics": True, "time_scale": 7, "height": 90}
    env = open_game("grid", arguments="--agents 6", parameters=parameters, **settings)
    obs, info = env.reset(seed=0)
    ended = []
    for _ in range(40):
        towards = np.sign(obs[:, 2:] - obs[:, :2]).astype(int)
        obs, rewards, terminated, _, info = env.step(np.array([0, 2, 1])[towards])
        ended += rewards[terminated].tolist()
    assert 6 < env.num_envs <= 12
    assert min(ended) > 0.9
    statistics = {"game/Grid/Arrivals": len(ended), "game/Grid/Size": 4, "lesson/size": 1}
    assert env.take_statistics() == statistics
    assert info["action_mask"].shape == (env.num_envs, 6)

    (one,), (other,) = logs("seed")
    assert one != other
    assert logs("areas") == [[3], [3]]
    assert logs("engine")[0] == [[0, 84, 90], [1, 5], [2, 7], [3, -1], [4, 60]]
    told = [["size", 3], ["a", 0, 1, 2], ["b", 1, 3, 0.5], ["c", 2, 1, 2, 4, 8], ["size", 4]]
    assert logs("parameter") == [told, told]
    assert logs("unknown_channel") == [[], []]
    seeds, others = logs("sampler_seed")
    assert np.equal(seeds, others).tolist() == [True, False, False]
    words = " ".join(logs("arguments")[0][0])
    assert re.fullmatch(
        r"grid -nographics -batchmode --mlagents-port \d+ -logFile \S+ --agents 6", words
    )
    env.close()
    assert not list(tmp_path.glob("warpzone-unity-*"))


@pytest.mark.parametrize(
    ("fault", "words"), [("crash", "ended with status 3"), ("hang", "did not answer within 0.3 s")]
)
def test_a_player_that_fails_is_ended_and_its_log_named(open_game, fault, words):
    env = open_game("solo", "--fault", fault, "--after", 2)
    env.reset()
    env._players[0].connection._timeout = 0.3 if fault == "hang" else 60
    with pytest.raises(GameFailed, match=rf"^Solo\.x86_64 {words}") as failure:
        env.step(np.zeros((1, 2), int))
    assert "seed" in _log_of(failure).read_text()


def test_one_agent_is_a_gymnasium_environment(tmp_path):
    with UnityEnv(write_build(tmp_path, "solo")) as env:
        obs, info = env.reset(seed=3)
        for arrives in (True, False, True):
            rewards, over = [], False
            while not over:
                action = np.array([0, 2, 1])[np.sign(obs[2:] - obs[:2]).astype(int) * arrives]
                assert info["action_mask"].reshape(2, 3)[[0, 1], action].all()
                obs, reward, terminated, truncated, info = env.step(action)
                rewards, over = [*rewards, reward], terminated or truncated
            assert (terminated, truncated) == (arrives, not arrives)
            assert (obs[:2] == obs[2:]).all() == arrives
            # Three ticks pass between decisions, and one before an ending.
            owed = [-0.05] * (len(rewards) - 1) + [arrives - 0.05 / 3]
            assert rewards == pytest.approx(owed)
            obs, info = env.reset()


@pytest.mark.endurance
def test_gymnasiums_checker_passes_it_and_several_agents_are_refused(tmp_path):
    with UnityEnv(write_build(tmp_path, "camera", "--agents", 1), "rgb_array") as env:
        check_env(env)
    with pytest.raises(InputError, match="one agent, and 'Grid' has more"):
        UnityEnv(write_build(tmp_path, "grid"))


def _log_of(failure):
    return Path(str(failure.value).rpartition("; see ")[2])
