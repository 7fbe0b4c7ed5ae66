"""The `warpzone` command on a real X server, with real key events."""

import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import gymnasium as gym
import pytest

import warpzone
from tests.outside import program
from warpzone.demos.store import load_demonstrations

XVFB, XDOTOOL = program("Xvfb"), program("xdotool")
PATIENCE_SECONDS = 120
KEYS = "keydown w key a sleep 0.25 key Right sleep 0.25 key space key u sleep 0.25 keyup w"


@contextmanager
def running(*command, **options):
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


@pytest.fixture
def desktop():
    """Environment variables that lead to a new X server."""
    with running(XVFB, "-displayfd", "1", "-screen", "0", "1024x768x24", "-noreset") as server:
        display = f":{server.stdout.readline().strip()}"
        yield os.environ | {"DISPLAY": display, "SDL_VIDEODRIVER": "x11"}


def test_a_race_played_with_keys_is_recorded_replays_and_is_cloned(desktop, tmp_path):
    folder = tmp_path / "demos"
    command = Path(sys.executable).with_name("warpzone"), "play", "kart", "--record", folder
    with running(
        *command, "--against", "kart-scripted", "--set", "race_seconds=2", env=desktop
    ) as game:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not list(folder.glob("episode-*")):
            assert time.monotonic() < deadline and game.poll() is None
            # With no window manager, keys go to the window under the pointer, once it is there.
            subprocess.run([XDOTOOL, *KEYS.split()], env=desktop, check=True)
        game.send_signal(signal.SIGINT)
        assert "Saved as episode 1" in game.communicate(timeout=PATIENCE_SECONDS)[0]
        assert game.returncode == 0

    episode = load_demonstrations(folder).episodes[0]
    assert (len(episode), episode.source) == (20, "person")
    assert episode.actions.max(axis=0).tolist() == [1, 2, 1, 1]
    assert episode.replays_in(gym.make(episode.environment.id, **episode.environment.settings))

    warpzone.train("kart-imitation", demos=folder, steps=0, out=tmp_path / "run")
    observations, actions, _ = load_demonstrations(folder).pairs()
    cloned, _ = warpzone.load(tmp_path / "run").predict(observations, deterministic=True)
    assert (cloned == actions).mean() > 0.6
