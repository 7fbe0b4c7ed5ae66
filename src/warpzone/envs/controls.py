"""What games' controls have in common."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pygame as pg

from warpzone.envs.inputs import Input, keys, pad, stick

RESTART = keys(pg.K_r) | pad(pg.CONTROLLER_BUTTON_BACK)
PAUSE = keys(pg.K_p) | pad(pg.CONTROLLER_BUTTON_START)

_X = pg.CONTROLLER_AXIS_LEFTX
GO_LEFT = keys(pg.K_a, pg.K_LEFT) | pad(pg.CONTROLLER_BUTTON_DPAD_LEFT) | stick(_X, -1)
GO_RIGHT = keys(pg.K_d, pg.K_RIGHT) | pad(pg.CONTROLLER_BUTTON_DPAD_RIGHT) | stick(_X, 1)
UP_KEYS = keys(pg.K_w, pg.K_UP)


@dataclass(frozen=True)
class Controls:
    inputs: set[Input]
    action_for: Callable[[set[Input]], Any]
    guide: str
