"""The equity curve of a selection, and the return and drawdown that follow from it."""

from dataclasses import dataclass, replace
from datetime import datetime, tzinfo
from enum import Enum, auto
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memory.currencies.sums import caveat_about
from memory.models import CashMovement, Trade
from memory.performance import metrics
from memory.performance.answers import until_results_change
from memory.performance.conversion import Converter
from memory.performance.figures import R
from memory.performance.frames import Floats, Frame, Mask, Positions, frame_time, local_hours, local_times, moment_of
from memory.performance.metrics import Figure
from memory.performance.realisations import NO_TRADE, realisations
from memory.performance.totals import totals
from memory.performance.trade_table import closed_trades, table_of, unclaimed_trades
from memory.selection.trades import Selection

UNKNOWN = "equity was unknown or not positive before a trade; set the account's starting balance"


class AgentsCash(Enum):
    """How much a curve counts of the cash that only a bot or an assistant reported."""

    ALL = auto()
    NONE = auto()
    OPENING = auto()  # its first deposit, if no equity is known without it
    OPENING_AND_OUT = auto()  # and all that it took out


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
    points, unit = _points(domain, counts), currency or settings.currency
    balance = settings.starting_balance if unit == settings.currency else None
    cash = _cash(_counted(domain.cash(), counts, points, has_balance=balance is not None))
    if currency is None:
        points = converter.results(points)
        cash = cash if cash is None else converter.results(cash)
    paid_in = _paid_in(cash, points["at"].to_numpy())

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
        closing = opening + _sum_until(points, end) + _sum_until(cash, end)
    if selection != domain:
        points = points[points.index.isin(_points(selection).index)]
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
    return Curve(_closes(selection, "r"), table_of(selection.account).columns["key"], R, selection.settings.zone)


def _points(selection: Selection, counts: AgentsCash = AgentsCash.ALL) -> Frame:
    points = _closes(selection, "net_pnl", unclaimed=counts != AgentsCash.ALL)
    realised = realisations(selection)
    nets = realised["net_pnl"].to_numpy()
    is_counted = nets != 0
    if counts != AgentsCash.ALL:
        is_counted &= ~realised["by_agent"].to_numpy() | ((nets < 0) & (counts == AgentsCash.OPENING_AND_OUT))
    return _with_steps(points, realised, is_counted) if is_counted.any() else points


def _with_steps(closes: Frame, realised: Frame, chosen: Mask) -> Frame:
    """Both are oldest first, so they are merged and not sorted. At one moment a close comes before a step."""
    import pandas as pd

    steps = {name: realised[name].to_numpy()[chosen] for name in ("at", "net_pnl", "trade", "currency")}
    places = closes["at"].to_numpy().searchsorted(steps["at"], "right")
    places += np.arange(len(places))  # each step moves the later ones along
    is_close = np.ones(len(closes) + len(places), bool)
    is_close[places] = False

    def merged(of_closes: Any, of_steps: Any) -> NDArray[Any]:
        column = np.empty(len(is_close), of_closes.dtype)
        column[is_close], column[places] = np.asarray(of_closes), of_steps
        return column

    of_closes: Any = closes["currency"].array
    currencies = pd.Index(list(dict.fromkeys([*of_closes.categories, *steps["currency"]])), dtype=object)
    codes = merged(of_closes.codes.astype(np.int32), currencies.get_indexer(steps["currency"]))
    points = {
        "at": merged(closes["at"], steps["at"]),
        "result": merged(closes["result"], steps["net_pnl"]),
        "trade": merged(closes["trade"], steps["trade"]),
        "closed": is_close,
        "currency": pd.Categorical.from_codes(codes, currencies, validate=False),
    }
    return pd.DataFrame(points, pd.Index(merged(closes.index, realised.index[chosen]), copy=False), copy=False)


def _closes(selection: Selection, column: str, *, unclaimed: bool = False) -> Frame:
    import pandas as pd

    trades = (unclaimed_trades if unclaimed else closed_trades)(selection, "at", "currency", column)
    results = trades[column].to_numpy()
    points = {"at": trades["at"].array, "result": results, "trade": trades.index.to_numpy()}
    points |= {"closed": np.ones(len(trades), bool), "currency": trades["currency"].array}
    return pd.DataFrame(points, trades.index, copy=False)[~np.isnan(results)]


def _counted(cash: list[CashMovement], counts: AgentsCash, points: Frame, *, has_balance: bool) -> list[CashMovement]:
    if counts == AgentsCash.ALL:
        return cash
    first_result = moment_of(points["at"].iloc[0]) if len(points) else None
    paid_in = [one for one in cash if one.amount > 0 and not one.claimed]
    has_equity = has_balance or any(first_result is None or one.at <= first_result for one in paid_in)
    opening = None
    if counts != AgentsCash.NONE and not has_equity:
        # The ledger's order decides, since an agent chooses its own dates.
        opening = min((one.index for one in cash if one.claimed), default=None)
    counts_out = counts == AgentsCash.OPENING_AND_OUT
    return [one for one in cash if not one.by_agent or one.index == opening or (counts_out and one.amount < 0)]


def _cash(movements: list[CashMovement]) -> "Frame | None":
    """Return them in the shape of points. Most accounts have none, and a frame takes time to make."""
    import pandas as pd

    if not movements:
        return None
    times, amounts = [frame_time(one.at) for one in movements], [float(one.amount) for one in movements]
    return pd.DataFrame({"at": np.array(times), "result": amounts, "currency": [one.currency for one in movements]})


def _sum_until(points: "Frame | None", end: datetime | None) -> float:
    if points is None:
        return 0
    results = points["result"].to_numpy()
    return float((results[points["at"] <= frame_time(end)] if end else results).sum())


def _paid_in(cash: "Frame | None", moments: NDArray[np.datetime64]) -> Floats:
    """Return the cash moved by each moment. At one time, a deposit comes before a result and a withdrawal after it."""
    if cash is None:
        return np.zeros(len(moments))
    times, amounts = cash["at"].to_numpy(), cash["result"].to_numpy()
    deposits, withdrawals = (np.cumsum([0, *part(amounts, 0)]) for part in (np.maximum, np.minimum))
    return deposits[times.searchsorted(moments, "right")] + withdrawals[times.searchsorted(moments, "left")]


@dataclass(frozen=True)
class Returns:
    return_pct: Figure
    max_drawdown: Figure  # in money
    max_drawdown_pct: Figure
    sharpe: Figure
    sortino: Figure
    drawdown_now: Figure  # in percent, or in money while equity is unknown
    currency: str  # of the money
    caveat: str = ""  # about rates that were missing or stale
    days: int = 0

    @classmethod
    def of(cls, curve: Curve) -> "Returns":
        if curve.points.empty:
            nothing = Figure(None, "no closed trades")
            return cls(nothing, nothing, nothing, nothing, nothing, nothing, curve.unit)
        depths, caveat = curve.underwater[0], curve.caveat
        of_money = depths if curve.growth is None else metrics.drawdown_money(curve.results)
        in_money = Figure(float(of_money.max()), caveat)
        now = Figure(float(depths[-1]), caveat)
        if curve.growth is None:
            unknown = Figure(None, ", and ".join(filter(None, [UNKNOWN, caveat])))
            return cls(unknown, in_money, unknown, unknown, unknown, now, curve.unit, caveat)
        earned, daily = Figure(float(curve.growth[-1] - 1) * 100, caveat), curve.daily_returns()
        deepest = Figure(float(depths.max()), caveat)
        sharpe, sortino = (_noting(ratio(daily), caveat) for ratio in (metrics.sharpe, metrics.sortino))
        return cls(earned, in_money, deepest, sharpe, sortino, now, curve.unit, caveat, len(daily))


def _noting(figure: Figure, caveat: str) -> Figure:
    return Figure(figure.value, ", and ".join(filter(None, [figure.reason, caveat])))


@until_results_change
def returns(selection: Selection, currency: str | None = None) -> Returns:
    """Return those of one currency, or else of the main curve."""
    return Returns.of(equity_curve(selection, currency) if currency else main_curve(selection))
