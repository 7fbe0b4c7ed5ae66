"""What the player's hands do between two decisions, on the keyboard and on any gamepad."""

from typing import NamedTuple

import pygame
from pygame._sdl2.controller import Controller

_STICK_THRESHOLD = 12_000  # of 32,767


class Input(NamedTuple):
    device: str
    code: int


def keys(*codes: int) -> set[Input]:
    return {Input("key", code) for code in codes}


def pad(*buttons: int) -> set[Input]:
    return {Input("pad", button) for button in buttons}


def stick(axis: int, sign: int) -> set[Input]:
    """A stick pushed one way, or a trigger pulled."""
    return {Input("axis+" if sign > 0 else "axis-", axis)}


class Inputs:
    def __init__(self) -> None:
        self._held: set[Input] = set()
        self._pressed: set[Input] = set()
        self._taken: set[Input] = set()
        self._gamepads: list[Controller] = []

    def handle(self, event: pygame.Event) -> None:
        match event.type:
            case pygame.KEYDOWN | pygame.KEYUP:
                self._set(keys(event.key), event.type == pygame.KEYDOWN)
            case pygame.CONTROLLERBUTTONDOWN | pygame.CONTROLLERBUTTONUP:
                self._set(pad(event.button), event.type == pygame.CONTROLLERBUTTONDOWN)
            case pygame.CONTROLLERAXISMOTION:
                for sign in (-1, 1):
                    self._set(stick(event.axis, sign), event.value * sign > _STICK_THRESHOLD)
            case pygame.CONTROLLERDEVICEADDED:
                # A gamepad sends events only while it is open.
                self._gamepads.append(Controller(event.device_index))

    def take(self) -> set[Input]:
        """What counts as down for this decision: all that is held, or was tapped since the last."""
        # A second press must be seen to be let go first, or a game would not see it as new.
        pressed_again = self._pressed & self._taken
        self._taken = (self._held | self._pressed) - pressed_again
        self._pressed = pressed_again
        return self._taken

    def take_press(self, wanted: set[Input]) -> bool:
        """Whether any of these has been pressed, which is then forgotten."""
        found = self.was_pressed(wanted)
        self._pressed -= wanted
        return found

    def was_pressed(self, wanted: set[Input]) -> bool:
        return bool(self._pressed & wanted)

    def forget_presses(self) -> None:
        self._pressed, self._taken = set(), set()

    def _set(self, inputs: set[Input], is_down: bool) -> None:
        if is_down:
            self._pressed |= inputs - self._held
            self._held |= inputs
        else:
            self._held -= inputs
