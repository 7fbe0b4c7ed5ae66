"""95% confidence intervals."""

import math

import numpy as np
from scipy.special import ndtri, stdtrit


def share_interval(successes: int, count: int) -> list[float]:
    """Wilson's interval, which stays sensible at 0% and 100%."""
    z = float(ndtri(0.975))
    centre = (successes + z**2 / 2) / (count + z**2)
    margin = z * math.sqrt(successes * (count - successes) / count + z**2 / 4) / (count + z**2)
    return [max(0.0, centre - margin), min(1.0, centre + margin)]


def mean_interval(values: np.ndarray) -> list[float] | None:
    """Student's interval, or None for fewer than two values."""
    if len(values) < 2:
        return None
    margin = stdtrit(len(values) - 1, 0.975) * values.std(ddof=1) / math.sqrt(len(values))
    return [float(values.mean() - margin), float(values.mean() + margin)]
