"""Whether stated confidence matched the results. Sealed and hindsight confidence are never pooled."""

from dataclasses import dataclass

import numpy as np

from memory.learning.patterns.observations import BANDS, bands
from memory.learning.semantic import Record
from memory.performance.columns import Closed


@dataclass(frozen=True)
class Band:
    name: str
    stated: float  # the mean confidence
    record: Record

    @property
    def verdict(self) -> str:
        low, high = self.record.wilson
        return "overconfident" if self.stated > high else "underconfident" if self.stated < low else "consistent"


@dataclass(frozen=True)
class Calibration:
    """`brier` is the mean squared error of the confidence, and `baseline` that of always stating the win rate."""

    sealed: bool
    n: int
    bands: list[Band]
    brier: float
    baseline: float


def calibrations(episodes: Closed) -> list[Calibration]:
    rated = episodes.priced.only(np.isfinite(episodes.priced["confidence"]))
    parts = ((sealed, rated.only(rated["sealed"] == sealed)) for sealed in (True, False))
    return [_calibration(trades, sealed) for sealed, trades in parts if trades]


def _calibration(trades: Closed, sealed: bool) -> Calibration:
    codes = bands(trades["confidence"])
    parts = ((name, trades.only(codes == code)) for code, name in enumerate(BANDS))
    return Calibration(
        sealed,
        len(trades),
        [Band(name, float(part["confidence"].mean()), Record(part)) for name, part in parts if part],
        float(((trades["confidence"] - trades.won) ** 2).mean()),
        float(trades.won.var()),
    )
