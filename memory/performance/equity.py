"""The equity curve of a selection."""

from dataclasses import dataclass, replace
from datetime import datetime, tzinfo
from decimal import Decimal
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from memory.currencies.sums import caveat_about
from memory.models import Trade
from memory.performance import metrics
from memory.performance.conversion import Converter
from memory.performance.curve_points import (
    AgentsCash,
    cash_points,
    cash_until,
    closes_of,
    count_until,
    counted_cash,
    paid_in_by,
    points_of,
)
from memory.performance.figures import R
from memory.performance.frames import Floats, Frame, Mask, Positions, local_hours, local_times, moment_of
from memory.performance.metrics import Figure
from memory.performance.realisations import NO_TRADE
from memory.performance.totals import totals
from memory.performance.trade_table import table_of
from memory.selection.trades import Selection

UNKNOWN = "equity was unknown or not positive before a trade; set the account's starting balance"


class Opening(NamedTuple):
    balance: float
    is_assumed: bool = False  # the account has no opening balance, so one was assumed


class BroughtForward(NamedTuple):
    """What a curve that begins at `since` needs of the points before it. By default there are none."""

    since: datetime | None = None
    opening: Opening | None = None
    net: float | np.longdouble = 0
    growth: float = 1
    peak: float = 1


NOTHING_BROUGHT = BroughtForward()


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
    opening: Opening | None = None
    is_converted: bool = False  # it takes in every currency, and not only `unit`
    caveat: str = ""  # about rates that were missing or stale
    brought: BroughtForward = NOTHING_BROUGHT  # `closing` and `drawdowns` count it, and the other figures do not

    @property
    def is_assumed(self) -> bool:
        return self.opening is not None and self.opening.is_assumed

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
        growth, peak = self._since_ruin
        return np.concatenate([np.ones(len(self.results) - len(growth)), metrics.drawdown_pct(growth, peak) / 100])

    @cached_property
    def _since_ruin(self) -> tuple[Floats, float]:
        """The time-weighted index at the points since equity was last gone, and the peak that it began under."""
        net, before = self.results, self._columns["equity"]
        start = np.flatnonzero((before <= metrics.DUST) | (before + net <= metrics.DUST)).max(initial=-1) + 1
        brought = NOTHING_BROUGHT if start else self.brought
        factors = 1 + net[start:] / before[start:]
        factors[:1] *= brought.growth
        return factors.cumprod(), brought.peak

    def brought_forward_to(self, position: int) -> BroughtForward:
        """Sum up the points before a point's moment, or return what this curve began with if they cannot be.

        Equity must be known, and the curve must be that of a whole domain.
        """
        times, (growth, peak) = self._columns["at"], self._since_ruin
        count = int(times.searchsorted(times[position]))
        up_to_ruin = len(times) - len(growth)
        if count <= up_to_ruin:
            return self.brought
        growth = growth[: count - up_to_ruin]
        return BroughtForward(
            since=self.time(position),
            opening=self.opening,
            net=_running_net(self.results[:count], self.brought)[-1],
            growth=float(growth[-1]),
            peak=float(growth.max(initial=peak)),
        )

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
    brought: BroughtForward = NOTHING_BROUGHT,
) -> Curve:
    """Return the exact curve of one currency, or with None that of them all in the account's own.

    A result is earned on the equity of its whole domain and backtest run, whatever else the selection filters.
    """
    if currency:
        selection = selection.having(currency=currency)
    domain = whole_domain(selection)
    settings, converter = selection.settings, Converter(selection)
    points, unit = points_of(domain, counts, brought.since), currency or settings.currency
    balance = settings.starting_balance if unit == settings.currency else None
    cash = cash_points(counted_cash(domain.cash(), counts, points, has_balance=balance is not None))
    if currency is None:
        points = converter.results(points)
        cash = cash if cash is None else converter.results(cash)
    paid_in = paid_in_by(cash, points["at"].to_numpy())

    is_funded = cash is not None and len(cash) > 0 and (points.empty or bool(paid_in[0]))
    opening = brought.opening or _opening(balance, assumed_balance, is_funded=is_funded)
    closing = None
    if opening is None:
        points["equity"] = np.nan
    else:
        net, end = _running_net(points["result"].to_numpy(), brought), selection.period.get("at__lte")
        points["equity"] = opening.balance + net[:-1].astype(float) + paid_in
        closing = opening.balance + float(net[count_until(points, end)]) + cash_until(cash, end)
    if selection != domain:
        points = points[points.index.isin(points_of(selection).index)]
    ids, caveat = table_of(selection.account).columns["key"], caveat_about(unit, converter.missing, converter.stale)
    return Curve(points, ids, unit, settings.zone, closing, opening, currency is None, caveat, brought)


def whole_domain(selection: Selection) -> Selection:
    """Widen a selection to all that shares its equity."""
    return selection.keeping_run("mode", "domain", "currency").having(status__in=Trade.COUNTED)


def _opening(balance: Decimal | None, assumed_balance: float | None, *, is_funded: bool) -> Opening | None:
    """An account that was funded before its first result opens with nothing, since its deposits count."""
    if balance is not None:
        return Opening(float(balance))
    if is_funded:
        return Opening(0)
    return None if assumed_balance is None else Opening(assumed_balance, is_assumed=True)


def _running_net(results: Floats, brought: BroughtForward) -> NDArray[np.longdouble]:
    """Return the net before each result, and after the last. In plain floats a long history's rounding would show."""
    return np.append(np.longdouble(brought.net), results).cumsum()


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
