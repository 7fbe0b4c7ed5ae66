"""The closeup, held to a slow one that is cut from the colour picture."""

import numpy as np
import pytest

from tests.mario.playing import RUN, Player, make
from warpzone.mario import ram
from warpzone.nes.buttons import Button

OLIVE, CREAM, SKY = (0x88, 0x70, 0), (0xFC, 0xD8, 0xA8), (0x5C, 0x94, 0xFC)


def slow_closeup(picture, size):
    def has(colour):
        return (picture == colour).all(2)

    mario = has(OLIVE) | has(CREAM)
    shades = np.where(mario, 255, ~has(SKY) * (picture @ [0.299, 0.587, 0.114]))
    lines, columns = np.nonzero(mario)
    x, y = ((columns.min() + columns.max() + 1) // 2, lines.max()) if mario.any() else (120, 100)
    window = np.pad(shades, 168)[168 + y - 72 :, 168 + x - 56 :][:168, :168]
    return window.reshape(size, 168 // size, size, -1).mean((1, 3))


@pytest.mark.parametrize("size", [42, 84])
def test_it_is_a_function_of_the_screen_alone(size):
    env = make(observation="closeup", size=size, levels="all", render_mode="rgb_array")
    env.action_space.seed(0)
    env.reset(seed=0)
    for step in range(200):
        obs, _, ended, *_ = env.step(env.action_space.sample())
        assert abs(obs[-1] - slow_closeup(env.render(), size)).max() < 2.5
        if ended or step % 20 == 19:
            env.reset()
            memory = env.simulation.states[0]["console"]["ram"]
            memory[[ram.POWER, ram.IS_SMALL]] = step % 3, step % 3 == 0


def test_mario_stays_in_one_place_as_he_runs_and_jumps():
    player = Player(observation="closeup")
    player.press(RUN, steps=6)
    player.press(RUN | Button.A, steps=6)
    assert player.ram[ram.FLIGHT]
    for step in player.steps:
        lines, columns = np.nonzero(step.obs[-1] == 255)
        assert abs(lines - 33).max() <= 4 and abs(columns - 28).max() <= 4
