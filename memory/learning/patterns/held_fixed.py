"""The test of one segment against the rest, among trades that are alike in other segments. Pure."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from memory.learning.patterns.observations import Codes
from memory.learning.patterns.sequential import ALPHA, Contrast, Measures, evidence, variance
from memory.performance.frames import Floats, Mask

KEEPING_EVIDENCE = 3  # an e-value. Under it, a segment that had passed has to pass again
_GROWTH = 0.01  # of the observations, from one look to the next


@dataclass(frozen=True)
class _Within(Contrast):
    """The differences within strata at each look, weighted as in the Cochran-Mantel-Haenszel test."""

    cells: Codes  # each observation's place in `shape`
    shape: tuple[int, int, int]  # looks, strata, and outside or inside

    @cached_property
    def _running(self) -> tuple[Floats, Floats, Floats, Floats]:
        size = int(np.prod(self.shape))
        sums = np.array([np.bincount(self.cells, power, size) for power in self.measure.powers])
        # The last look is still being filled. Leaving it out keeps every verdict that was once given.
        sums = sums.reshape(3, *self.shape)[:, :-1].cumsum(axis=1)
        rest, own = sums[..., 0], sums[..., 1]
        (n0, total0, _), (n1, total1, _) = rest, own
        with np.errstate(all="ignore"):
            pooled = variance(*(rest + own))
            error = np.fmax(pooled, variance(*own)) / n1 + np.fmax(pooled, variance(*rest)) / n0
            weights = np.nan_to_num(n1 * n0 / (n1 + n0))
            weights /= weights.sum(axis=1, keepdims=True)
            return (
                np.nansum(weights * (total1 / n1 - total0 / n0), axis=1),
                np.nansum(weights**2 * error, axis=1),
                np.nansum(weights * pooled, axis=1),
                np.minimum(n1, n0).sum(axis=1),
            )


@dataclass(frozen=True)
class HeldFixed:
    """What is left of a segment's difference. Only a difference on the side of `is_better` counts."""

    won: Mask
    results: Floats
    inside: Mask
    fixed: Sequence[Mask]
    is_better: bool

    @property
    def z(self) -> float:
        """By the measure that shows more of it."""
        wins, means, _ = self._contrasts
        return float(max(wins.z[-1] * self._sign, means.z[-1] * self._sign))

    @property
    def has_passed(self) -> bool:
        return bool(self._passes.any())

    @property
    def holds(self) -> bool:
        """It passed, and has not faded since. The margin keeps a cut from coming and going at the threshold."""
        since = self._log_e[np.flatnonzero(self._passes).max(initial=0) :]
        return self.has_passed and bool(since.min() >= np.log(KEEPING_EVIDENCE))

    @property
    def _sign(self) -> int:
        return 1 if self.is_better else -1

    @property
    def _passes(self) -> Mask:
        return self._log_e >= -np.log(ALPHA)

    @cached_property
    def _log_e(self) -> Floats:
        wins, means, raw = self._contrasts
        of_wins, of_means = evidence(wins, means, raw)
        of_wins = np.where(wins.z * self._sign > 0, of_wins, -np.inf)
        of_means = np.where(means.z * self._sign > 0, of_means, -np.inf)
        log_e: Floats = np.logaddexp(of_wins, of_means) - np.log(2)
        return log_e

    @cached_property
    def _contrasts(self) -> tuple[Contrast, Contrast, Contrast]:
        # The position after the last tells whether its look is full.
        looks = (np.log1p(np.arange(len(self.inside) + 1)) / _GROWTH).astype(int)
        cells = looks[:-1]
        for mask in (*self.fixed, self.inside):
            cells = cells * 2 + mask
        shape = (int(looks[-1]) + 1, 2 ** len(self.fixed), 2)
        wins, means, raw = (_Within(one, self.inside, cells, shape) for one in Measures.of(self.won, self.results))
        return wins, means, raw
