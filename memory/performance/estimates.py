"""What a set of results supports. Pure functions; intervals are at 95%."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import reduce
from statistics import NormalDist
from typing import NamedTuple

from memory.amounts import EXACT, ZERO, exactly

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


def mean_interval(n: int, total: float, squares: float) -> Interval | None:
    """Return the interval of a mean, from the sum of n values and the sum of their squares."""
    if n < 2:
        return None
    return _around(total / n, math.sqrt(max(squares - total**2 / n, 0) / (n - 1)), n)


def _around(mean: float, deviation: float, n: int) -> Interval:
    df = n - 1
    series = _Z + (_Z**3 + _Z) / (4 * df) + (5 * _Z**5 + 16 * _Z**3 + 3 * _Z) / (96 * df**2) + 2.6 / df**3
    half = (_T[df - 1] if df <= len(_T) else series) * deviation / math.sqrt(n)
    return mean - half, mean + half


class Sample(NamedTuple):
    """The sums of some results that are independent of each other."""

    n: int
    total: float
    squares: float
    wins: int


@dataclass(frozen=True)
class Estimate:
    """The intervals are of the independent results. `wins` and `wilson` are None without a binary outcome."""

    n: int
    mean: float
    mean_interval: Interval | None
    wins: int | None
    wilson: Interval | None
    independent: Sample

    @property
    def win_rate(self) -> float | None:
        return None if self.wins is None else self.wins / self.n

    @property
    def verdict(self) -> str:
        if self.wilson and self.independent.n >= FEWEST_USES and self.wilson[0] >= SUPPORTED_FROM:
            return "supported"
        return "unsupported" if self.wilson and self.wilson[1] < UNSUPPORTED_UNDER else "too_early"


class Moments(NamedTuple):
    """Exact sums, so that taking a result out again leaves no trace."""

    n: int = 0
    total: Decimal = ZERO
    wins: int = 0
    not_binary: int = 0

    def plus(self, value: float, won: bool | None, sign: int = 1) -> "Moments":
        exact = Decimal(repr(value))
        signed = exact if sign > 0 else exact.copy_negate()
        total = EXACT.add(self.total, signed)
        return Moments(self.n + sign, total, self.wins + sign * bool(won), self.not_binary + sign * (won is None))

    def estimate(self, independent: Sample) -> Estimate:
        """Of one or more results, given those of them that do not overlap."""
        with exactly():
            mean = float(self.total / self.n)
        interval = mean_interval(independent.n, independent.total, independent.squares)
        if self.not_binary:
            return Estimate(self.n, mean, interval, None, None, independent)
        return Estimate(self.n, mean, interval, self.wins, wilson(independent.wins, independent.n), independent)


def estimate(results: Sequence[tuple[float, bool | None]]) -> Estimate:
    """From one or more independent values, each with whether it won."""
    every = reduce(lambda moments, result: moments.plus(*result), results, Moments())
    squares = math.fsum(value * value for value, _ in results)
    return every.estimate(Sample(every.n, float(every.total), squares, every.wins))
