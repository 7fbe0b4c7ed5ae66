"""FCEUX movies become episodes that mean what the environment's own do."""

import json
import zipfile

import numpy as np
import pytest

from tests.command import warpzone
from tests.mario.playing import MOVIE, RUN, make, movie
from tests.outside import EUROPEAN_MD5, shared_file
from tests.recordings import MARIO
from warpzone.demos.store import load_demonstrations
from warpzone.mario.levels import LEVELS
from warpzone.mario.movies.exporting import play_into_movie
from warpzone.mario.movies.fm2 import POWER_CYCLE, SOFT_RESET, Movie, write_movie
from warpzone.mario.movies.importing import movie_to_episodes
from warpzone.nes.buttons import Button
from warpzone.training.preset_files import read_preset

pytestmark = pytest.mark.needs_rom

BEGIN = [0] * 34 + [Button.START] + [0] * 137  # Mario answers to the next frame's buttons
FIRST_AXE = 6162


def movie_file(folder, buttons, commands=None):
    buttons = np.array(buttons, np.uint8)
    write_movie(folder / "game.fm2", Movie(EUROPEAN_MD5, True, buttons, commands or {}))
    return folder / "game.fm2"


def ends(episodes):
    return ["ended" if episode.terminated else "cut" for episode in episodes]


def test_the_32_level_movie_is_32_cleared_levels(tmp_path):
    result = warpzone("demos", "import", shared_file(MOVIE), "--out", tmp_path, "--like", "mario")
    episodes = load_demonstrations(tmp_path).episodes
    infos = [episode.last_info for episode in episodes]
    assert tuple(f"{info['world']}-{info['stage']}" for info in infos) == LEVELS
    assert all(info["flag_get"] for info in infos) and ends(episodes) == ["ended"] * 32
    assert json.loads(warpzone("demos", "info", tmp_path, "--json").out)["won"] == 32
    assert "right+left+B (194)" in result.err and "within a frame skip" in result.err

    settings = read_preset("mario").values["env"]
    env = make(**settings)
    load_demonstrations(tmp_path).check_fits(
        env.observation_space, env.action_space, MARIO, settings
    )


def test_another_revision_is_refused_naming_both(tmp_path):
    ntsc = shared_file("fceux/other-revision-ntsc.fm2.zip")
    result = warpzone("demos", "import", ntsc, "--out", tmp_path / "demos")
    assert result.status == 1 and "(NTSC)" in result.err and "(PAL)" in result.err
    assert not (tmp_path / "demos").exists()


@pytest.mark.parametrize("observation", ["grey", "surroundings"])
def test_buttons_that_fit_give_the_environments_own_episodes(tmp_path, caplog, observation):
    settings = {"observation": observation, "show_actions": True, "frame_skip": 3}
    env, rng = make(**settings, full_game=True), np.random.default_rng(0)
    seen, actions, rewards, is_over = [env.reset(seed=0)[0]], [], [], False
    while not is_over:
        actions.append(rng.integers(1, 5))
        obs, reward, is_over, *_ = env.step(actions[-1])
        seen.append(obs)
        rewards.append(reward)
    write_movie(tmp_path / "a.fm2", play_into_movie(settings | {"full_game": True}, 0, actions)[0])

    lives = movie_to_episodes(tmp_path / "a.fm2", settings)
    assert ends(lives) == ["ended"] * 3 and "lost" not in caplog.text
    np.testing.assert_array_equal(np.concatenate([e.observations[:-1] for e in lives]), seen[:-1])
    np.testing.assert_array_equal(np.concatenate([e.actions for e in lives]), actions)
    np.testing.assert_allclose(np.concatenate([e.rewards for e in lives]), rewards, atol=1e-6)


def test_the_nearest_action_is_chosen_and_the_loss_is_counted(tmp_path, caplog):
    jump = RUN | Button.A
    steps = [[RUN] * 4, [RUN, jump, jump, jump], [Button.B] * 4, [Button.LEFT | Button.B] * 4]
    path = movie_file(tmp_path, BEGIN + [buttons for step in steps for buttons in step])
    (episode,) = movie_to_episodes(path, {"actions": "runner"})
    assert episode.actions.tolist() == [1, 2, 0, 3] and episode.truncated
    assert "8 of 16 (50.0%) frames" in caplog.text and "lacks: B (4), left+B (4)" in caplog.text
    assert "1 of 4 (25.0%) steps" in caplog.text


def test_the_advice_for_losing_nothing_works_on_a_zipped_movie(tmp_path):
    with zipfile.ZipFile(tmp_path / "Run.ZIP", "w") as archive:
        archive.write(movie_file(tmp_path, movie().buttons[:1200]), "run.fm2")
    command = "demos", "import", tmp_path / "Run.ZIP", "--out"
    advice = warpzone(*command, tmp_path / "lossy").err.partition("To lose nothing:")[2]
    result = warpzone(*command, tmp_path / "exact", *advice.replace('"', "").split())
    assert "Every button" in result.err
    (episode,) = load_demonstrations(tmp_path / "exact").episodes
    assert episode.last_info["flag_get"]
    env = make(**episode.environment.settings)
    env.reset(seed=0)
    assert [env.step(action)[4] for action in episode.actions][-1]["flag_get"]


@pytest.mark.parametrize("command", [SOFT_RESET, POWER_CYCLE])
def test_a_reset_cuts_an_episode_and_a_pause_is_left_out(tmp_path, command):
    first = BEGIN + [RUN] * 20
    pause = [Button.START, *[Button.LEFT] * 99, Button.START]
    second = BEGIN + [0] * 30 + [RUN] * 10 + pause + [RUN] * 10
    path = movie_file(tmp_path, first + second, {len(first): command})
    episodes = movie_to_episodes(path, {"frame_skip": 1})
    assert ends(episodes) == ["cut", "cut"]
    pressed = [episode.actions[episode.actions > 0].tolist() for episode in episodes]
    assert pressed == [[3] * 20] * 2  # right+B


def test_a_speedrun_that_stops_in_mid_air_still_reaches_the_axe(tmp_path):
    buttons = np.trim_zeros(movie().buttons[:FIRST_AXE], "b")
    assert len(buttons) < FIRST_AXE - 5
    episodes = movie_to_episodes(movie_file(tmp_path, buttons), {})
    assert [episode.last_info["flag_get"] for episode in episodes] == [True] * 4


@pytest.mark.parametrize(
    ("flags", "reason"),
    [
        ([], "never reaches a level"),
        (["--like", "kart"], "is for warpzone/Kart-v0"),
        (["--set", "sticky=0.25"], "not 'sticky'"),
        (["--set", "frame_skip=0"], "frame_skip"),
        (["--lag", "1"], "--lag is only for"),
    ],
)
def test_refusals(tmp_path, flags, reason):
    # The title screen plays a game by itself after a while, which is no demonstration.
    path = movie_file(tmp_path, [0] * 1500)
    result = warpzone("demos", "import", path, "--out", tmp_path / "demos", *flags)
    assert result.status == 1 and reason in result.err
