"""The equity curve of a selection."""

from dataclasses import dataclass, replace
from datetime import datetime, tzinfo
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memory.currencies.sums import caveat_about
from memory.models import Trade
from memory.performance import metrics
from memory.performance.conversion import Converter
from memory.performance.curve_points import (
    AgentsCash,
    cash_points,
    closes_of,
    counted_cash,
    paid_in_by,
    points_of,
    sum_until,
)
from memory.performance.figures import R
from memory.performance.frames import Floats, Frame, Mask, Positions, local_hours, local_times, moment_of
from memory.performance.metrics import Figure
from memory.performance.realisations import NO_TRADE
from memory.performance.totals import totals
from memory.performance.trade_table import table_of
from memory.selection.trades import Selection

UNKNOWN = "equity was unknown or not positive before a trade; set the account's starting balance"


@dataclass(frozen=True)
class Curve:
    """A point is a closed trade, a step of an open position or a loose payment of funding, oldest first.

    Each has its `at`, its `trade`'s row, whether it is `closed`, its `result`, and the `equity` just before it.
    """

    points: Frame
    ids: NDArray[Any]  # by row
    unit: str
    zone: tzinfo
    closing: float | None = None  # the whole domain's equity at the end of the period, if equity is known
    is_assumed: bool = False  # the account has no opening balance, so one was assumed
    is_converted: bool = False  # it takes in every currency, and not only `unit`
    caveat: str = ""  # about rates that were missing or stale

    @cached_property
    def _columns(self) -> dict[Any, NDArray[Any]]:
        """Charts read thousands of single points, which is slow through a frame."""
        return {name: column.to_numpy() for name, column in self.points.items() if name != "currency"}

    @property
    def results(self) -> Floats:
        return self._columns["result"]

    @property
    def is_closed(self) -> Mask:
        return self._columns["closed"]

    @cached_property
    def growth(self) -> Floats | None:
        """The time-weighted index after each point."""
        if self.closing is None or self.points.empty:
            return None
        return metrics.time_weighted_index(self.results, self._columns["equity"])

    @cached_property
    def underwater(self) -> tuple[Floats, str]:
        """How far under its peak the curve stood after each point, and in what. Percent needs equity."""
        if self.growth is None:
            return metrics.drawdown_money(self.results), self.unit
        return metrics.drawdown_pct(self.growth), "%"

    @cached_property
    def drawdowns(self) -> Floats | None:
        """From 0 to 1 after each point. It is 1 until nothing is owed any more, and then starts afresh."""
        if self.closing is None:
            return None
        net, before = self.results, self._columns["equity"]
        start = np.flatnonzero((before <= metrics.DUST) | (before + net <= metrics.DUST)).max(initial=-1) + 1
        growth = np.cumprod(1 + net[start:] / before[start:], dtype=np.float64)
        return np.concatenate([np.ones(start), metrics.drawdown_pct(growth) / 100])

    @property
    def drawdown_now(self) -> Figure:
        if self.points.empty:
            return Figure(0)
        return Figure(None, UNKNOWN) if self.drawdowns is None else Figure(float(self.drawdowns[-1]), self.caveat)

    def trade_id(self, position: int) -> str:
        """Return the id of a point's trade, or nothing for funding in no position."""
        row = self._columns["trade"][position]
        return "" if row == NO_TRADE else str(self.ids[row])

    def time(self, position: int) -> datetime:
        return moment_of(self._columns["at"][position])

    def clock_times(self, positions: Positions) -> list[str]:
        """Return the times of some points on the account's clock, to the second."""
        times = local_times(self.points["at"].take(positions), self.zone).to_numpy()
        return [text.replace("T", " ") for text in np.datetime_as_string(times, "s").tolist()]

    def daily_returns(self) -> Floats:
        """Compound each day's results. An idle day returns 0."""
        days = local_hours(self._columns["at"], self.zone) // 24
        growth = np.ones(days.max() - days.min() + 1)
        np.multiply.at(growth, days - days.min(), 1 + self.results / self._columns["equity"])
        return growth - 1


def equity_curve(
    selection: Selection,
    currency: str | None,
    assumed_balance: float | None = None,
    counts: AgentsCash = AgentsCash.ALL,
) -> Curve:
    """Return the exact curve of one currency, or with None that of them all in the account's own.

    A result is earned on the equity of its whole domain and backtest run, whatever else the selection filters.
    """
    if currency:
        selection = selection.having(currency=currency)
    domain = selection.keeping_run("mode", "domain", "currency").having(status__in=Trade.COUNTED)
    settings, converter = selection.settings, Converter(selection)
    points, unit = points_of(domain, counts), currency or settings.currency
    balance = settings.starting_balance if unit == settings.currency else None
    cash = cash_points(counted_cash(domain.cash(), counts, points, has_balance=balance is not None))
    if currency is None:
        points = converter.results(points)
        cash = cash if cash is None else converter.results(cash)
    paid_in = paid_in_by(cash, points["at"].to_numpy())

    opening = None
    if balance is not None:
        opening = float(balance)
    elif cash is not None and len(cash) and (points.empty or paid_in[0]):
        opening = 0
    is_assumed = opening is None and assumed_balance is not None
    if is_assumed:
        opening = assumed_balance
    results = points["result"].to_numpy()
    points["equity"] = np.nan if opening is None else opening + results.cumsum() - results + paid_in

    closing, end = None, selection.period.get("at__lte")
    if opening is not None:
        closing = opening + sum_until(points, end) + sum_until(cash, end)
    if selection != domain:
        points = points[points.index.isin(points_of(selection).index)]
    ids, caveat = table_of(selection.account).columns["key"], caveat_about(unit, converter.missing, converter.stale)
    return Curve(points, ids, unit, settings.zone, closing, is_assumed, currency is None, caveat)


def main_curve(selection: Selection) -> Curve:
    """Return the converted curve, unless the filters ask for one currency or none of the money has a rate."""
    if asked := dict(selection.lookups).get("currency"):
        return equity_curve(selection, asked)
    whole = equity_curve(selection, None)
    if not whole.points.empty:
        return whole
    currency = totals(selection).main_currency(whole.unit)
    if currency == whole.unit:
        return whole
    alone = f"it counts {currency} alone, which has no rate into {whole.unit}"
    return replace(equity_curve(selection, currency), caveat=alone)


def watched_curves(
    selection: Selection, assumed_balance: float | None = None, counts: AgentsCash = AgentsCash.ALL
) -> list[Curve]:
    """Return the curves whose drawdown counts. Each currency's own does too, until the converted one can be judged."""
    whole = equity_curve(selection, None, assumed_balance, counts)
    if whole.is_closed.any() and whole.closing is not None:
        return [whole]
    others = [currency for currency in totals(selection).net if currency != whole.unit]
    return [whole, *(equity_curve(selection, currency, assumed_balance, counts) for currency in others)]


def r_curve(selection: Selection) -> Curve:
    return Curve(closes_of(selection, "r"), table_of(selection.account).columns["key"], R, selection.settings.zone)
