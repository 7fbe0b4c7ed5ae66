"""Stable Retro playing 1-1 into stacks of four grey 84x84 frames.

It drives the emulator directly, which is quicker than `retro.make` and wrappers, and fetches only
the last frame of each step.
"""

import os

import cv2
import gymnasium as gym
import numpy as np
import stable_retro
from common import Turns, at_random, serve

BUTTONS = ["B", None, "SELECT", "START", "UP", "DOWN", "LEFT", "RIGHT", "A"]
ACTIONS = ["", "RIGHT", "RIGHT A", "RIGHT B", "RIGHT A B", "A", "LEFT"]
PLAYER_STATE, Y_SCREEN, MODE, MODE_TASK, SPEED = 0x0E, 0xB5, 0x770, 0x772, 0x57
IN_A_LEVEL = [1, 3, 8]
DYING, LOSING_LIFE = 11, 6


def mask(names: str) -> np.ndarray:
    return np.array([button in names.split() for button in BUTTONS], np.uint8)


class Mario(gym.Env):
    observation_space = gym.spaces.Box(0, 255, (4, 84, 84), np.uint8)
    action_space = gym.spaces.Discrete(len(ACTIONS))

    def __init__(self) -> None:
        cv2.setNumThreads(1)
        self.masks = [mask(names) for names in ACTIONS]
        self.emulator = stable_retro.RetroEmulator(os.environ["WARPZONE_ROM"])
        self.data = stable_retro.data.GameData()
        self.emulator.configure_data(self.data)
        for names, frames in [("", 60), ("START", 2), ("", 200)]:
            self.play(mask(names), frames)
        assert [self.peek(at) for at in (MODE, MODE_TASK, PLAYER_STATE)] == IN_A_LEVEL
        self.start = self.emulator.get_state()
        self.stack = np.zeros(self.observation_space.shape, np.uint8)

    def play(self, buttons: np.ndarray, frames: int) -> None:
        self.emulator.set_button_mask(buttons, 0)
        for _ in range(frames):
            self.emulator.step()

    def peek(self, address: int, kind: str = "|u1") -> int:
        return self.data.memory.extract(address, kind)

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> tuple:
        self.emulator.set_state(self.start)
        return self.stack, {}

    def step(self, action: int) -> tuple:
        self.play(self.masks[action], 4)
        grey = cv2.cvtColor(self.emulator.get_screen(), cv2.COLOR_RGB2GRAY)
        small = cv2.resize(grey, (84, 84), interpolation=cv2.INTER_AREA)
        self.stack = np.concatenate([self.stack[1:], small[None]])
        died = self.peek(PLAYER_STATE) in (DYING, LOSING_LIFE) or self.peek(Y_SCREEN) > 1
        return self.stack, self.peek(SPEED, "|i1") / 64, died, False, {}


def play(turns: Turns) -> None:
    turns.play(at_random(Mario()))


if __name__ == "__main__":
    serve(globals())
