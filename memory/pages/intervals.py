"""Findings as rows, each with its interval drawn on one scale. The template is pages/parts/intervals.html."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from memory.performance.estimates import Interval as Bounds


class Estimate(NamedTuple):
    low: float
    value: float
    high: float


@dataclass(frozen=True)
class Row:
    name: str
    url: str  # opens its trades
    sample: str  # such as "40 trades"
    estimate: Estimate | None = None  # in the scale's unit. Without one, nothing is drawn
    figure: str = ""
    bounds: str = ""
    verdict: str = ""
    tone: str = ""  # win, loss or breach
    remark: str = ""  # beside the verdict
    caveat: str = ""  # under the row
    why_not_drawn: str = ""
    reference: float | None = None  # a mark of its own, in place of the plot's

    def against(self, rate: float | None) -> "Row":
        """Mark a share on this row, for a scale in percent."""
        return replace(self, reference=None if rate is None else 100 * rate)


@dataclass(frozen=True)
class Plot:
    rows: list[Row]
    caption: str
    start: float = 0
    end: float = 100
    reference: float | None = None  # a mark on every row, such as zero
    suffix: str = "%"


def rate_row(name: str, url: str, sample: str, rate: float, bounds: Bounds, **more: Any) -> Row:
    """Return the row of a share, for a scale in percent."""
    low, high = bounds
    estimate = Estimate(100 * low, 100 * rate, 100 * high)
    return Row(name, url, sample, estimate, f"{rate:.1%}", f"{low:.1%} to {high:.1%}", **more)
