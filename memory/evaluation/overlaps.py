"""Runs in one market and direction that watched the same hours saw one move, so only the first of them counts."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from memory.instruments.price_keys import price_key
from memory.performance.estimates import Sample

Side = tuple[str, str]


class Window(NamedTuple):
    """The time that one run is about, in microseconds, and what it found."""

    start: int
    draw: int  # from the trade's id. It settles equal starts, which the result must not
    end: int
    value: float
    won: bool


_ROW = np.dtype(list(zip(Window._fields, (np.int64, np.uint32, np.int64, float, bool), strict=True)))


def side_of(symbol: str, direction: str) -> Side:
    """A perp moves with its spot market, and is scored on the same candles."""
    return price_key(symbol).removesuffix(".P"), direction


@dataclass(frozen=True)
class Windows:
    """Those of one side, in order of their start. A change makes a new one, so other sides keep their count."""

    rows: NDArray[Any] = field(default_factory=lambda: np.empty(0, _ROW))

    def plus(self, windows: list[Window]) -> "Windows":
        rows = np.concatenate([self.rows, np.array(windows, _ROW)])
        return Windows(rows[np.lexsort((rows["draw"], rows["start"]))])

    def less(self, windows: list[Window]) -> "Windows":
        starts, gone = self.rows["start"].copy(), set[int]()
        for window in windows:
            first, last = starts.searchsorted([window.start, window.start + 1])
            equal = first + np.flatnonzero(self.rows[first:last] == np.array(window, _ROW))
            gone.add(next(at for at in equal.tolist() if at not in gone))
        return Windows(np.delete(self.rows, list(gone)))

    @cached_property
    def independent(self) -> Sample:
        """As in the patterns, a group ends when any of it does, so one long position does not swallow the rest."""
        starts, ends = self.rows["start"], np.minimum.accumulate(self.rows["end"][::-1])[::-1]
        following, firsts, at = starts.searchsorted(np.maximum(ends, starts + 1)), [], 0
        while at < len(starts):
            firsts.append(at)
            at = int(following[at])
        values, won = self.rows["value"][firsts], self.rows["won"][firsts]
        return Sample(len(firsts), float(values.sum()), float(values @ values), int(won.sum()))


def independent(sides: Iterable[Windows]) -> Sample:
    n, totals, squares, wins = zip(*(side.independent for side in sides), strict=True)
    return Sample(sum(n), math.fsum(totals), math.fsum(squares), sum(wins))
