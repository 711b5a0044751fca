"""The net that a trading day has realised, with each fill and each payment on its own day."""

from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any, NamedTuple

from memory.amounts import EXACT, ZERO
from memory.currencies.rates import AT_PAR
from memory.currencies.sums import ConvertedSum
from memory.executions.realised import STEP_FIELDS, Step, is_made_of_fills, steps_of, traded_before, vouched_net
from memory.facts.rows import Rows
from memory.models import CashMovement, Fill, Trade, VoidedTrade
from memory.risk.trading_day import trading_day
from memory.standing.money import TRADED, Money, Scope, of_cash, takes_cash, until
from memory.words import CashKind, Status

# Funding that a trade has is in that trade's net.
_LOOSE_FUNDING = {"kind": CashKind.FUNDING, "trade_id": "", "voided": False, "claimed": False}
_FEW_FILLS = 50
_INSTANT = timedelta(microseconds=1)


class _Day(NamedTuple):
    start: datetime
    end: datetime


class _Redating:
    """What to add to the net of the trades that are dated in a day, at any moment of it."""

    def __init__(self, money: Money, trades: Iterable[Trade], day: _Day) -> None:
        by_id, moves = {trade.key: trade for trade in trades}, []
        self.trade_ids, self._day = set(by_id), day
        long = {key: trade for key, trade in by_id.items() if _is_long(trade, money)}
        self._long = [(trade, traded_before(money.rows, trade, day.start)) for trade in long.values()]
        for trade, steps in steps_of(money.rows, by_id.values(), day, whole=long):
            moves += [step for step in steps if not step.claimed]
            if day.start <= trade.at < day.end:
                moves.append(Step(trade.at, vouched_net(trade).copy_negate(), trade.currency))
        self._whole, self._times, self._sums = money.nothing(), [], [ZERO]
        for move in sorted(moves):
            money.add(self._whole, move.amount, move.currency, move.at)
            self._times.append(move.at)
            self._sums.append(self._whole.exact)

    def by(self, moment: datetime, rows: Rows) -> ConvertedSum:
        exact, stop = self._sums[bisect_right(self._times, moment)], min(moment + _INSTANT, self._day.end)
        for trade, at_start in self._long:
            if stop <= trade.at:  # or its last step, which stands for all of its fills, is in the sum
                exact = EXACT.add(exact, EXACT.subtract(traded_before(rows, trade, stop), at_start))
        return replace(self._whole, exact=exact)


def _is_long(trade: Trade, money: Money) -> bool:
    """Whether to look up its running sum, and not read its fills. In another currency each fill has its own rate."""
    if trade.net_pnl is None or not (trade.position and is_made_of_fills(trade)):
        return False
    return bool(trade.position["fill_count"] > _FEW_FILLS) and trade.currency not in money.foreign


class Days:
    """One transaction's view, its own earlier writes included.

    A voided loss still counts toward its day, or a void would reopen trading.
    """

    def __init__(self, money: Money, now: datetime) -> None:
        self.money, self.rows, self.now = money, money.rows, now
        self._within: dict[Any, tuple[datetime, _Redating]] = {}
        self._voided: dict[Any, list[VoidedTrade]] = {}

    def net(self, scope: Scope, moment: datetime, day_starts: str | None) -> ConvertedSum:
        day = self._around(moment, day_starts)
        so_far = _dated_in(day, scope) | until("at", moment, self.now)
        net = self.money.net_of_trades(**so_far)
        if self.rows.has_stored(Fill) or self.rows.has_stored(CashMovement):
            overnight = self._overnight(day, scope)
            net.include(overnight.by(moment if moment < self.now else day.end, self.rows))
            if moment < self.now:
                net.include(self._under_way(day, scope, moment, overnight).by(moment, self.rows))
        if "agent" not in scope and takes_cash(scope) and self.money.has_cash:
            self.money.add_total(net, CashMovement, "amount", **_LOOSE_FUNDING, **of_cash(so_far))
        return net

    def voided(self, scope: Scope, moment: datetime, day_starts: str | None, anew: str | None) -> ConvertedSum:
        """What voids took off a day's loss. A trade recorded anew counts once, at its worst.

        `anew` names a trade whose loss is being recorded, in place of any that was voided.
        """
        day, money = self._around(moment, day_starts), self.money
        if (question := (day, *scope.items())) not in self._voided:
            self._voided[question] = self.rows.find(VoidedTrade, **_dated_in(day, scope))
        shortfall, worst = money.nothing(), dict[str, Decimal]()
        for voided in self._voided[question]:
            had_closed = moment >= self.now or voided.at <= moment
            trade_id = voided.replaced_by or voided.trade_id
            if had_closed and voided.net_pnl and voided.net_pnl < 0 and trade_id != anew:
                loss = money.converted(voided.net_pnl, voided.currency, voided.at)
                worst[trade_id] = min(loss.net, worst.get(trade_id, ZERO))
                shortfall.include(replace(loss, exact=ZERO))  # so that a missing rate is named
        self.rows.preload(Trade, worst)
        for trade_id, lost in worst.items():
            trade, counted = self.rows.require(Trade, trade_id), ZERO
            if trade.status in TRADED and day.start <= trade.at < day.end:
                counted = money.converted(vouched_net(trade), trade.currency, trade.at).net
            shortfall.add(min(ZERO, lost - counted), shortfall.currency, AT_PAR)
        return shortfall

    def _around(self, moment: datetime, day_starts: str | None) -> _Day:
        return _Day(*trading_day(moment, day_starts, self.money.settings.zone))

    def _overnight(self, day: _Day, scope: Scope) -> _Redating:
        """For the positions that reach beyond the day, or pay funding. An idle one is not read."""
        since = {"mode": scope["mode"], "at__gte": day.start}
        filled = since | {"status__in": TRADED, "book__gt": "", "import_id": ""}
        paying = {"mode": scope["mode"], "status": Status.OPEN, "funding_paid__isnull": False, "import_id": ""}

        def read() -> _Redating:
            trades = self._find(filled | scope, opened_at__lt=day.start)
            trades += self._find(filled | scope, opened_at__lt=day.end, at__gte=day.end)
            trades += self._find(paying | scope, opened_at__lt=day.end)
            return _Redating(self.money, trades, day)

        funding = since | {"kind": CashKind.FUNDING, "at__lt": day.end}
        watched = [(Trade, "net_pnl", filled), (Trade, "net_pnl", paying), (CashMovement, "amount", funding)]
        return self.money.kept((day, *scope.items()), watched, read)

    def _under_way(self, day: _Day, scope: Scope, moment: datetime, overnight: _Redating) -> _Redating:
        """For the day's other positions that had a fill after `moment`. A second, earlier moment reads them all."""
        known = self._within.get(question := (day, overnight, *scope.items()))
        if known is None or moment < known[0]:
            since = day.start if known else moment
            filled = scope | {"status__in": TRADED, "book__gt": "", "import_id": ""}
            later = self._find(filled, opened_at__gte=day.start, at__gt=since, at__lt=day.end)
            trades = [trade for trade in later if trade.key not in overnight.trade_ids]
            known = self._within[question] = since, _Redating(self.money, trades, day)
        return known[1]

    def _find(self, lookups: Scope, **narrower: datetime) -> list[Trade]:
        return self.rows.find(Trade, (*STEP_FIELDS, "position"), **lookups | narrower)


def _dated_in(day: _Day, scope: Scope) -> Scope:
    return {"at__gte": day.start, "at__lt": day.end} | scope
