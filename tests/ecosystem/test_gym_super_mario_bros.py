"""What docs/gym-super-mario-bros.md promises that package's users."""

import importlib.util
import runpy
from pathlib import Path

import pytest

from tests.mario.playing import make
from warpzone.mario.actions import action_buttons

INFO = {"coins", "flag_get", "life", "score", "stage", "status", "time", "world", "x_pos", "y_pos"}


@pytest.mark.parametrize("name", ["RIGHT_ONLY", "SIMPLE_MOVEMENT", "COMPLEX_MOVEMENT"])
def test_the_action_sets_are_that_packages_own(name):
    # The package cannot be imported under NumPy 2, but this file of it can be run.
    package = importlib.util.find_spec("gym_super_mario_bros")
    if package is None:
        pytest.skip("gym-super-mario-bros is not installed")
    theirs = runpy.run_path(Path(package.origin).with_name("actions.py"))[name]
    assert action_buttons(theirs) == action_buttons(name.removesuffix("_MOVEMENT").lower())


def test_the_nearest_settings_give_every_frame_and_pay_by_the_pixel():
    reward = {"distance": 16, "clear": 0, "death": -15, "step": 0}
    env = make(observation="rgb", frame_skip=1, actions=[["right"], ["right", "A"]], reward=reward)
    obs, first = env.reset(seed=0)
    steps = [env.step(0) for _ in range(40)]
    assert obs.shape == (240, 256, 3) and first.keys() >= INFO
    assert sum(step[1] for step in steps) == steps[-1][4]["x_pos"] - first["x_pos"] > 0
