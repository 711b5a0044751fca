"""Procedural memory: how trades were handled. docs/memory.md defines each figure."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from memory.learning.scope import with_results
from memory.performance.answers import until_results_change
from memory.performance.equity import UNKNOWN, main_curve
from memory.performance.estimates import wilson
from memory.performance.figures import Figures, R
from memory.performance.frames import Column, Frame
from memory.performance.metrics import Figure, known
from memory.performance.totals import by_strategy, totals
from memory.performance.trade_table import closed_trades
from memory.selection.trades import Selection
from memory.words import Direction, Result

STOP_TOLERANCE = 0.1  # of the distance to the stop, for slippage

HOLD_COLUMNS = ("hold_duration", "timed", "exit_timed", "opened_at", "at")
_COLUMNS = (
    *("strategy_key", "symbol", "direction", "won", "lost", "quantity", "sealed", "slippage"),
    *("entry_price", "exit_price", "stop", "decided_price", "decided_at", *HOLD_COLUMNS),
)
_NOT_EXECUTED = "no sealed decision was executed later"
# Each of these is a mean over a group's trades. The text says why it may have none.
_MEANS = {
    "avg_hold_winners": "no winner has a known hold",
    "avg_hold_losers": "no loser has a known hold",
    "stop_rate": "no decision or initial stop is on record, and a statement may give only the last stop",
    "stop_adherence": "no loser had an initial stop",
    "entry_delay": _NOT_EXECUTED,
    "entry_slippage_bps": _NOT_EXECUTED,
    "reported_slippage": "no outcome reported slippage",
}


@dataclass(frozen=True)
class Habits:
    strategy: str
    symbol: str
    n: int
    figures: dict[str, Figure]


@until_results_change
def habits(selection: Selection) -> list[Habits]:
    """Return them for each strategy in each symbol, since sizes in two symbols cannot be compared."""
    closed, curve, found = with_results(selection), main_curve(selection), []
    means = _means(closed_trades(closed, *_COLUMNS, in_order=False), _stakes(curve.points))
    for strategy, of_strategy in by_strategy(selection.account, totals(closed, ("strategy", "symbol"))).items():
        for symbol, record in of_strategy.by("symbol").items():
            own = {name: known(by_group[strategy.casefold(), symbol]) for name, by_group in means.items()}
            habit = {name: Figure(own[name], why if own[name] is None else "") for name, why in _MEANS.items()}
            habit["disposition_ratio"] = _disposition(habit["avg_hold_winners"], habit["avg_hold_losers"])
            habit |= _sizes(own["size"], own["size_variance"]) | _kelly(record, own["staked"], curve.caveat)
            found.append(Habits(strategy, symbol, record.with_result, habit))
    return found


def seconds_held(trades: Frame) -> Column:
    """Return each hold as it was reported, or else by the times, or else NaN."""
    by_times = (trades["at"] - trades["opened_at"]).dt.total_seconds().where(trades["timed"] & trades["exit_timed"])
    return (trades["hold_duration"] * 60).fillna(by_times)


def _stakes(points: Frame) -> Column:
    """Return the share of equity that each closed trade took, which is what Kelly's fraction is about."""
    return (-points["result"] / points["equity"].where(points["equity"] > 0))[points["closed"]].sort_index()


def _means(trades: Frame, stakes: Column) -> dict[str, dict[Any, float]]:
    """Return each figure by strategy and symbol. A trade that has no part in a mean has NaN there."""
    side = np.where(trades["direction"] == Direction.SHORT, np.int8(-1), np.int8(1))
    to_stop = side * (trades["entry_price"] - trades["stop"])
    overrun = side * (trades.pop("stop") - trades.pop("exit_price")) / to_stop.where(trades["lost"] & (to_stop > 0))
    # A record with no decision and no initial stop does not show that the trader had none.
    tells = trades["decided_at"].notna() | to_stop.notna()
    is_told = tells.groupby([trades["strategy_key"], trades["symbol"]], observed=True).transform("any")
    trades["stop_rate"] = (to_stop > 0).astype(float).where(is_told)
    trades["stop_adherence"] = (overrun <= STOP_TOLERANCE + 1e-9).astype(float).where(overrun.notna())
    # Only an execution with its own time and price shows how far the entry was from the decision.
    delay = (trades["opened_at"] - trades.pop("decided_at")).dt.total_seconds()
    trades["entry_delay"] = delay.where(trades["sealed"] & (delay > 0))
    worse = side * (trades.pop("entry_price") / trades.pop("decided_price") - 1)
    trades["entry_slippage_bps"] = worse.where(trades["entry_delay"].notna()) * 10_000
    trades["avg_hold_winners"] = seconds_held(trades).where(trades["won"])
    trades["avg_hold_losers"] = seconds_held(trades).where(trades["lost"])
    trades["reported_slippage"] = trades.pop("slippage")
    trades["size"] = trades.pop("quantity").replace(0, np.nan)
    trades["staked"] = stakes.reindex(trades.index).where(trades["lost"])
    groups = trades.groupby(["strategy_key", "symbol"], observed=True, sort=False)
    means = {name: groups[name].mean().to_dict() for name in (*_MEANS, "size", "staked")}
    return means | {"size_variance": groups["size"].var().to_dict()}


def _disposition(winners: Figure, losers: Figure) -> Figure:
    if winners.value is not None and losers.value:
        return Figure(winners.value / losers.value)
    return Figure(None, winners.reason or losers.reason or "the losers were held for no time")


def _sizes(mean: float | None, variance: float | None) -> dict[str, Figure]:
    if mean is None or variance is None:
        return dict.fromkeys(["lot_sizing_variance", "size_variation"], Figure(None, "fewer than two have a size"))
    variance = round(variance, 24)
    return {"lot_sizing_variance": Figure(variance), "size_variation": Figure(variance**0.5 / mean)}


def _kelly(record: Figures, staked: float | None, caveat: str) -> dict[str, Figure]:
    names = ("kelly_fraction_suggested", "kelly_fraction_low", "lot_vs_kelly_ratio")
    in_r = record.measured(R).trades == record.with_result
    if not in_r and len(record.net) > 1:
        return dict.fromkeys(names, Figure(None, "its results are in several currencies, and not all in R"))
    unit = R if in_r else record.main_currency("")
    gain, loss = (record.only(result=result).mean(unit).value for result in (Result.WIN, Result.LOSS))
    if not (gain and loss):
        return dict.fromkeys(names, Figure(None, "it takes a win and a loss"))
    decided, payoff = record.wins + record.losses, abs(gain / loss)
    rates = (record.wins / decided, wilson(record.wins, decided)[0])
    kelly, low = (max(rate - (1 - rate) / payoff, 0) for rate in rates)
    if staked is None:
        ratio = Figure(None, UNKNOWN)
    else:
        ratio = Figure(staked / kelly, caveat) if kelly else Figure(None, "the Kelly fraction is 0")
    return dict(zip(names, (Figure(kelly), Figure(low), ratio), strict=True))
