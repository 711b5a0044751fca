"""Procedural memory: how trades were handled. docs/memory.md defines each figure."""

from dataclasses import dataclass

import numpy as np

from memory.evaluation.estimates import wilson
from memory.performance.columns import SECOND, Closed
from memory.performance.equity import UNKNOWN, Equity
from memory.performance.metrics import Figure, Floats, mean

STOP_TOLERANCE = 0.1  # of the distance to the stop, for slippage


@dataclass(frozen=True)
class Habits:
    strategy: str
    symbol: str
    n: int
    figures: dict[str, Figure]


def habits(episodes: Closed, equity: Equity) -> list[Habits]:
    """For each strategy in each symbol, since sizes in two symbols cannot be compared."""
    priced = episodes.priced
    before = np.full(len(episodes.columns.order), np.nan)
    if (known := equity.before(equity.trades)) is not None:
        before[equity.trades.rows] = np.where(known > 0, known, np.nan)
    return [
        Habits(
            trades.label("strategy"),
            symbol,
            len(trades),
            holds(trades) | _sizes(trades) | _stops(trades) | _timing(trades) | _kelly(trades, before[trades.rows]),
        )
        for (_, symbol), trades in priced.groups("strategy_key", "symbol")
    ]


def holds(trades: Closed) -> dict[str, Figure]:
    winners = mean(trades.held[trades.won], "no winner has a known hold")
    losers = mean(trades.held[trades.lost], "no loser has a known hold")
    ratio = Figure(None, winners.reason or losers.reason or "the losers were held for no time")
    if winners.value is not None and losers.value:
        ratio = Figure(winners.value / losers.value)
    return {"avg_hold_winners": winners, "avg_hold_losers": losers, "disposition_ratio": ratio}


def _sizes(trades: Closed) -> dict[str, Figure]:
    sizes = trades["quantity"][trades["quantity"] > 0]
    if len(sizes) < 2:
        return dict.fromkeys(["lot_sizing_variance", "size_variation"], Figure(None, "fewer than two have a size"))
    variance = round(float(sizes.var(ddof=1)), 24)
    return {"lot_sizing_variance": Figure(variance), "size_variation": Figure(variance**0.5 / float(sizes.mean()))}


def stop_distance(trades: Closed) -> Floats:
    """NaN without a stop on the losing side of the entry."""
    distance = trades.sides * (trades["entry_price"] - trades["stop"])
    return np.where(distance > 0, distance, np.nan)


def _stops(trades: Closed) -> dict[str, Figure]:
    distance = stop_distance(trades)
    overrun = (trades.sides * (trades["stop"] - trades["exit_price"]) / distance)[trades.lost]
    kept = np.where(np.isnan(overrun), np.nan, overrun <= STOP_TOLERANCE + 1e-9)
    return {
        "stop_rate": Figure(float(np.isfinite(distance).mean())),
        "stop_adherence": mean(kept, "no loser had an initial stop"),
    }


def _timing(trades: Closed) -> dict[str, Figure]:
    # Only an execution with its own time and price shows how far the entry was from the decision.
    filled = trades.only(trades["sealed"] & (trades["opened_at"] > trades["decided_at"]))
    worse = filled.sides * (filled["entry_price"] / filled["decided_price"] - 1) * 10_000
    none = "no sealed decision was executed later"
    return {
        "entry_delay": mean((filled["opened_at"] - filled["decided_at"]) / SECOND, none),
        "entry_slippage_bps": mean(worse, none),
        "reported_slippage": mean(trades["slippage"], "no outcome reported slippage"),
    }


def _kelly(trades: Closed, equity: Floats) -> dict[str, Figure]:
    names = ("kelly_fraction_suggested", "kelly_fraction_low", "lot_vs_kelly_ratio")
    in_r = np.isfinite(trades["r"]).all()
    if not in_r and len(np.unique(trades["currency"])) > 1:
        return dict.fromkeys(names, Figure(None, "its results are in several currencies, and not all in R"))
    results = np.abs(trades["r" if in_r else "net_pnl"])
    gains, losses = results[trades.won], results[trades.lost]
    if not (len(gains) and len(losses)):
        return dict.fromkeys(names, Figure(None, "it takes a win and a loss"))
    decided, payoff = len(gains) + len(losses), float(gains.mean() / losses.mean())
    kelly, low = (max(rate - (1 - rate) / payoff, 0) for rate in (len(gains) / decided, wilson(len(gains), decided)[0]))
    # Kelly's fraction is the share of equity that a loss takes.
    staked = mean((-trades["net_pnl"] / equity)[trades.lost], UNKNOWN)
    ratio = Figure(None, staked.reason or "the Kelly fraction is 0")
    if staked.value is not None and kelly:
        ratio = Figure(staked.value / kelly)
    return dict(zip(names, (Figure(kelly), Figure(low), ratio), strict=True))
