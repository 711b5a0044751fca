"""A mixture sequential test of one segment against the rest. Pure; docs/learning.md gives the method."""

from collections.abc import Sequence
from dataclasses import dataclass, field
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


class Reached(NamedTuple):
    """An observation, and a segment's sums up to and including it."""

    position: int
    sums: Floats


@dataclass(frozen=True)
class Contrast:
    """The difference of means after each observation, or after each from the one that was `reached` before."""

    measure: Measure
    inside: Mask
    reached: Reached | None = field(default=None, kw_only=True)

    @property
    def first(self) -> int:
        return self.reached.position if self.reached else 0

    @property
    def end(self) -> Reached:
        return Reached(len(self.inside) - 1, self._own[:, -1].copy())

    @cached_property
    def _own(self) -> Floats:
        powers = self.measure.powers[:, self.first :] * self.inside[self.first :]
        if self.reached:
            powers[:, 0] = self.reached.sums
        return powers.cumsum(axis=1)

    @cached_property
    def _running(self) -> tuple[Floats, Floats, Floats, Floats]:
        whole, pooled = self.measure.sums[:, self.first :], self.measure.variance[self.first :]
        (n1, total1, squares1), (n0, total0, squares0) = self._own, whole - self._own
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


class Followed(NamedTuple):
    """A finding, and the sums from which its test goes on when more observations come."""

    finding: Finding
    wins: Reached
    means: Reached


def follow(measures: Measures, inside: Mask, searched: int, earlier: Sequence[Followed] = ()) -> list[Followed]:
    """Each finding that was retired, and then the present one if any observation is left.

    `searched` is the number of tests that share ALPHA. `earlier` is what this gave for the first of these observations.
    """
    found: list[Followed] = []
    by_start = {one.finding.start: one for one in earlier}
    start: int | None = 0
    while start is not None and start < len(inside):
        found.append(_find(measures.since(start), inside[start:], searched, start, by_start.get(start)))
        retired = found[-1].finding.retired
        start = None if retired is None else retired + 1
    return found


def evidence(wins: Contrast, means: Contrast, raw: Contrast) -> tuple[Floats, Floats]:
    """Return the log e-values of the win rate and of the mean result. `means` is of the clipped results."""
    # Clipping tames outliers, but it also moves the mean of a skewed strategy. So the raw mean has to agree.
    of_means = np.where(means.log_e > 0, means.log_e, -np.inf)
    if of_means.max() > 0:
        of_means[raw.z[means.first :] * np.sign(means.z) < _RAW_AGREEMENT] = -np.inf
    return wins.log_e, of_means


def _find(measures: Measures, inside: Mask, searched: int, start: int, earlier: Followed | None) -> Followed:
    wins = Contrast(measures.wins, inside, reached=earlier.wins if earlier else None)
    means = Contrast(measures.means, inside, reached=earlier.means if earlier else None)
    contrasts = {WIN_RATE: wins, MEAN_RESULT: means}
    of_wins, of_means = evidence(wins, means, Contrast(measures.raw, inside))
    log_e = np.logaddexp(of_wins, of_means) - np.log(2 * searched)
    confidence = max(1 - float(np.exp(-max(log_e.max(), 0))), earlier.finding.confidence if earlier else 0)
    crossed = np.flatnonzero(log_e >= -np.log(ALPHA))
    established = retired = None
    if earlier and earlier.finding.established is not None:
        measure, is_better = earlier.finding.measure, earlier.finding.is_better
        established = earlier.finding.established
    elif len(crossed):
        at = int(crossed[0])
        measure = MEAN_RESULT if of_means[at] > of_wins[at] else WIN_RATE
        is_better, established = bool(contrasts[measure].z[at] > 0), start + wins.first + at
    else:
        measure = MEAN_RESULT if abs(means.z[-1]) > abs(wins.z[-1]) else WIN_RATE
        is_better = bool(contrasts[measure].z[-1] > 0)
    if established is not None and (ended := _retirement(contrasts[measure], established - start)) is not None:
        retired = start + ended
    finding = Finding(start, measure, is_better, float(contrasts[measure].z[-1]), confidence, established, retired)
    return Followed(finding, wins.end, means.end)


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
