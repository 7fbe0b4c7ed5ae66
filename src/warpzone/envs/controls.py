"""Which key or gamepad button does what, and the action that a handful of them stands for."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pygame as pg

from warpzone.envs.inputs import Input, keys, pad, stick
from warpzone.kart import state as kart
from warpzone.nes.buttons import Button

RESTART = keys(pg.K_r) | pad(pg.CONTROLLER_BUTTON_BACK)
PAUSE = keys(pg.K_p) | pad(pg.CONTROLLER_BUTTON_START)

_X, _Y = pg.CONTROLLER_AXIS_LEFTX, pg.CONTROLLER_AXIS_LEFTY
_LEFT = keys(pg.K_a, pg.K_LEFT) | pad(pg.CONTROLLER_BUTTON_DPAD_LEFT) | stick(_X, -1)
_RIGHT = keys(pg.K_d, pg.K_RIGHT) | pad(pg.CONTROLLER_BUTTON_DPAD_RIGHT) | stick(_X, 1)
_UP_KEYS = keys(pg.K_w, pg.K_UP)

_ACCELERATE = _UP_KEYS | pad(pg.CONTROLLER_BUTTON_A) | stick(pg.CONTROLLER_AXIS_TRIGGERRIGHT, 1)
_DRIFT = keys(pg.K_SPACE) | pad(pg.CONTROLLER_BUTTON_B, pg.CONTROLLER_BUTTON_RIGHTSHOULDER)
_USE_ITEM = keys(pg.K_u, pg.K_LSHIFT) | pad(
    pg.CONTROLLER_BUTTON_X, pg.CONTROLLER_BUTTON_LEFTSHOULDER
)

_MARIO_BUTTONS = {
    Button.LEFT: _LEFT,
    Button.RIGHT: _RIGHT,
    Button.UP: _UP_KEYS | pad(pg.CONTROLLER_BUTTON_DPAD_UP) | stick(_Y, -1),
    Button.DOWN: keys(pg.K_s, pg.K_DOWN) | pad(pg.CONTROLLER_BUTTON_DPAD_DOWN) | stick(_Y, 1),
    Button.A: keys(pg.K_x, pg.K_SPACE) | pad(pg.CONTROLLER_BUTTON_A),
    Button.B: keys(pg.K_z, pg.K_LSHIFT) | pad(pg.CONTROLLER_BUTTON_X, pg.CONTROLLER_BUTTON_B),
}
# How much it hurts to get each button wrong, where an action set lacks the exact combination.
_IMPORTANCE = {
    Button.A: 5,
    Button.LEFT: 4,
    Button.RIGHT: 4,
    Button.DOWN: 2,
    Button.UP: 1,
    Button.B: 1,
}

EVERY_MARIO_ACTION = [
    "+".join(filter(None, names)) or "NOOP"
    for names in itertools.product(("", "left", "right"), ("", "up", "down"), ("", "A"), ("", "B"))
]


@dataclass(frozen=True)
class Controls:
    inputs: set[Input]
    action_for: Callable[[set[Input]], Any]
    guide: str


def kart_controls() -> Controls:
    def action_for(down: set[Input]) -> np.ndarray:
        left, right = bool(down & _LEFT), bool(down & _RIGHT)
        action = np.zeros(len(kart.ACTION_CHOICES), np.int64)
        action[kart.ACCELERATE] = bool(down & _ACCELERATE)
        action[kart.STEER] = kart.STRAIGHT if left == right else kart.LEFT if left else kart.RIGHT
        action[kart.DRIFT] = bool(down & _DRIFT)
        action[kart.USE_ITEM] = bool(down & _USE_ITEM)
        return action

    inputs = _LEFT | _RIGHT | _ACCELERATE | _DRIFT | _USE_ITEM
    return Controls(
        inputs, action_for, "W or Up: go    A, D or arrows: steer    Space: drift    U: item"
    )


def mario_controls(action_buttons: Sequence[int]) -> Controls:
    def action_for(down: set[Input]) -> int:
        wanted: int = sum(button for button, inputs in _MARIO_BUTTONS.items() if down & inputs)
        for opposites in (Button.LEFT | Button.RIGHT, Button.UP | Button.DOWN):
            if wanted & opposites == opposites:
                wanted -= opposites
        return int(np.argmin([_mismatch(wanted, offered) for offered in action_buttons]))

    inputs = set().union(*_MARIO_BUTTONS.values())
    return Controls(
        inputs, action_for, "Arrows or WASD: move    X or Space: jump    Z or Shift: run"
    )


def _mismatch(wanted: int, offered: int) -> int:
    """Pressing a button that the player did not is worse than leaving one out."""
    return sum(
        cost * (2 if offered & button else 1)
        for button, cost in _IMPORTANCE.items()
        if (wanted ^ offered) & button
    )
