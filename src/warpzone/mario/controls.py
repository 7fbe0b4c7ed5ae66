"""Which key is which of Mario's buttons, and the action that is nearest to those held."""

from collections.abc import Sequence

import numpy as np
import pygame as pg

from warpzone.envs.controls import GO_LEFT, GO_RIGHT, UP_KEYS, Controls
from warpzone.envs.inputs import Input, keys, pad, stick
from warpzone.nes.buttons import Button

_Y = pg.CONTROLLER_AXIS_LEFTY
_BUTTONS = {
    Button.LEFT: GO_LEFT,
    Button.RIGHT: GO_RIGHT,
    Button.UP: UP_KEYS | pad(pg.CONTROLLER_BUTTON_DPAD_UP) | stick(_Y, -1),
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


def controls_for(action_buttons: Sequence[int]) -> Controls:
    def action_for(down: set[Input]) -> int:
        wanted: int = sum(button for button, inputs in _BUTTONS.items() if down & inputs)
        for opposites in (Button.LEFT | Button.RIGHT, Button.UP | Button.DOWN):
            if wanted & opposites == opposites:
                wanted -= opposites
        return int(np.argmin([_mismatch(wanted, offered) for offered in action_buttons]))

    inputs = set().union(*_BUTTONS.values())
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
