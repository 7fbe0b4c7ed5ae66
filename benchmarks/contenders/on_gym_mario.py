"""gym-super-mario-bros playing 1-1, four frames a step. It is spared resizing and stacking."""

import gym_super_mario_bros
from common import Turns, at_random, serve
from gym_super_mario_bros.actions import SIMPLE_MOVEMENT
from nes_py.wrappers import JoypadSpace


def play(turns: Turns) -> None:
    env = JoypadSpace(gym_super_mario_bros.make("SuperMarioBros-1-1-v0"), SIMPLE_MOVEMENT)
    turns.play(at_random(env, repeats=4))


if __name__ == "__main__":
    serve(globals())
