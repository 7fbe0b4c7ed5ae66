"""Action sets: the button combinations that an agent chooses between."""

import itertools
from collections.abc import Sequence

from warpzone.errors import InputError
from warpzone.nes.buttons import Button

_RIGHT_ONLY = ["NOOP", "right", "right+A", "right+B", "right+A+B"]
_SIMPLE = [*_RIGHT_ONLY, "A", "left"]
_COMPLEX = [*_SIMPLE, "left+A", "left+B", "left+A+B", "down", "up"]

ACTION_SETS = {
    # gym-super-mario-bros has these three, in the same order.
    "right_only": _RIGHT_ONLY,
    "simple": _SIMPLE,
    "complex": _COMPLEX,
    # The paper gives only the number, 15.
    "paper": [*_COMPLEX, "B", "A+B", "down+A"],
    "runner": ["NOOP", "right+B", "right+A+B", "left"],
    "jumper": ["NOOP", "right+B", "right+A+B", "left+B", "left+A+B"],
    "explorer": ["NOOP", "right+B", "right+A+B", "left+B", "left+A+B", "A", "down"],
}
EVERY_ACTION = [
    "+".join(filter(None, names)) or "NOOP"
    for names in itertools.product(("", "left", "right"), ("", "up", "down"), ("", "A"), ("", "B"))
]
_PLAYING_BUTTONS = {"NOOP": 0} | {
    name: button.value
    for name, button in Button.__members__.items()
    if button not in Button.START | Button.SELECT
}


def action_buttons(actions: str | Sequence[str | Sequence[str]]) -> list[int]:
    """The buttons of each action, from a set's name or a list like ["right+A", ["left", "B"]]."""
    if isinstance(actions, str):
        if actions.lower() not in ACTION_SETS:
            raise InputError(f"unknown action set {actions!r}; known: {', '.join(ACTION_SETS)}")
        actions = ACTION_SETS[actions.lower()]
    if not 1 <= len(actions) <= 256:
        raise InputError(f"an action set needs from 1 to 256 actions, not {len(actions)}")
    return [
        _combine(action.split("+") if isinstance(action, str) else action) for action in actions
    ]


def can_enter_pipes(buttons: Sequence[int]) -> bool:
    return any(pressed & Button.DOWN for pressed in buttons)


def _combine(names: Sequence[str]) -> int:
    buttons = 0
    for name in names:
        if name.strip().upper() not in _PLAYING_BUTTONS:
            raise InputError(f"unknown button {name!r}; known: {', '.join(_PLAYING_BUTTONS)}")
        buttons |= _PLAYING_BUTTONS[name.strip().upper()]
    return buttons
