"""The definitions of the metrics, as pure functions. docs/reviewing.md gives them in words."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

FEWEST_DAYS = 30

DUST = 1e-9


@dataclass(frozen=True)
class Figure:
    """A number, or why there is none. Beside a number, `reason` is a warning."""

    value: float | None
    reason: str = ""


def win_rate(wins: int, closed: int) -> Figure:
    return Figure(wins / closed) if closed else Figure(None, "no closed trades")


def profit_factor(net: Floats) -> Figure:
    lost = -net[net < 0].sum()
    if not lost:
        return Figure(None, "no losses" if len(net) else "no closed trades")
    return Figure(float(net[net > 0].sum() / lost))


def mean(values: Floats, when_none: str) -> Figure:
    known = values[~np.isnan(values)]
    return Figure(float(known.mean())) if len(known) else Figure(None, when_none)


def equity_before(opening: float, changes: Floats) -> Floats:
    return opening + np.cumsum(changes) - changes


def time_weighted_index(net: Floats, equity: Floats) -> Floats | None:
    """What 1 grows to, given each result and the equity before it. None if any had no equity to earn on."""
    if (equity <= DUST).any():
        return None
    return np.cumprod(np.maximum(1 + net / equity, 0), dtype=np.float64)


def drawdown_pct(index: Floats) -> Floats:
    """How far under its peak the index is, from 0 to 100. The opening 1 counts as a peak."""
    return (1 - index / np.maximum.accumulate(np.maximum(index, 1))) * 100


def drawdown_money(net: Floats) -> Floats:
    running = np.cumsum(net)
    return np.maximum.accumulate(np.maximum(running, 0)) - running


def daily_returns(returns: Floats, days: NDArray[np.intp]) -> Floats:
    """Each day's trades compounded. `days` count from 0, and an idle day returns 0."""
    growth = np.ones(days.max() + 1)
    np.multiply.at(growth, days, 1 + returns)
    return growth - 1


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


def rolling_mean(values: Floats, window: int) -> Floats:
    """One for each value from the `window`th on."""
    running = np.concatenate([[0.0], np.cumsum(values)])
    return (running[window:] - running[:-window]) / window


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
    positions = np.arange(len(values))
    if len(values) <= most:
        return positions
    stretches = np.array_split(positions, (most - 2) // 2)
    extremes = [part[pick(values[part])] for part in stretches for pick in (np.argmin, np.argmax)]
    return np.unique([0, len(values) - 1, *extremes])
