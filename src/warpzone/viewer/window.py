"""A window that shows pictures at a game's speed, and listens to the player."""

import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress

import numpy as np
import pygame
from pygame._sdl2 import controller

from warpzone.common.signals import stop_requests
from warpzone.envs.inputs import Inputs
from warpzone.envs.scene import Picture
from warpzone.errors import InputError
from warpzone.viewer.pacer import Pacer

_TALLEST_ENLARGEMENT = 720
_UNSEEN_DRIVERS = ("offscreen", "dummy")
_LINE_HEIGHT = 34


class WindowClosed(Exception):
    """The user closed the window, or pressed Escape or Ctrl-C."""


def require_display(advice: str) -> None:
    try:
        pygame.display.init()
    except pygame.error as error:
        raise InputError(f"cannot open a window ({error}); {advice}") from None
    # With no display, SDL quietly picks a driver that shows nothing.
    driver = pygame.display.get_driver()
    if driver in _UNSEEN_DRIVERS and driver != os.environ.get("SDL_VIDEODRIVER"):
        pygame.display.quit()
        raise InputError(f"there is no display to open a window on; {advice}")


class Window:
    def __init__(
        self, title: str, size: tuple[int, int], fps: float, stop: threading.Event
    ) -> None:
        scale = max(1, _TALLEST_ENLARGEMENT // size[1])
        pygame.display.set_caption(title)
        pygame.display.set_mode((size[0] * scale, size[1] * scale), pygame.RESIZABLE)
        pygame.font.init()
        controller.init()
        self.inputs = Inputs()
        self._font = pygame.Font(None, 28)
        self._pacer, self._stop = Pacer(fps), stop

    def show(self, picture: Picture, notice: Sequence[str] = ()) -> None:
        """Spend one frame's time on `picture`, under some lines of text."""
        if self._pacer.wait_for_frame():
            self._draw(picture(), notice)
        if self._stop.is_set():
            raise WindowClosed
        for event in pygame.event.get():
            is_escape = event.type == pygame.KEYDOWN and event.key == pygame.K_ESCAPE
            if event.type == pygame.QUIT or is_escape:
                raise WindowClosed
            self.inputs.handle(event)

    def _draw(self, pixels: np.ndarray, notice: Sequence[str]) -> None:
        screen = pygame.display.get_surface()
        assert screen is not None
        image = pygame.image.frombuffer(pixels.data, pixels.shape[1::-1], "RGB")
        area = image.get_rect().fit(screen.get_rect())
        screen.fill("black")
        screen.blit(pygame.transform.scale(image, area.size), area)
        for row, line in enumerate(notice):
            text = self._font.render(line, True, "white")
            place = text.get_rect(
                center=(area.centerx, area.top + area.height // 4 + row * _LINE_HEIGHT)
            )
            screen.fill((20, 26, 44), place.inflate(24, _LINE_HEIGHT - place.height))
            screen.blit(text, place)
        pygame.display.flip()


@contextmanager
def open_window(title: str, size: tuple[int, int], fps: float) -> Iterator[Window]:
    """Closing the window ends the `with` block quietly, at its next call of `show`."""
    with ExitStack() as stack:
        stack.callback(pygame.display.quit)
        # A KeyboardInterrupt could strike while a finished episode is being saved.
        window = Window(title, size, fps, stack.enter_context(stop_requests()))
        stack.enter_context(suppress(WindowClosed))
        yield window
