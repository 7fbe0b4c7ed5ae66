"""What is drawn over the race: clock, lap, held item, speed, drift charge, map and signs."""

import numpy as np
import pygame

from warpzone.jit.kernels import Record
from warpzone.kart.drawing.camera import Colour
from warpzone.kart.drawing.models import ITEM_COLOUR, SPARK_COLOURS
from warpzone.kart.physics import BIG_BOOST_CHARGE, SMALL_BOOST_CHARGE, boost_level
from warpzone.kart.track import Track

WHITE = (255, 255, 255)
INK = (20, 26, 44)
WARNING = (255, 84, 72)
_LAYOUT_HEIGHT = 540
_MAP_SIZE = 150
BOLT = np.array([(8, -28), (-17, 5), (-2, 5), (-8, 28), (17, -7), (2, -7)])


def clock_text(seconds: float) -> str:
    minutes, hundredths = divmod(round(seconds * 100), 6000)
    return f"{minutes}:{hundredths / 100:05.2f}"


class Dashboard:
    """Laid out for a picture 540 high, and scaled to the real one."""

    def __init__(self, surface: pygame.Surface, track: Track, laps: int) -> None:
        pygame.font.init()
        self._surface, self._laps = surface, laps
        self._scale = surface.get_height() / _LAYOUT_HEIGHT
        self._right = surface.get_width() / self._scale
        self._fonts = {size: pygame.Font(None, round(size * self._scale)) for size in (26, 48, 84)}
        x, y = track.nodes["x"], track.nodes["y"]
        self._map_middle = complex(x.min() + x.max(), y.min() + y.max()) / 2
        self._map_scale = (_MAP_SIZE - 24) / max(np.ptp(x), np.ptp(y))
        self._map_line = [self._on_map(place) for place in track.centre[:: len(x) // 300 + 1]]

    def draw(self, kart: Record, seconds: float, dots: list[tuple[complex, Colour]]) -> None:
        self._draw_times(kart, seconds)
        self._draw_item(kart)
        self._draw_speed(kart)
        self._draw_map(dots)
        self._draw_signs(kart)

    def _draw_signs(self, kart: Record) -> None:
        if kart["finished"]:
            self._sign(f"FINISH  {clock_text(kart['seconds'])}", ITEM_COLOUR)
        elif kart["out_of_time"]:
            self._sign("OUT OF TIME", WARNING)
        elif kart["wrong_way"]:
            self._sign("WRONG WAY", WARNING)

    def _draw_times(self, kart: Record, seconds: float) -> None:
        self._panel(16, 16, 170, 96 if kart["laps"] else 72)
        lap_seconds = kart["lap_seconds"] if kart["finished"] else seconds - kart["lap_started"]
        self._text(clock_text(max(lap_seconds, 0)), 48, 30, 25)
        self._text(f"LAP {min(kart['laps'] + 1, self._laps)} / {self._laps}", 26, 30, 62)
        if kart["laps"]:
            self._text(f"LAST {clock_text(kart['lap_seconds'])}", 26, 30, 86, ITEM_COLOUR)

    def _draw_item(self, kart: Record) -> None:
        self._panel(self._right - 96, 16, 80, 80)
        bolt = ((BOLT + np.array([self._right - 56, 56])) * self._scale).tolist()
        if kart["has_item"]:
            pygame.draw.polygon(self._surface, ITEM_COLOUR, bolt)
        pygame.draw.aalines(
            self._surface, WHITE if kart["has_item"] else (110, 135, 175), True, bolt
        )

    def _draw_speed(self, kart: Record) -> None:
        self._panel(16, 452, 170, 72)
        colour = SPARK_COLOURS[2] if kart["boost_ticks"] else WHITE
        self._text(f"{kart['speed'] * 3.6:.0f}", 48, 30, 461, colour)
        self._text("km/h", 26, 96, 473)
        bars = (
            (0, 1, INK),
            (0, kart["charge"] / BIG_BOOST_CHARGE, SPARK_COLOURS[boost_level(kart["charge"])]),
            (SMALL_BOOST_CHARGE / BIG_BOOST_CHARGE, 0.015, WHITE),
        )
        for start, length, colour in bars:
            self._surface.fill(colour, self._rect(30 + 142 * start, 501, 142 * length, 11))

    def _draw_map(self, dots: list[tuple[complex, Colour]]) -> None:
        self._panel(self._right - 16 - _MAP_SIZE, 524 - _MAP_SIZE, _MAP_SIZE, _MAP_SIZE)
        thickness = max(1, round(3 * self._scale))
        pygame.draw.lines(self._surface, WHITE, True, self._map_line, thickness)
        pygame.draw.aacircle(self._surface, WARNING, self._map_line[0], 4 * self._scale)
        for place, colour in dots:
            pygame.draw.aacircle(self._surface, INK, self._on_map(place), 7 * self._scale)
            pygame.draw.aacircle(self._surface, colour, self._on_map(place), 5 * self._scale)

    def _on_map(self, place: complex) -> tuple[float, float]:
        middle = complex(self._right - 16 - _MAP_SIZE / 2, 524 - _MAP_SIZE / 2)
        spot = (middle + (place - self._map_middle).conjugate() * self._map_scale) * self._scale
        return float(spot.real), float(spot.imag)

    def _sign(self, text: str, colour: Colour, top: float = 120) -> None:
        width = self._width(text, 84)
        left = (self._right - width) / 2
        self._panel(left - 24, top, width + 48, 80)
        self._text(text, 84, left, top + 14, colour)

    def _width(self, text: str, size: int) -> float:
        return self._fonts[size].size(text)[0] / self._scale

    def _text(self, text: str, size: int, x: float, y: float, colour: Colour = WHITE) -> None:
        self._surface.blit(self._fonts[size].render(text, True, colour), self._rect(x, y, 0, 0))

    def _panel(self, *box: float) -> None:
        rect = self._rect(*box)
        panel = pygame.Surface(rect.size, pygame.SRCALPHA)
        pygame.draw.rect(
            panel, (*INK, 160), panel.get_rect(), border_radius=round(12 * self._scale)
        )
        self._surface.blit(panel, rect)

    def _rect(self, *box: float) -> pygame.Rect:
        return pygame.Rect([round(value * self._scale) for value in box])
