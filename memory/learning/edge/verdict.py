"""The verdict on a set of closed trades. Pure."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from memory.learning.edge.betting import Bet
from memory.learning.patterns.observations import overlap_groups
from memory.performance.figures import R
from memory.performance.frames import Floats, Frame

POSITIVE, NEGATIVE, UNDECIDED = "positive", "negative", "undecided"
# The columns that `Edge.of` reads, beside `result`.
COLUMNS = ("at", "opened_at", "product", "direction")

_RISK_WITHOUT_A_LOSS = 5  # times the usual win


@dataclass(frozen=True)
class Edge:
    """The mean result of a trade after costs, in `unit`: R, or the account's currency."""

    unit: str
    n: int = 0
    independent: int = 0  # with trades that overlap counted once
    mean: float | None = None
    low: float | None = None
    high: float | None = None
    verdict: str = UNDECIDED
    trades_needed: int | None = None  # more of them, if they went on like these. None if decided or out of reach
    caveats: tuple[str, ...] = ()

    @classmethod
    def of(cls, trades: Frame, ids: NDArray[Any], unit: str) -> Self:
        """`trades` has COLUMNS and a `result` that is known, and its index is into `ids`."""
        results = trades["result"].to_numpy(float)
        if not len(results):
            return cls(unit)
        # A group counts with its sum. Its first trade alone would flatter one who adds to losers.
        groups = overlap_groups(trades, ids)
        sums = np.bincount(groups, results).astype(float)
        size, mean = len(results) / len(sums), float(results.mean())
        # Trades that are open together can lose together, so a group risks as much as all of them.
        risk = _usual_risk(results, unit) * float(np.bincount(groups)[groups].mean())
        above, below = Bet(sums, risk), Bet(-sums, risk)
        edge = cls(unit, len(results), len(sums), mean, above.lowest_mean / size, -below.lowest_mean / size)
        if above.wins or below.wins:
            return replace(edge, verdict=POSITIVE if above.wins else NEGATIVE)
        needed = (above if mean > 0 else below).results_needed
        return replace(edge, trades_needed=needed and _roughly((needed - len(sums)) * size))

    def noting(self, *caveats: str) -> Self:
        return replace(self, caveats=(*self.caveats, *filter(None, caveats)))


def _usual_risk(results: Floats, unit: str) -> float:
    if unit == R:
        return 1
    if (results < 0).any():
        return -float(np.median(results[results < 0]))
    return _RISK_WITHOUT_A_LOSS * float(np.median(results[results > 0])) if results.any() else 1


def _roughly(count: float) -> int:
    """To two figures."""
    return max(1, int(float(f"{count:.2g}")))
