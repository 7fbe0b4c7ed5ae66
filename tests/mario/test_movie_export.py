"""Games from power-on become movies that FCEUX itself plays in sync."""

import dataclasses

import numpy as np
import pytest

from tests.command import warpzone
from tests.mario.fceux import play_in_fceux
from tests.mario.playing import _EVERY_ACTION, Player, machine, make, movie
from tests.recordings import MARIO, make_demonstrations
from warpzone.demos.store import load_demonstrations
from warpzone.errors import InputError
from warpzone.mario import ram
from warpzone.mario.movies.exporting import episode_to_movie, play_into_movie
from warpzone.mario.movies.fm2 import read_movie
from warpzone.mario.movies.replay import play_movie

pytestmark = pytest.mark.needs_rom

NOISY = {"sticky": 0.25, "noop_max": 30}
LAST_MESSAGE = 0x719, 7  # the counter of the ending's lines, and its value once all are shown


def random_episode(folder, **settings):
    return make_demonstrations("random", folder, 1, 0, settings, env_id=MARIO).episodes[0]


def test_fceux_plays_an_agents_noisy_game_to_the_same_end(tmp_path):
    demos = make_demonstrations("mario", tmp_path / "demos", 1, 0, NOISY | {"full_game": True})
    (episode,) = demos.episodes
    assert episode.last_info["levels_cleared"] >= 1
    env = make(**episode.environment.settings)
    env.reset(seed=episode.seed)
    console, ours = env.simulation.states[0]["console"], {}
    for action in episode.actions:
        env.step(action)
        ours[int(console["frame"])] = console["ram"].copy()

    theirs, _ = play_in_fceux(tmp_path, episode_to_movie(episode), "pal-fceux")
    assert np.array_equal(theirs[list(ours)], list(ours.values()))
    assert theirs[-1, ram.MODE] == ram.GAME_OVER


def test_a_won_game_goes_on_to_the_ending():
    player, actions = Player(full_game=True, frame_skip=1, observation="ram"), []
    while not player.ended:
        actions.append(movie().buttons[player.console["frame"]])
        player.press(actions[-1])
    settings = {"full_game": True, "frame_skip": 1, "actions": _EVERY_ACTION}
    *_, console = play_movie(machine(), play_into_movie(settings, 0, actions)[0])
    memory = console["ram"]
    assert (ram.level(memory), memory[ram.MODE]) == (31, ram.VICTORY)
    assert memory[LAST_MESSAGE[0]] == LAST_MESSAGE[1]


def test_a_later_level_is_refused(tmp_path):
    with pytest.raises(InputError, match="does not start from power-on"):
        episode_to_movie(random_episode(tmp_path, levels="2-1", patience=5))


def test_an_episode_that_does_not_replay_is_refused(tmp_path):
    episode = random_episode(tmp_path, patience=5)
    with pytest.raises(InputError, match="do not lead to its rewards"):
        episode_to_movie(dataclasses.replace(episode, rewards=episode.rewards + 1))
    with pytest.raises(InputError, match="without a seed"):
        episode_to_movie(dataclasses.replace(episode, seed=None))


def test_the_command_writes_the_best_game_and_overwrites_nothing(tmp_path):
    demos, out = tmp_path / "demos", tmp_path / "game.fm2"
    make_game = "demos", "make", "random", "--env", MARIO, "--full-game", "--set", "patience=5"
    warpzone(*make_game, "--episodes", 3, "--out", demos)
    episodes = load_demonstrations(demos).episodes
    best = np.argmax([episode.rewards.sum() for episode in episodes])
    assert f"episode {best + 1} " in warpzone("demos", "export", demos, "--out", out).out
    assert "already exists" in warpzone("demos", "export", demos, "--out", out, "--episode", 1).err
    assert np.array_equal(read_movie(out).buttons, episode_to_movie(episodes[best]).buttons)
