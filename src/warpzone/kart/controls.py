"""Which key or gamepad button drives the kart."""

import numpy as np
import pygame as pg

from warpzone.envs.controls import GO_LEFT, GO_RIGHT, UP_KEYS, Controls
from warpzone.envs.inputs import Input, keys, pad, stick
from warpzone.kart import state as kart

_ACCELERATE = UP_KEYS | pad(pg.CONTROLLER_BUTTON_A) | stick(pg.CONTROLLER_AXIS_TRIGGERRIGHT, 1)
_DRIFT = keys(pg.K_SPACE) | pad(pg.CONTROLLER_BUTTON_B, pg.CONTROLLER_BUTTON_RIGHTSHOULDER)
_USE_ITEM = keys(pg.K_u, pg.K_LSHIFT) | pad(
    pg.CONTROLLER_BUTTON_X, pg.CONTROLLER_BUTTON_LEFTSHOULDER
)


def _action_for(down: set[Input]) -> np.ndarray:
    left, right = bool(down & GO_LEFT), bool(down & GO_RIGHT)
    action = np.zeros(len(kart.ACTION_CHOICES), np.int64)
    action[kart.ACCELERATE] = bool(down & _ACCELERATE)
    action[kart.STEER] = kart.STRAIGHT if left == right else kart.LEFT if left else kart.RIGHT
    action[kart.DRIFT] = bool(down & _DRIFT)
    action[kart.USE_ITEM] = bool(down & _USE_ITEM)
    return action


CONTROLS = Controls(
    GO_LEFT | GO_RIGHT | _ACCELERATE | _DRIFT | _USE_ITEM,
    _action_for,
    "W or Up: go    A, D or arrows: steer    Space: drift    U: item",
)
