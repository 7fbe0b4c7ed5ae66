"""What a race adds to the dashboard: place, gap, order, four items, countdown and results."""

from collections.abc import Sequence

import numpy as np
import pygame

from warpzone.jit.kernels import Record
from warpzone.kart.drawing.camera import Colour
from warpzone.kart.drawing.dashboard import BOLT, INK, WARNING, WHITE, Dashboard, clock_text
from warpzone.kart.drawing.models import ITEM_COLOUR, PAINTS, ROCKET_COLOUR, SHIELD_COLOUR
from warpzone.kart.physics import TOP_SPEED
from warpzone.kart.racing.contact import TOW_TICKS
from warpzone.kart.racing.state import ITEMS

_GO = (90, 230, 110)
_DROP = [(0, -26), (15, 2), (16, 12), (10, 21), (0, 24), (-10, 21), (-16, 12), (-15, 2)]
_ROCKET = [(0, -27), (9, -12), (9, 10), (18, 23), (0, 16), (-18, 23), (-9, 10), (-9, -12)]
_SHIELD = [(0, -24), (20, -17), (18, 8), (0, 25), (-18, 8), (-20, -17)]
_ICONS = (
    (BOLT, ITEM_COLOUR),
    (_DROP, (12, 10, 20)),
    (_ROCKET, ROCKET_COLOUR),
    (_SHIELD, SHIELD_COLOUR),
)
_ROW_HEIGHT = 32


def ordinal(place: int) -> str:
    return f"{place}{ {1: 'st', 2: 'nd', 3: 'rd'}.get(place, 'th') }"


class RaceDashboard(Dashboard):
    """The first of `karts` is always the one that the camera follows."""

    def draw_standings(self, karts: np.ndarray) -> None:
        own, order = karts[0], np.argsort(karts["place"])
        left = self._right / 2 - 125
        self._panel(left, 16, 250, 72)
        self._text(ordinal(own["place"]), 84, left + 12, 25, ITEM_COLOUR)
        if len(karts) > 1:
            rival = karts[order[own["place"] - 2 if own["place"] > 1 else 1]]
            seconds = _lead(own, rival)
            words = "ahead" if own["place"] == 1 else "behind"
            self._text(f"{abs(seconds):.1f} s {words}", 26, left + 122, 29)
        for row, index in enumerate(order):
            self._dot(left + 129 + 15 * row, 66, 7 if index == 0 else 5, PAINTS[index][1])

    def draw_warning(self) -> None:
        self._panel(self._right / 2 - 90, 488, 180, 36)
        self._text("ROCKET BEHIND", 26, self._right / 2 - 72, 498, WARNING)

    def draw_countdown(self, count: int) -> None:
        self._sign(str(count) if count else "GO!", ITEM_COLOUR if count else _GO)

    def draw_results(self, karts: np.ndarray, names: Sequence[str]) -> None:
        """The middle of the picture is left for the window's own notice."""
        own = karts[0]
        title = "WINNER!" if own["place"] == 1 else f"{ordinal(own['place'])} PLACE"
        self._sign(title if own["finished"] else "OUT OF TIME", ITEM_COLOUR, top=24)
        left, top = self._right / 2 - 280, 232
        for _ in range(2):  # darker than the other panels
            self._panel(left, top, 560, _ROW_HEIGHT * len(karts) + 24)
        best = karts["seconds"][karts["place"].argmin()]
        for index, (kart, name) in enumerate(zip(karts, names, strict=True)):
            y, colour = top + _ROW_HEIGHT * kart["place"] - 12, WHITE if index else ITEM_COLOUR
            self._text(ordinal(kart["place"]), 26, left + 20, y, colour)
            self._dot(left + 76, y + 8, 8, PAINTS[index][1])
            self._text(name, 26, left + 98, y, colour)
            time = clock_text(kart["seconds"]) if kart["finished"] else "did not finish"
            self._text(time, 26, left + 380, y, colour)
            if kart["finished"] and kart["place"] > 1:
                self._text(f"+{kart['seconds'] - best:.2f}", 26, left + 476, y, colour)

    def _draw_item(self, kart: Record) -> None:
        self._panel(self._right - 96, 16, 80, 100)
        if kart["has_item"]:
            outline, colour = _ICONS[kart["item"]]
            corners = (np.add(outline, (self._right - 56, 52)) * self._scale).tolist()
            pygame.draw.polygon(self._surface, colour, corners)
            pygame.draw.aalines(self._surface, WHITE, True, corners)
            name = ITEMS[kart["item"]]
            self._text(name, 26, self._right - 56 - self._width(name, 26) / 2, 88)

    def _draw_speed(self, kart: Record) -> None:
        super()._draw_speed(kart)
        if kart["tow_ticks"] and not kart["boost_ticks"]:
            self._panel(16, 404, 170, 42)
            self._text("SLIPSTREAM", 26, 30, 410)
            for share, colour in ((1, INK), (kart["tow_ticks"] / TOW_TICKS, SHIELD_COLOUR)):
                self._surface.fill(colour, self._rect(30, 432, 142 * share, 7))

    def _dot(self, x: float, y: float, radius: float, colour: Colour) -> None:
        middle = x * self._scale, y * self._scale
        pygame.draw.aacircle(self._surface, colour, middle, radius * self._scale)


def _lead(kart: Record, rival: Record) -> float:
    """In seconds. Each finisher is taken to have gone on at top speed."""
    return (kart["distance"] - rival["distance"]) / TOP_SPEED + rival["seconds"] - kart["seconds"]
