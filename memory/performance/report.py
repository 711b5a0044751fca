"""The performance of a selection. The API and the page both read it here."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from django.db.models import Count, QuerySet

from memory.amounts import total
from memory.journal.selection import Selection
from memory.models import Trade
from memory.performance import metrics, totals
from memory.performance.columns import closed_trades, frame
from memory.performance.metrics import Figure, Floats
from memory.words import Result, Status


@dataclass(frozen=True)
class Segment:
    name: str
    trades: int
    win_rate: float
    net: float


@dataclass(frozen=True)
class Report:
    """Counts cover every currency. Money, and the ratios made from it, are in `currency` alone."""

    selection: Selection

    @cached_property
    def realized(self) -> totals.Subtotal:
        realized = totals.subtotal(self.selection.trades())
        for currency, received in self.loose_funding.net.items():
            realized.net[currency] = total([realized.net.get(currency), received])
        return realized

    @cached_property
    def loose_funding(self) -> totals.Subtotal:
        return totals.subtotal(self.selection.loose_funding(), "amount")

    @cached_property
    def unpriced(self) -> int:
        """Trades that have exits and no known P&L. Money and ratios leave them out."""
        return self.selection.trades().filter(net_pnl__isnull=True).exclude(book="").count()

    @cached_property
    def voided(self) -> totals.Subtotal:
        return totals.subtotal(self.selection.voided())

    @cached_property
    def attested(self) -> totals.Subtotal:
        return totals.subtotal(self.selection.trades().filter(attested=True))

    @cached_property
    def currency(self) -> str:
        own, traded = self.selection.settings.currency, self.realized.net
        return self.selection.filters.currency or (own if own in traded or not traded else next(iter(traded)))

    @cached_property
    def counts(self) -> Counter[str]:
        """By status and by result."""
        counts: Counter[str] = Counter()
        trades = self.selection.trades()
        for status, result, number in trades.order_by().values_list("status", "result").annotate(n=Count("*")):
            counts.update({status: number, result: number})
        return counts

    @property
    def trades(self) -> QuerySet[Trade]:
        return self.selection.trades().filter(currency=self.currency)

    @cached_property
    def closed(self) -> pd.DataFrame:
        return closed_trades(self.trades)

    @cached_property
    def costs(self) -> totals.Costs:
        return totals.costs(self.trades, self.loose_funding.net.get(self.currency))

    @property
    def net(self) -> Floats:
        return self.closed["net_pnl"].to_numpy()

    @property
    def win_rate(self) -> Figure:
        return metrics.win_rate(self.counts[Result.WIN], sum(self.counts[result] for result in Result))

    @property
    def profit_factor(self) -> Figure:
        return metrics.profit_factor(self.net)

    @property
    def expectancy(self) -> Figure:
        return metrics.mean(self.net, "no closed trades")

    @property
    def average_r(self) -> Figure:
        return metrics.mean(self.closed["r"].to_numpy(), "no closed trade has an initial stop or a reported R")

    @cached_property
    def index(self) -> Floats | None:
        """The time-weighted index after each closed trade.

        Each result is measured against the equity of the whole domain just before it, so a filter by date or
        strategy does not change what a trade earned on.
        """
        selection, settings = self.selection, self.selection.settings
        results = selection.of_domain().filter(currency=self.currency, status=Status.CLOSED, net_pnl__isnull=False)
        cash = frame(selection.cash().filter(currency=self.currency), ["key", "at"], ["amount"])
        trades = frame(results, ["key", "at"], ["net_pnl"]).rename(columns={"net_pnl": "amount"})
        # In one second, a deposit comes before a trade's result and a withdrawal after it.
        parts = [cash[cash["amount"] >= 0].assign(key=None), trades, cash[cash["amount"] < 0].assign(key=None)]
        changes = pd.concat(parts).sort_values("at", kind="stable")
        opening = settings.starting_balance if self.currency == settings.currency else None
        if opening is None and not (len(changes) and changes["key"].isna().iloc[0]):
            return None
        equity = metrics.equity_before(float(opening or 0), changes["amount"].to_numpy())
        return metrics.time_weighted_index(self.net, equity[changes["key"].isin(self.closed["key"])])

    @property
    def max_drawdown_pct(self) -> Figure:
        if self.closed.empty or self.index is None:
            return self._no_index()
        return Figure(float(metrics.drawdown_pct(self.index).max()))

    @property
    def return_pct(self) -> Figure:
        if self.closed.empty or self.index is None:
            return self._no_index()
        return Figure(float(self.index[-1] - 1) * 100)

    @property
    def max_drawdown(self) -> Figure:
        return self._no_index() if self.closed.empty else Figure(float(np.max(metrics.drawdown_money(self.net))))

    def by(self, column: str) -> list[Segment]:
        """Best first. Strategies that differ only in letter case are one."""
        grouped = self.closed.assign(won=self.closed["result"] == Result.WIN, name=self.closed[column]).groupby(
            "strategy_key" if column == "strategy" else column
        )
        table = grouped.agg(name=("name", "first"), n=("won", "size"), rate=("won", "mean"), net=("net_pnl", "sum"))
        return [Segment(*row) for row in table.sort_values("net", ascending=False).itertuples(index=False)]

    def _no_index(self) -> Figure:
        if self.closed.empty:
            return Figure(None, "no closed trades")
        return Figure(None, "equity was unknown or not positive before a trade; set the account's starting balance")
