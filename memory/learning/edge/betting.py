"""An interval for a mean that stays valid however often it is looked at. Pure; docs/learning.md gives the method.

It needs no variance, only a bound on a result that has not been seen yet, and so holds for skewed payoffs.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from memory.performance.frames import Floats

ALPHA = 0.05  # for both directions together
UNSEEN_RISKS = 10  # a result may be this many times the usual risk,
UNSEEN_TIMES = 5  # or this many times the largest so far, whichever is more
MOST_NEEDED = 100_000

_THRESHOLD = math.log(2 / ALPHA)
_STAKES = 0.5 ** np.arange(12)  # shares of the most that can be staked without ruin
_LOG_WEIGHTS = np.log(_STAKES / _STAKES.sum())
_LARGER = [1.05] * math.ceil(math.log(MOST_NEEDED, 1.05))  # from each count that is tried to the next
_BINS = 1024
_MOST_STEPS = 40
_LONGEST_STEP = 3  # a far longer one could round worst + level to zero
_SETTLED = 1e-8  # a step this small leaves an error of about its square


@dataclass(frozen=True)
class Bet:
    """Bets that the mean of independent `results` is above a level. `risk` is the usual size of a loss."""

    results: Floats
    risk: float

    @cached_property
    def wins(self) -> bool:
        """Whether the mean is shown to be above zero."""
        return _log_wealth(self._growth(0)) >= _THRESHOLD

    @cached_property
    def lowest_mean(self) -> float:
        """The lowest level that the results have not ruled out."""
        counts = self._binned[1]
        level = float(self.results.mean())
        # Newton's method. The log of the wealth is convex in -log(worst + level), so it settles in a few steps.
        for _ in range(_MOST_STEPS):
            gains = self._gains(level)
            growth = np.log1p(gains) @ counts
            log_wealth, slopes = _log_wealth(growth), ((gains + _STAKES[:, None]) / (1 + gains)) @ counts
            step = (_THRESHOLD - log_wealth) / float(np.exp(growth + _LOG_WEIGHTS - log_wealth) @ slopes)
            level += (self._worst + level) * math.expm1(-min(step, _LONGEST_STEP))
            if abs(step) < _SETTLED:
                break
        return level

    @cached_property
    def results_needed(self) -> int | None:
        """How many it would take in all to win, if more came like these. None if that is beyond reach."""
        counts = np.cumprod([len(self.results), *_LARGER])
        counts, growth = counts[counts <= MOST_NEEDED], self._growth(0) / len(self.results)
        enough = counts[np.logaddexp.reduce(np.outer(counts, growth) + _LOG_WEIGHTS, axis=1) >= _THRESHOLD]
        return math.ceil(enough[0]) if len(enough) else None

    @cached_property
    def _worst(self) -> float:
        return max(UNSEEN_RISKS * self.risk, UNSEEN_TIMES * -float(self.results.min()))

    @cached_property
    def _binned(self) -> tuple[Floats, Floats]:
        """Results that are nearly equal are taken at their mean, so a million cost no more than a thousand."""
        # With these weights one pass gives each bin's sum as the real part, and its count as the other.
        bins, _ = np.histogram(self.results, _BINS, weights=self.results + 1j)
        filled = bins[bins.imag > 0]
        return filled.real / filled.imag, filled.imag.copy()

    def _growth(self, level: float) -> Floats:
        """For each stake, the logarithm of what it has made of 1 by betting on every result."""
        growth: Floats = np.log1p(self._gains(level)) @ self._binned[1]
        return growth

    def _gains(self, level: float) -> Floats:
        """For each stake and each result, the share by which the wealth changes."""
        return np.outer(_STAKES, (self._binned[0] - level) / (self._worst + level))


def _log_wealth(growth: Floats) -> float:
    return float(np.logaddexp.reduce(growth + _LOG_WEIGHTS))
