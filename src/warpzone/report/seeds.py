"""Means over seeds, with 95% intervals."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

MAX_POINTS = 120
Curve = tuple[np.ndarray, np.ndarray]
"""Rising x, and y."""


class Spread(NamedTuple):
    mean: np.ndarray
    low: np.ndarray
    high: np.ndarray
    seeds: np.ndarray


def over_seeds(values: np.ndarray, is_rate: bool = False) -> Spread:
    """Student's interval down each column of [seeds, points]. NaN stands for no value."""
    seeds = np.isfinite(values).sum(0)
    with np.errstate(divide="ignore", invalid="ignore"):
        mean = np.nansum(values, 0) / seeds
        variance = np.nansum((values - mean) ** 2, 0) / (seeds - 1)
        margin = stdtrit(seeds - 1, 0.975) * np.sqrt(variance / seeds)
    bounds = (0, 1) if is_rate else (-np.inf, np.inf)
    return Spread(mean, np.clip(mean - margin, *bounds), np.clip(mean + margin, *bounds), seeds)


def aligned(curves: Sequence[Curve]) -> tuple[np.ndarray, np.ndarray]:
    """Shared x, and y as [curves, points]. No curve is stretched beyond its own ends."""
    curves = [_thinned(*curve) for curve in curves]
    grid = np.unique(np.concatenate([x for x, _ in curves]))
    if len(grid) > MAX_POINTS:
        grid = grid[np.linspace(0, len(grid) - 1, MAX_POINTS).round().astype(int)]
    return grid, np.array([np.interp(grid, x, y, np.nan, np.nan) for x, y in curves])


def _thinned(x: np.ndarray, y: np.ndarray) -> Curve:
    """Means of neighbours, which unlike a sample of them lose no data."""
    bins = np.arange(len(x)) * min(MAX_POINTS, len(x)) // len(x)
    counts = np.bincount(bins)
    return np.bincount(bins, x) / counts, np.bincount(bins, y) / counts
