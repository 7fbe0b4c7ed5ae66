"""A centre line from GeoJSON (RFC 7946), which gives places as longitude and latitude."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np

from warpzone.errors import InputError, call_parser

_EARTH_METRES = 6_371_009.0
_DEEPEST = 6


def centre_line(text: str) -> np.ndarray:
    """The longest line, so not a pit lane, as complex metres east and north of its first point."""
    lines = [_in_metres(line) for line in _lines(call_parser(json.loads, text), _DEEPEST)]
    if not lines:
        raise InputError("found no LineString or Polygon in this GeoJSON")
    return max(lines, key=lambda line: np.abs(np.diff(line)).sum())


def _lines(node: Any, depth: int) -> Iterator[Any]:
    if not isinstance(node, dict) or not depth:
        return
    coordinates = node.get("coordinates")
    if node.get("type") == "LineString":
        yield coordinates
    elif node.get("type") in ("MultiLineString", "Polygon") and isinstance(coordinates, list):
        yield from coordinates
    for members in (node.get("features"), node.get("geometries"), [node.get("geometry")]):
        for member in members if isinstance(members, list) else ():
            yield from _lines(member, depth - 1)


def _in_metres(line: Any) -> np.ndarray:
    if not (isinstance(line, list) and line and all(map(_is_position, line))):
        raise InputError("a line must be a list of [longitude, latitude], in degrees")
    longitude, latitude = np.radians([position[:2] for position in line]).T
    east = np.unwrap(longitude) - longitude[0]
    return _EARTH_METRES * (east * np.cos(latitude.mean()) + 1j * (latitude - latitude[0]))


def _is_position(position: Any) -> bool:
    if not isinstance(position, list) or len(position) < 2:
        return False
    pairs = zip(position, (180, 90), strict=False)
    return all(type(value) in (int, float) and abs(value) <= most for value, most in pairs)
