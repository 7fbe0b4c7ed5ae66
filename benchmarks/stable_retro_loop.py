"""A bare Stable Retro loop, which mario_env.py runs in a virtual environment of its own.

Given a ROM, it reads a number of seconds from each line of input and answers with steps/s. It
drives the emulator directly, which is quicker than `retro.make` and wrappers, and fetches only
the last frame of each step.
"""

import sys
import time

import cv2
import numpy as np
import stable_retro

BUTTONS = ["B", None, "SELECT", "START", "UP", "DOWN", "LEFT", "RIGHT", "A"]
ACTIONS = ["", "RIGHT", "RIGHT A", "RIGHT B", "RIGHT A B", "A", "LEFT"]
PLAYER_STATE, Y_SCREEN, MODE, MODE_TASK = 0x0E, 0xB5, 0x770, 0x772
IN_A_LEVEL = [1, 3, 8]
DYING, LOSING_LIFE = 11, 6


def mask(names: str) -> np.ndarray:
    return np.array([button in names.split() for button in BUTTONS], np.uint8)


class Game:
    def __init__(self, rom: str) -> None:
        self.emulator = stable_retro.RetroEmulator(rom)
        self.data = stable_retro.data.GameData()
        self.emulator.configure_data(self.data)
        for names, frames in [("", 60), ("START", 2), ("", 200)]:
            self.play(mask(names), frames)
        assert [self.peek(at) for at in (MODE, MODE_TASK, PLAYER_STATE)] == IN_A_LEVEL
        self.start = self.emulator.get_state()
        self.stack = np.zeros((4, 84, 84), np.uint8)

    def play(self, buttons: np.ndarray, frames: int) -> None:
        self.emulator.set_button_mask(buttons, 0)
        for _ in range(frames):
            self.emulator.step()

    def peek(self, address: int) -> int:
        return self.data.memory.extract(address, "|u1")

    def step(self, buttons: np.ndarray) -> np.ndarray:
        self.play(buttons, 4)
        grey = cv2.cvtColor(self.emulator.get_screen(), cv2.COLOR_RGB2GRAY)
        small = cv2.resize(grey, (84, 84), interpolation=cv2.INTER_AREA)
        self.stack = np.concatenate([self.stack[1:], small[None]])
        if self.peek(PLAYER_STATE) in (DYING, LOSING_LIFE) or self.peek(Y_SCREEN) > 1:
            self.emulator.set_state(self.start)
        return self.stack


def main() -> None:
    cv2.setNumThreads(1)
    game, rng = Game(sys.argv[1]), np.random.default_rng()
    masks = [mask(names) for names in ACTIONS]
    for line in sys.stdin:
        steps, started = 0, time.perf_counter()
        while (elapsed := time.perf_counter() - started) < float(line):
            game.step(masks[rng.integers(len(masks))])
            steps += 1
        print(steps / elapsed, flush=True)


if __name__ == "__main__":
    main()
