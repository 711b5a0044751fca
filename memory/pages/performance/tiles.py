"""The headline figures, each with its trades, its definition and what it leaves out."""

from dataclasses import dataclass

import numpy as np

from memory.pages.performance.receipts import Receipts
from memory.pages.performance.results import Results
from memory.performance import metrics
from memory.performance.equity import Curve
from memory.performance.figures import UNKNOWN, R
from memory.performance.metrics import Figure
from memory.performance.returns import Returns
from memory.words import Status

DEFINITIONS = {
    "Win rate": "Wins over closed trades in every currency, breakevens included. "
    "Breakeven is within ±0.05R, or with no R a net of zero.",
    "Profit factor": "Net gains over net losses.",
    "Expectancy": "The mean result of a closed trade.",
    "Max drawdown": "The deepest fall from a peak: in percent of the time-weighted return, or else of the equity "
    "curve. The opening is the first peak.",
    "Return": "Each result over the equity just before it, compounded.",
    "Average R": "The mean of net over the loss at the initial stop, or of R as it was reported, in every currency.",
    "Average win": "The mean of the wins.",
    "Average loss": "The mean of the losses.",
    "Worst trade": "The lowest single result.",
    "Sharpe": "The mean daily return over its sample deviation, with idle days, no risk-free rate and 365 days a year.",
    "Sortino": "As Sharpe, but over the root mean square of each day's loss.",
}


@dataclass(frozen=True)
class Tile:
    name: str
    figure: Figure
    style: str  # a unit, or one of the styles of the `shown` tag
    url: str
    leaves_out: str
    note: str = ""

    @property
    def definition(self) -> str:
        return DEFINITIONS[self.name]


def tiles(results: Results) -> list[Tile]:
    summary, unit, measured = results.summary, results.unit, results.of_measured
    figures, every = summary.figures, results.any_currency
    returns = summary.returns if unit == R else Returns.of(results.curve)
    unpriced = figures.count(status=Status.CLOSED, currency=summary.currency, pnl=UNKNOWN)
    with_r = figures.measured(R).trades
    unknown = f", and {unpriced:,} whose P&L is unknown" * bool(unpriced)
    without_r = "Open trades" + f", and {figures.closed - with_r:,} with no R" * (with_r < figures.closed)
    unrealised = f"What open trades have not realised{unknown}"
    unmeasured, off_curve, nothing = f"Open trades{unknown}", unrealised, "no closed trades"
    if unit == R:
        unmeasured, off_curve, nothing = without_r, without_r, "no closed trade has an R"
    days = f"Over {returns.days:,} day{'s' * (returns.days != 1)}" * bool(returns.days)

    def of_trades(name: str, figure: Figure, style: str, note: str) -> Tile:
        return Tile(name, figure, style, measured.url(), unmeasured, note)

    def of_curve(name: str, figure: Figure, style: str, also_left_out: str, note: str) -> Tile:
        return Tile(name, figure, style, every.url(), f"{unrealised}; {also_left_out}", note)

    def average(result: str, plural: str) -> Tile:
        chosen, url = figures.only(result=result).measured(unit), measured.url(result=result)
        mean = chosen.mean(unit, f"no {plural}")
        return Tile(f"Average {result}", mean, unit, url, f"{unmeasured}; breakevens", _of(chosen.trades))

    no_result = "Open trades, and any with neither a P&L nor an R"
    return [
        Tile("Win rate", figures.win_rate, "percent", every.url(with_result="yes"), no_result),
        of_trades("Profit factor", figures.profit_factor(unit), "ratio", "Gains over losses"),
        of_trades("Expectancy", figures.mean(unit, nothing), unit, "Per trade"),
        _drawdown(results.curve, results.of_curve, f"{off_curve}; moves within a trade"),
        of_curve("Return", returns.return_pct, "%", "deposits and withdrawals", "Time-weighted"),
        Tile("Average R", figures.average_r, R, every.url(status="closed", with_r="yes"), without_r, _of(with_r)),
        average("win", "wins"),
        average("loss", "losses"),
        _worst(results.exact_curve, measured, nothing, unmeasured),
        of_curve("Sharpe", returns.sharpe, "ratio", "moves within a trade", days),
        of_curve("Sortino", returns.sortino, "ratio", "moves within a trade", days),
    ]


def _worst(curve: Curve, receipts: Receipts, when_none: str, leaves_out: str) -> Tile:
    figure, url = Figure(None, when_none), ""
    if curve.is_closed.any():
        worst = int(np.where(curve.is_closed, curve.results, np.inf).argmin())
        figure, url = Figure(float(curve.results[worst])), receipts.behind(curve, worst, worst)
    return Tile("Worst trade", figure, curve.unit, url, leaves_out)


def _drawdown(curve: Curve, receipts: Receipts, leaves_out: str) -> Tile:
    depths, unit = curve.underwater
    figure = Figure(-float(depths.max()), curve.caveat) if len(depths) else Figure(None, "no closed trades")
    url, note = receipts.url(), ""
    for first, lowest, end in metrics.deepest_spells(depths, 1):
        url, note = receipts.behind(curve, first, lowest), "Not recovered" if end is None else "Recovered"
    return Tile("Max drawdown", figure, unit, url, leaves_out, note)


def _of(trades: int) -> str:
    return f"Of {trades:,} trade{'s' * (trades != 1)}" if trades else ""
