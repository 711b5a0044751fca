"""Whether stated confidence matched the results. Sealed and hindsight confidence are never pooled."""

from dataclasses import dataclass

import numpy as np

from memory.learning.patterns.observations import BANDS, UNKNOWN, Codes, bands
from memory.learning.semantic import Record
from memory.performance.columns import Closed
from memory.performance.metrics import mean

_EDGES = dict(zip(BANDS, [(0, 0.5), (0.5, 0.7), (0.7, 1)], strict=True))


@dataclass(frozen=True)
class Band:
    name: str
    stated: float | None  # the mean confidence, if any was a number
    record: Record

    @property
    def verdict(self) -> str:
        (low, high), (least, most) = self.record.wilson, _EDGES[self.name] if self.stated is None else [self.stated] * 2
        return "overconfident" if least > high else "underconfident" if most < low else "consistent"


@dataclass(frozen=True)
class Calibration:
    """`brier` is the mean squared error of the confidence, and `baseline` that of always stating the win rate."""

    sealed: bool
    n: int
    bands: list[Band]
    brier: float | None
    baseline: float


def _bands(trades: Closed) -> Codes:
    """A journal's High, Medium and Low have no number, and fall in their band."""
    labelled = trades.rated("confidence_label", lambda label: BANDS.index(label) if label else UNKNOWN)
    return np.maximum(bands(trades["confidence"]), labelled)


def calibrations(episodes: Closed) -> list[Calibration]:
    rated = episodes.priced.only(_bands(episodes.priced) != UNKNOWN)
    parts = ((sealed, rated.only(rated["sealed"] == sealed)) for sealed in (True, False))
    return [_calibration(trades, sealed) for sealed, trades in parts if trades]


def _calibration(trades: Closed, sealed: bool) -> Calibration:
    codes = _bands(trades)
    parts = ((name, trades.only(codes == code)) for code, name in enumerate(BANDS))
    return Calibration(
        sealed,
        len(trades),
        [Band(name, mean(part["confidence"], "").value, Record(part)) for name, part in parts if part],
        mean((trades["confidence"] - trades.won) ** 2, "").value,
        float(trades.won.var()),
    )
