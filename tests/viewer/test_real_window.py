"""The `warpzone` command on a real X server, with real key events."""

import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from PIL import ImageGrab

import warpzone
from tests.outside import program
from warpzone.demos.store import load_demonstrations
from warpzone.kart.drawing.models import PAINTS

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


def test_a_race_of_eight_is_played_to_its_results_screen(desktop, tmp_path):
    ring = 17 * np.exp(2j * np.pi * np.arange(30) / 30)
    (tmp_path / "ring.csv").write_text("".join(f"{at.real},{at.imag}\n" for at in ring))
    command = Path(sys.executable).with_name("warpzone"), "play", "kart", "--karts", "8"
    options = "--against", "kart-scripted", "--track", tmp_path / "ring.csv", "--set", "laps=1"

    def wait_until(is_shown, keys=""):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not is_shown(np.array(ImageGrab.grab(xdisplay=desktop["DISPLAY"]))):
            assert time.monotonic() < deadline and game.poll() is None
            subprocess.run([XDOTOOL, *keys.split(), "sleep", "0.5"], env=desktop, check=True)

    def has_results(screen):
        """One column of pixels runs through the dots of all eight karts."""
        columns = screen[:, 250:400]
        return np.all([(columns == paint).all(2).any(0) for _, paint in PAINTS], axis=0).any()

    with running(*command, *options, env=desktop) as game:
        wait_until(np.any)
        wait_until(has_results, "keydown w keydown a")
        game.send_signal(signal.SIGINT)
        assert " of 8 on ring in " in game.communicate(timeout=PATIENCE_SECONDS)[0]
        assert game.returncode == 0
