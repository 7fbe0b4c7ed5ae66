"""Sittings at a window that shows nothing, with events scripted frame by frame."""

import itertools
import signal

import gymnasium as gym
import numpy as np
import pygame as pg
import pytest

from tests.recordings import KART, MARIO, make_demonstrations
from warpzone.demos.episode import Episode
from warpzone.demos.store import load_demonstrations
from warpzone.envs.registry import game_of
from warpzone.errors import InputError
from warpzone.learners.loading import load_agent
from warpzone.mario.actions import ACTION_SETS
from warpzone.mario.scene import MarioScene
from warpzone.training.preset_files import read_preset
from warpzone.viewer.pacer import Pacer
from warpzone.viewer.play import play, settings_that_fit

ONE_SECOND = {"race_seconds": 1}


@pytest.fixture
def sit(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")

    def sit(env_id, settings, keys_by_frame, record=None, draw_every=10**9):
        frames, said = itertools.count(1), []

        def wait_for_frame(_):
            frame = next(frames)
            assert frame < 2000, "the window was never closed"
            for kind, key in keys_by_frame.get(frame, ()):
                pg.event.post(pg.Event(kind, key=key))
            return frame % draw_every == 0

        monkeypatch.setattr(Pacer, "wait_for_frame", wait_for_frame)
        play(game_of(env_id), settings, record, say=said.append)
        return said

    return sit


def hold(*keys):
    return [(pg.KEYDOWN, key) for key in keys]


def tap(key):
    return [(pg.KEYDOWN, key), (pg.KEYUP, key)]


def test_a_race_is_the_same_however_often_it_is_drawn(sit, tmp_path):
    script = {5: hold(pg.K_w), 19: tap(pg.K_a), 70: tap(pg.K_ESCAPE)}
    recordings = []
    for draw_every in (1, 7):
        sit(KART, ONE_SECOND, script, tmp_path / str(draw_every), draw_every)
        recordings.append(load_demonstrations(tmp_path / str(draw_every)).pairs())
    np.testing.assert_equal(*recordings)
    assert recordings[0][1].tolist() == [[1, int(step == 3), 0, 0] for step in range(10)]


def test_a_restarted_or_unfinished_episode_is_not_kept_and_a_pause_takes_no_steps(sit, tmp_path):
    script = {1: tap(pg.K_a), 20: tap(pg.K_r), 30: tap(pg.K_d), 33: tap(pg.K_p)}
    script |= {300: tap(pg.K_w), 500: tap(pg.K_w), 510: tap(pg.K_ESCAPE)}
    sit(KART, ONE_SECOND, script, tmp_path)
    (episode,) = load_demonstrations(tmp_path).episodes
    assert episode.actions[:3].tolist() == [[0, 2, 0, 0], [1, 0, 0, 0], [0, 0, 0, 0]]


def test_ctrl_c_in_the_middle_of_saving_loses_nothing(sit, tmp_path, monkeypatch):
    save, handler = Episode.save, signal.getsignal(signal.SIGINT)

    def interrupted_save(episode, path):
        signal.raise_signal(signal.SIGINT)
        save(episode, path)

    monkeypatch.setattr(Episode, "save", interrupted_save)
    sit(KART, ONE_SECOND, {1: hold(pg.K_w)}, tmp_path)
    assert len(load_demonstrations(tmp_path).episodes) == 1
    assert signal.getsignal(signal.SIGINT) is handler


def test_a_mario_recording_can_duck_and_replays(sit, tmp_path):
    sit(MARIO, {}, {1: hold(pg.K_RIGHT), 10: tap(pg.K_x), 250: tap(pg.K_ESCAPE)}, tmp_path)
    demos, env = load_demonstrations(tmp_path), gym.make(MARIO, actions="complex")
    (episode,) = demos.episodes
    assert "down" in ACTION_SETS[episode.environment.settings["actions"]]
    assert episode.actions[:5].tolist() == [1, 1, 1, 2, 1]
    assert (episode.source, episode.terminated) == ("person", True)
    assert episode.replays_in(env)


def test_quitting_a_full_game_keeps_it_once_a_level_is_cleared(sit, tmp_path, monkeypatch):
    step = MarioScene.step

    def step_in_the_second_level(scene, action):
        *rest, info = step(scene, action)
        return *rest, info | {"levels_cleared": 1}

    monkeypatch.setattr(MarioScene, "step", step_in_the_second_level)
    sit(MARIO, {"full_game": True}, {1: hold(pg.K_RIGHT), 30: tap(pg.K_ESCAPE)}, tmp_path)
    (episode,) = load_demonstrations(tmp_path).episodes
    assert (episode.terminated, episode.truncated) == (False, True)
    assert episode.replays_in(gym.make(MARIO, full_game=True, actions="complex"))


def test_a_recording_for_a_preset_fits_it(sit, tmp_path):
    script = {1: hold(pg.K_RIGHT), 250: tap(pg.K_ESCAPE)}
    sit(MARIO, settings_that_fit(game_of(MARIO), "mario", {}), script, tmp_path)
    settings = read_preset("mario").values["env"]
    env, demos = gym.make(MARIO, **settings), load_demonstrations(tmp_path)
    demos.check_fits(env.observation_space, env.action_space, MARIO, settings)
    assert "sticky" not in demos.episodes[0].environment.settings
    with pytest.raises(InputError, match=f"kart-scripted is for {KART}"):
        settings_that_fit(game_of(MARIO), "kart-scripted", {})


def test_more_is_recorded_as_what_a_folder_holds(sit, tmp_path):
    make_demonstrations("random", tmp_path, 1, 0, {"actions": "simple", "patience": 1}, MARIO)
    sit(MARIO, {}, {1: hold(pg.K_RIGHT), 250: tap(pg.K_ESCAPE)}, tmp_path)
    assert len(load_demonstrations(tmp_path).episodes) == 2


def test_a_recording_for_a_preset_can_enter_the_last_levels_pipes():
    assert settings_that_fit(game_of(MARIO), "mario", {"levels": "8-4"})["actions"] == "explorer"


def test_free_mario_is_played_until_escape(sit):
    (said,) = sit(MARIO, {}, {1: hold(pg.K_RIGHT, pg.K_z), 250: tap(pg.K_ESCAPE)})
    assert said.startswith("You died in 1-1")


def test_mario_has_no_ghost():
    with pytest.raises(InputError, match="Mario has none"):
        play(game_of(MARIO), {}, against=load_agent("kart-scripted"))
