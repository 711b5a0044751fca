"""A mixture sequential test of one segment against the rest. Pure; docs/learning.md gives the method."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from memory.performance.frames import Floats, Mask

ALPHA = 0.05
FEWEST = 10  # observations on each side
PRIOR_SPREAD = 0.5  # of the difference, in deviations of one observation
RETIRING_EVIDENCE = 3  # a log likelihood ratio
CLIP = 3

WIN_RATE, MEAN_RESULT = "win_rate", "mean_result"

_RAW_AGREEMENT = 2  # standard errors


@dataclass(frozen=True)
class Measure:
    """A value for each observation, or NaN if it is not known. The segments of a dimension share its running sums."""

    values: Floats

    @cached_property
    def powers(self) -> Floats:
        """The rows add up to the count, the total and the squares."""
        known = ~np.isnan(self.values)
        values = np.where(known, self.values, 0)
        return np.array([known, values, values * values])

    @cached_property
    def sums(self) -> Floats:
        return self.powers.cumsum(axis=1)

    @cached_property
    def variance(self) -> Floats:
        with np.errstate(all="ignore"):
            return variance(*self.sums)


class Measures(NamedTuple):
    wins: Measure
    means: Measure  # the results, clipped
    raw: Measure

    @classmethod
    def of(cls, won: Mask, results: Floats) -> Self:
        return cls(Measure(won.astype(float)), Measure(results.clip(-CLIP, CLIP)), Measure(results))

    def since(self, start: int) -> "Measures":
        return Measures._make(Measure(one.values[start:]) for one in self) if start else self


@dataclass(frozen=True)
class Contrast:
    """The difference of means after each observation."""

    measure: Measure
    inside: Mask

    @cached_property
    def _running(self) -> tuple[Floats, Floats, Floats, Floats]:
        own, pooled = (self.measure.powers * self.inside).cumsum(axis=1), self.measure.variance
        (n1, total1, squares1), (n0, total0, squares0) = own, self.measure.sums - own
        with np.errstate(all="ignore"):
            # A side's own variance may widen the error and never narrow it, or an early run of wins would look sure.
            error = np.fmax(pooled, variance(n1, total1, squares1)) / n1
            error += np.fmax(pooled, variance(n0, total0, squares0)) / n0
            return total1 / n1 - total0 / n0, error, pooled, np.minimum(n1, n0)

    @cached_property
    def z(self) -> Floats:
        difference, error, pooled, fewer = self._running
        with np.errstate(all="ignore"):
            return np.where((pooled > 1e-12) & (fewer > 0), difference / np.sqrt(error), 0)

    @cached_property
    def log_e(self) -> Floats:
        """The likelihood of a normal mixture of differences over that of none."""
        _, error, pooled, fewer = self._running
        prior = PRIOR_SPREAD**2 * pooled
        with np.errstate(all="ignore"):
            share = prior / (prior + error)
            log_e = (np.log1p(-share) + self.z**2 * share) / 2
        return np.where((fewer >= FEWEST) & (pooled > 1e-12), log_e, -np.inf)


def variance(n: Floats, total: Floats, squares: Floats) -> Floats:
    return (squares - total**2 / n) / (n - 1)


@dataclass(frozen=True)
class Finding:
    """Positions count observations. `start` is 0, or follows the retirement of an earlier finding."""

    start: int
    measure: str
    is_better: bool
    z: float
    confidence: float
    established: int | None = None
    retired: int | None = None


def follow(measures: Measures, inside: Mask, searched: int) -> list[Finding]:
    """Each finding that was retired, and then the present one if any observation is left.

    `searched` is the number of tests that share ALPHA.
    """
    findings: list[Finding] = []
    start: int | None = 0
    while start is not None and start < len(inside):
        findings.append(_find(measures.since(start), inside[start:], searched, start))
        start = None if findings[-1].retired is None else findings[-1].retired + 1
    return findings


def evidence(wins: Contrast, means: Contrast, raw: Contrast) -> tuple[Floats, Floats]:
    """Return the log e-values of the win rate and of the mean result. `means` is of the clipped results."""
    # Clipping tames outliers, but it also moves the mean of a skewed strategy. So the raw mean has to agree.
    of_means = np.where(means.log_e > 0, means.log_e, -np.inf)
    if of_means.max() > 0:
        of_means[raw.z * np.sign(means.z) < _RAW_AGREEMENT] = -np.inf
    return wins.log_e, of_means


def _find(measures: Measures, inside: Mask, searched: int, start: int) -> Finding:
    wins, means, raw = (Contrast(measure, inside) for measure in measures)
    of_wins, of_means = evidence(wins, means, raw)
    log_e = np.logaddexp(of_wins, of_means) - np.log(2 * searched)
    confidence = max(1 - float(np.exp(-max(log_e.max(), 0))), 0)
    crossed = np.flatnonzero(log_e >= -np.log(ALPHA))
    if not len(crossed):
        by_mean = abs(means.z[-1]) > abs(wins.z[-1])
        z = float((means if by_mean else wins).z[-1])
        return Finding(start, MEAN_RESULT if by_mean else WIN_RATE, z > 0, z, confidence)
    at = int(crossed[0])
    measure, contrast = (MEAN_RESULT, means) if of_means[at] > of_wins[at] else (WIN_RATE, wins)
    retired = _retirement(contrast, at)
    ended = None if retired is None else start + retired
    return Finding(start, measure, bool(contrast.z[at] > 0), float(contrast.z[-1]), confidence, start + at, ended)


def _retirement(contrast: Contrast, at: int) -> int | None:
    """Where the later observations of either side show that it has come to the other's level: two CUSUM charts.

    They look for half of the difference that was found, since the first look that convinces overstates it.
    """
    values = contrast.measure.values
    before, was_inside = values[: at + 1], contrast.inside[: at + 1]
    own, rest = float(np.nanmean(before[was_inside])), float(np.nanmean(before[~was_inside]))
    kept, later, inside = (own - rest) / 2, values[at + 1 :], contrast.inside[at + 1 :]
    is_gone = np.zeros(len(later), bool)
    for side, shortfall in ((inside, rest + kept / 2 - later), (~inside, later - own + kept / 2)):
        total = np.cumsum(np.nan_to_num(shortfall * side) * kept / np.nanvar(before))
        is_gone |= total - np.minimum.accumulate(np.minimum(total, 0)) >= RETIRING_EVIDENCE
    return at + 1 + int(is_gone.argmax()) if is_gone.any() else None
