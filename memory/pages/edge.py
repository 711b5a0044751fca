"""Edges as rows, each with its interval drawn on one scale."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from memory.learning.edge.results import edges
from memory.learning.edge.uncounted import still_open
from memory.learning.edge.verdict import Edge
from memory.pages.performance.receipts import Receipts
from memory.performance.doubts import doubt_notice
from memory.performance.figures import R
from memory.selection.trades import Selection

MOST_STRATEGIES = 8

_REACH = 2  # times the narrowest interval or the largest mean. Wider intervals are cut, so that they hide no other


class Row(NamedTuple):
    name: str
    edge: Edge
    url: str


class Bar(NamedTuple):
    """Places from the left of the scale, in percent."""

    low: float
    mean: float
    high: float
    is_cut_low: bool
    is_cut_high: bool

    @property
    def width(self) -> float:
        return self.high - self.low


@dataclass(frozen=True)
class Plot:
    rows: list[Row]

    @property
    def unit(self) -> str:
        """That of the scale. A row in another unit has its figures and no bar."""
        return R if any(row.edge.unit == R for row in self.rows) else self.rows[0].edge.unit

    @property
    def reach(self) -> float:
        """The scale runs this far to each side of zero."""
        unit = self.unit
        known = [figures for row in self.rows if row.edge.unit == unit and (figures := _figures(row.edge))]
        narrowest = min((max(-low, high) for low, _, high in known), default=1)
        return float(f"{_REACH * max([narrowest, *(abs(mean) for _, mean, _ in known)]):.2g}") or 1

    @property
    def start(self) -> float:
        return -self.reach

    @property
    def drawn(self) -> list[tuple[Row, Bar | None]]:
        reach, unit = self.reach, self.unit
        return [(row, _bar(row.edge, reach) if row.edge.unit == unit else None) for row in self.rows]


def row_of(name: str, edge: Edge, receipts: Receipts, **label: object) -> Row:
    """Its link opens the trades that the mean is of. Where there is no mean, it opens those that were left out."""
    known = {"with_r" if edge.unit == R else "priced": "yes"} if edge.n else {}
    return Row(name, edge, receipts.url(status="closed", **known, **label))


def edge_section(selection: Selection, receipts: Receipts, *, in_full: bool) -> dict[str, Any] | None:
    found = edges(selection)
    if not found.whole.n:
        return None
    rows = [row_of(name, edge, receipts, strategy=name) for name, edge in found.by_strategy.items()]
    shown = rows if in_full else rows[:MOST_STRATEGIES]
    more = len(rows) - len(shown)
    if [row.edge for row in rows] != [found.whole]:
        shown = [row_of("All these trades", found.whole, receipts), *shown]
    return {
        "whole": found.whole,
        "plot": Plot(shown),
        "more": more,
        "doubts": doubt_notice(selection),
        "still_open": still_open(selection),
    }


def _figures(edge: Edge) -> tuple[float, float, float] | None:
    if edge.low is None or edge.mean is None or edge.high is None:
        return None
    return edge.low, edge.mean, edge.high


def _bar(edge: Edge, reach: float) -> Bar | None:
    if not (figures := _figures(edge)):
        return None
    low, mean, high = (50 + 50 * figure / reach for figure in figures)
    return Bar(max(low, 0), mean, min(high, 100), low < 0, high > 100)
