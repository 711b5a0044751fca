"""The definitions of the metrics, as pure functions. docs/reviewing.md gives them in words."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from memory.performance.frames import Floats

FEWEST_DAYS = 30

DUST = 1e-9


@dataclass(frozen=True)
class Figure:
    """A number, or why there is none. Beside a number, `reason` is a warning."""

    value: float | None
    reason: str = ""


def known(value: float) -> float | None:
    """pandas gives NaN where nothing is known."""
    return None if np.isnan(value) else float(value)


def time_weighted_index(net: Floats, equity: Floats) -> Floats | None:
    """What 1 grows to, given each result and the equity before it. None if any had no equity to earn on."""
    if (equity <= DUST).any():
        return None
    return np.cumprod(np.maximum(1 + net / equity, 0), dtype=np.float64)


def drawdown_pct(index: Floats, peak: float = 1) -> Floats:
    """How far under its peak the index is, from 0 to 100. `peak` is the highest that it stood before."""
    return (1 - index / np.maximum.accumulate(np.maximum(index, peak))) * 100


def drawdown_money(net: Floats) -> Floats:
    running = np.cumsum(net)
    return np.maximum.accumulate(np.maximum(running, 0)) - running


def sharpe(daily: Floats) -> Figure:
    """Over 365 days, with the sample deviation and no risk-free rate. Under 30 days it comes with a warning."""
    if len(daily) < 2 or (deviation := daily.std(ddof=1)) < DUST:
        return Figure(None, "it takes two days with different returns")
    return Figure(float(daily.mean() / deviation * np.sqrt(365)), "too few days" if len(daily) < FEWEST_DAYS else "")


def sortino(daily: Floats) -> Figure:
    """As Sharpe, over the root mean square of each day's loss."""
    if len(daily) < 2 or (downside := np.sqrt(np.mean(np.minimum(daily, 0) ** 2))) < DUST:
        return Figure(None, "it takes two days, and a loss on one")
    return Figure(float(daily.mean() / downside * np.sqrt(365)), "too few days" if len(daily) < FEWEST_DAYS else "")


def deepest_spells(under: Floats, most: int) -> list[tuple[int, int, int | None]]:
    """Of the spells under a peak: the first position in each, its lowest, and the one that ended it if any did."""
    edges = np.flatnonzero(np.diff(under > DUST, prepend=False, append=False))
    starts, ends = edges[::2], edges[1::2]
    if not len(starts):
        return []
    deepest = np.argsort(-np.maximum.reduceat(under, starts), kind="stable")[:most]
    return [
        (int(start), int(start + under[start:end].argmax()), int(end) if end < len(under) else None)
        for start, end in zip(starts[deepest], ends[deepest], strict=True)
    ]


def thinned(values: Floats, most: int) -> NDArray[np.intp]:
    """The positions to draw: at most `most`, with both ends and each stretch's high and low."""
    if len(values) <= most:
        return np.arange(len(values))
    count = (most - 2) // 2
    length, longer = divmod(len(values), count)  # the first few stretches are one longer than the others
    middle, extremes = longer * (length + 1), [np.array([0, len(values) - 1])]
    for start, end, size in ((0, middle, length + 1), (middle, len(values), length)):
        stretches, starts = values[start:end].reshape(-1, size), np.arange(start, end, size)
        extremes += [starts + stretches.argmin(axis=1), starts + stretches.argmax(axis=1)]
    return np.unique(np.concatenate(extremes))
