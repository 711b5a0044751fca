"""What a set of results supports. Pure functions; intervals are at 95%."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist, fmean

import numpy as np
from numpy.typing import NDArray

Interval = tuple[float, float]

FEWEST_USES = 10
SUPPORTED_FROM = 0.55
UNSUPPORTED_UNDER = 0.5

_Z = NormalDist().inv_cdf(0.975)
# Student's t for 1 to 9 degrees of freedom. From 10 on, the series below is within 0.001.
_T = (12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262)


def wilson(wins: int, n: int) -> Interval:
    rate, spread = wins / n, _Z**2 / n
    half = _Z * math.sqrt(rate * (1 - rate) / n + spread / (4 * n))
    centre = rate + spread / 2
    return max((centre - half) / (1 + spread), 0), min((centre + half) / (1 + spread), 1)


def mean_interval(values: Sequence[float] | NDArray[np.float64]) -> Interval | None:
    if (df := len(values) - 1) < 1:
        return None
    series = _Z + (_Z**3 + _Z) / (4 * df) + (5 * _Z**5 + 16 * _Z**3 + 3 * _Z) / (96 * df**2) + 2.6 / df**3
    half = (_T[df - 1] if df <= len(_T) else series) * float(np.std(values, ddof=1)) / math.sqrt(len(values))
    mean = float(np.mean(values))
    return mean - half, mean + half


@dataclass(frozen=True)
class Estimate:
    """`wins` and `wilson` are None unless the metric has a binary outcome."""

    n: int
    mean: float
    mean_interval: Interval | None
    wins: int | None
    wilson: Interval | None

    @property
    def win_rate(self) -> float | None:
        return None if self.wins is None else self.wins / self.n

    @property
    def verdict(self) -> str:
        if self.wilson and self.n >= FEWEST_USES and self.wilson[0] >= SUPPORTED_FROM:
            return "supported"
        return "unsupported" if self.wilson and self.wilson[1] < UNSUPPORTED_UNDER else "too_early"


def estimate(results: Sequence[tuple[float, bool | None]]) -> Estimate:
    """From one or more values, each with whether it won."""
    values = [value for value, _ in results]
    wins = None if any(won is None for _, won in results) else sum(bool(won) for _, won in results)
    return Estimate(
        len(values), fmean(values), mean_interval(values), wins, None if wins is None else wilson(wins, len(values))
    )
