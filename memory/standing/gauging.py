"""Reading the gauges of a set of limits. Only what those limits need is worked out."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from datetime import datetime
from decimal import Decimal
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from memory.amounts import EXACT, ZERO, counted
from memory.currencies.sums import ConvertedSum
from memory.facts.rows import Rows
from memory.models import AccountSettings, Fill, Trade, VoidedTrade
from memory.risk import gauges
from memory.risk.drawdown import Trailing
from memory.risk.gauges import DAILY, DRAWDOWN, NO_EQUITY, Amount, Gap, Gauge, Open, doubts_of, is_set
from memory.risk.limits import Limits
from memory.risk.trading_day import trading_day
from memory.standing.balances import Balances
from memory.standing.day import Days
from memory.standing.equity import equity_of, has_claims, may_count_twice, opening_of
from memory.standing.fresh_marks import FreshMarks
from memory.standing.money import TRADED, Money, Scope, until, whole_of
from memory.standing.open_trades import OpenTrades
from memory.words import DrawdownFrom

T = TypeVar("T")

_NOTHING_HELD = Open()
_CLAIMS = "cash that an agent reported counts only where it tightens a limit"
_TWICE = "equity counts both the starting balance and a first deposit of the same amount"


class Bound(NamedTuple):
    """One set of limits, with the look-ups that narrow the account to what it is about."""

    key: str
    limits: Limits
    scope: Scope


class Standing:
    """One transaction's view, its own earlier writes included."""

    def __init__(self, rows: Rows, settings: AccountSettings, now: datetime, *, count_voided: bool = True) -> None:
        self.rows, self.settings, self.now, self.count_voided = rows, settings, now, count_voided
        self.money = Money(rows, settings)
        self._days = Days(self.money, now)
        self._open: dict[Any, OpenTrades] = {}
        self._balances: dict[Any, Balances] = {}
        self._realised: dict[Hashable, Any] = {}
        self._realised_at = rows.money_moves

    def held(self, bound: Bound, moment: datetime, without: str = "") -> Open:
        limits = bound.limits
        is_needed = limits.max_open_risk_percent or limits.max_daily_loss_percent or is_set(limits, DRAWDOWN)
        if not (is_needed or (limits.count_open_risk and limits.max_daily_loss)):
            return _NOTHING_HELD
        if (question := tuple(bound.scope.items())) not in self._open:
            self._open[question] = OpenTrades(self.money, self._marks, bound.scope)
        trades = self._open[question]
        return trades.at(moment, without) if moment < self.now else trades.now(without)

    def gauges(self, bound: Bound, moment: datetime, held: Open) -> list[Gauge]:
        return [
            *self.daily(bound, moment, held),
            *self.drawdown(bound, moment, held),
            *self.open_risk(bound, moment, held),
        ]

    def daily(self, bound: Bound, moment: datetime, held: Open, anew: str | None = None) -> list[Gauge]:
        limits, whole = bound.limits, whole_of(bound.scope)
        if not is_set(limits, DAILY):
            return []
        question = ("day", bound.key, limits.day_starts, moment, anew, *bound.scope.items())
        blank = self._until_money_moves(question, lambda: self._day_so_far(bound, moment, anew))
        opening = self.equity(whole, moment) if limits.max_daily_loss_percent else Amount(None)
        if opening.value is not None:
            since = self._days.net(whole, moment, limits.day_starts)
            opening = replace(opening, value=EXACT.subtract(opening.value, since.net))
        return gauges.daily_gauges(blank, limits, opening, held)

    def _day_so_far(self, bound: Bound, moment: datetime, anew: str | None) -> Gauge:
        day = self.day_net(bound.scope, moment, bound.limits.day_starts, anew)
        start, end = trading_day(moment, bound.limits.day_starts, self.settings.zone)
        of_day = bound.scope | {"at__gte": start, "at__lt": end}
        doubts = self._doubts(day, whole_of(bound.scope), moment) + self._without_pnl(of_day, moment)
        return self._blank(bound, day.net.copy_negate(), day=start, doubts=doubts)

    def drawdown(self, bound: Bound, moment: datetime, held: Open) -> list[Gauge]:
        limits, whole = bound.limits, whole_of(bound.scope)
        if not is_set(limits, DRAWDOWN):
            return []
        trailing = Trailing(limits.drawdown_from or DrawdownFrom.PEAK, limits.day_starts, self.settings.zone)
        if (question := (trailing, *bound.scope.items())) not in self._balances:
            self._balances[question] = Balances(self.money, bound.scope, trailing, self.now)
        level, rates = self._balances[question].at(moment)
        opening, reference = opening_of(self.money, whole, moment, self.now), Amount(None, (NO_EQUITY,))
        if opening:
            value = EXACT.add(opening.amount.net, level.reference)
            rates.include(opening.amount)
            is_unknown = rates.missing and value <= 0
            reference = Amount(None, doubts_of(rates)) if is_unknown else Amount(value, self._of_opening(whole))
        fallen = EXACT.subtract(level.reference, level.balance)
        doubts = self._doubts(rates, whole, moment) + self._without_pnl(bound.scope, moment)
        blank = self._blank(bound, fallen, doubts=doubts)
        capital = EXACT.add(opening.amount.net, level.paid_in) if opening and not opening.is_claimed else None
        return gauges.drawdown_gauges(blank, limits, reference, held, capital)

    def open_risk(self, bound: Bound, moment: datetime, held: Open) -> list[Gauge]:
        if not (percent := bound.limits.max_open_risk_percent):
            return []
        equity = self.equity(whole_of(bound.scope), moment)
        return [gauges.open_risk_gauge(self._blank(bound, ZERO), percent, equity, held)]

    def day_net(self, scope: Scope, moment: datetime, day_starts: str | None, anew: str | None = None) -> ConvertedSum:
        net = self._days.net(scope, moment, day_starts)
        if self.count_voided and self.rows.has_any(VoidedTrade):
            net.include(self._days.voided(scope, moment, day_starts, anew))
        return net

    def equity(self, whole: Scope, moment: datetime) -> Amount:
        equity = self._until_money_moves(("equity", moment, *whole.items()), lambda: self._equity(whole, moment))
        # This doubt goes by when the first trade was opened, which a trade with no money can change.
        doubts = self._of_opening(whole) if equity.value is not None else ()
        return Amount(equity.value, equity.doubts + doubts) if doubts else equity

    def _equity(self, whole: Scope, moment: datetime) -> Amount:
        if (opening := opening_of(self.money, whole, moment, self.now)) is None:
            return Amount(None, (NO_EQUITY,))
        equity = equity_of(self.money, opening, whole, moment, self.now)
        if equity.missing and equity.net <= 0:
            return Amount(None, doubts_of(equity))  # it is unknown, and not zero
        return Amount(equity.net, self._doubts(equity, whole, moment))

    def _until_money_moves(self, question: Hashable, work_out: Callable[[], T]) -> T:
        """The decisions of a batch realise nothing, so they share one reading."""
        if self._realised_at != self.rows.money_moves:
            self._realised, self._realised_at = {}, self.rows.money_moves
        if question not in self._realised:
            self._realised[question] = work_out()
        answer: T = self._realised[question]
        return answer

    def _blank(self, bound: Bound, realised: Decimal, **fields: Any) -> Gauge:
        return Gauge(bound.key, "", None, realised, currency=self.settings.currency, **fields)

    def _doubts(self, total: ConvertedSum, whole: Scope, moment: datetime) -> tuple[str, ...]:
        return doubts_of(total) + ((_CLAIMS,) if has_claims(self.money, whole, moment, self.now) else ())

    def _of_opening(self, whole: Scope) -> tuple[str, ...]:
        return (_TWICE,) if may_count_twice(self.money, whole) else ()

    def _without_pnl(self, scope: Scope, moment: datetime) -> tuple[str, ...]:
        """Fills that sold something of unknown cost or multiplier may hide any loss."""
        unknown = scope | {"status__in": TRADED, "book__gt": "", "net_pnl__isnull": True}
        if not (self.rows.has_stored(Fill) and self.rows.count(Trade, **unknown)):
            return ()
        count = self.rows.count(Trade, **unknown, **until("at", moment, self.now))
        trades = counted(count, "trade")
        return (Gap(f"the result of {trades} is left out, for want of a cost or a multiplier"),) if count else ()

    @cached_property
    def _marks(self) -> FreshMarks:
        return FreshMarks(self.rows, self.settings, self.now)
