"""Every move of a balance in order of time, from which a drawdown follows. It is kept between decisions."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime
from decimal import Decimal
from operator import attrgetter
from typing import NamedTuple

from memory.amounts import ZERO
from memory.currencies.sums import ConvertedSum
from memory.executions.realised import STEP_FIELDS, steps_of
from memory.facts.cache import LedgerCache
from memory.facts.rows import Rows
from memory.facts.totals import Filter
from memory.models import Account, AccountSettings, CashMovement, PriceBatch, Rate, Trade
from memory.models.base import past
from memory.risk.drawdown import Level, Trailing
from memory.standing.money import TRADED, Money, Scope, of_cash, takes_cash
from memory.words import CashKind

_OF_TRADES = (*STEP_FIELDS, "mode", "run", "agent", "symbol")

Source = tuple[bool, str]  # whether it is a cash movement, and its key


class _Move(NamedTuple):
    """Within one instant the losses come first, so that closing several trades at once makes no false peak."""

    at: datetime
    amount: Decimal
    currency: str
    is_cash: bool = False  # paid in or taken out, and no result


class _Point(NamedTuple):
    level: Level
    missing: frozenset[str] = frozenset()  # the currencies that had no rate so far
    stale: frozenset[str] = frozenset()


class _Curve:
    def __init__(self, trailing: Trailing) -> None:
        self.trailing = trailing
        self.moves: list[_Move] = []
        self.by_source: dict[Source, list[_Move]] = {}
        self.points = [_Point(Level())]  # before the first move, and after each as far as anyone has asked

    def differing(self, news: dict[Source, list[_Move]]) -> dict[Source, list[_Move]]:
        return {source: moves for source, moves in news.items() if moves != self.by_source.get(source, [])}

    def copy(self) -> "_Curve":
        twin = _Curve(self.trailing)
        twin.moves, twin.by_source, twin.points = self.moves.copy(), self.by_source.copy(), self.points.copy()
        return twin

    def take(self, news: dict[Source, list[_Move]]) -> None:
        gone = [move for source in news for move in self.by_source.pop(source, [])]
        come = [move for moves in news.values() for move in moves]
        self.by_source |= {source: moves for source, moves in news.items() if moves}
        if gone or come:
            self.forget(min(move.at for move in gone + come))
        for move in gone:
            del self.moves[bisect_left(self.moves, move)]
        first = bisect_left(self.moves, min(come)) if come else len(self.moves)
        self.moves[first:] = sorted(self.moves[first:] + come)

    def forget(self, since: datetime) -> None:
        del self.points[bisect_left(self.moves, since, key=attrgetter("at")) + 1 :]

    def after(self, count: int, money: Money) -> _Point:
        for move in self.moves[len(self.points) - 1 : count]:
            level, missing, stale = self.points[-1]
            amount = money.converted(move.amount, move.currency, move.at)
            advance = self.trailing.after_cash if move.is_cash else self.trailing.after_result
            missing = missing.union(amount.missing) if amount.missing else missing
            stale = stale | amount.stale if amount.stale else stale
            self.points.append(_Point(advance(level, move.at, amount.net), missing, stale))
        return self.points[count]


def _moves(
    rows: Rows, scope: Scope, trades: Iterable[Trade], movements: Iterable[CashMovement]
) -> dict[Source, list[_Move]]:
    """Return what each of these rows now adds to a scope, which may be nothing."""
    trades, counts = list(trades), Filter(scope | {"status__in": TRADED})
    found: dict[Source, list[_Move]] = {(False, trade.key): [] for trade in trades}
    for trade, steps in steps_of(rows, (trade for trade in trades if counts.passes(vars(trade)))):
        found[False, trade.key] = [_Move(one.at, one.amount, one.currency) for one in steps if not one.claimed]
    pays = Filter(of_cash(scope))
    for one in movements if takes_cash(scope) else ():
        is_cash = one.kind != CashKind.FUNDING
        is_ours = one.mode == scope["mode"] if is_cash else "agent" not in scope and pays.passes(vars(one))
        counted = is_ours and not (one.voided or one.claimed or one.trade_id)
        found[True, one.key] = [_Move(one.at, one.amount, one.currency, is_cash)] if counted else []
    return found


class _Question(NamedTuple):
    scope: tuple[tuple[str, object], ...]
    trailing: Trailing
    settings_from: int
    is_past: bool  # a view of the past takes only the rates that had been recorded


class _Curves(LedgerCache[_Question, _Curve]):
    """Each is worked out to its end before it is kept, so threads can share it."""

    capacity = 1_000_000

    def load(self, account: Account, question: _Question, index: int) -> _Curve:
        return self.advance(_Curve(question.trailing), account, question, -1, index)

    def advance(self, answer: _Curve, account: Account, question: _Question, since: int, index: int) -> _Curve:
        rows = Rows.as_of(account, index)
        trades = rows.select(Trade, _OF_TRADES, valid_from__gt=since)
        movements = rows.select(CashMovement, valid_from__gt=since)
        news = answer.differing(_moves(rows, dict(question.scope), trades, movements))
        rated = [rate.at for rate in rows.select(Rate, ("key", "at"), valid_from__gt=since)]
        rated += [batch.first_at for batch in rows.select(PriceBatch, ("key", "first_at"), valid_from__gt=since)]
        if not (news or rated):
            return answer
        curve, money = answer.copy(), Money(rows, rows.require(AccountSettings, AccountSettings.KEY))
        curve.take(news)
        if rated and money.needs_rates:
            curve.forget(min(rated))
        curve.after(len(curve.moves), money)
        return curve

    def weigh(self, answer: _Curve) -> int:
        return len(answer.moves) + 1000


_curves = _Curves()


class Balances:
    """One transaction's view of one scope, its own earlier writes included."""

    def __init__(self, money: Money, scope: Scope, trailing: Trailing, now: datetime) -> None:
        self.money, self.rows, self.scope, self.now = money, money.rows, scope, now
        question = _Question(tuple(scope.items()), trailing, money.settings.valid_from, bool(past.get()))
        self._curve = self._shared = _curves.get(self.rows.account, question, self.rows.base_index)
        self._trades, self._movements = self.rows.watch(Trade), self.rows.watch(CashMovement)

    def at(self, moment: datetime) -> tuple[Level, ConvertedSum]:
        """Return the level, and an empty sum that names the rates that were missing or stale."""
        self._catch_up()
        curve = self._curve
        # "Now" has no upper bound: a caller's clock may run a little ahead of ours.
        count = bisect_right(curve.moves, moment, key=attrgetter("at")) if moment < self.now else len(curve.moves)
        level, missing, stale = curve.after(count, self.money)
        rates = replace(self.money.nothing(), unconverted=dict.fromkeys(missing, ZERO), stale=set(stale))
        return curve.trailing.at(level, moment), rates

    def _catch_up(self) -> None:
        self.rows.preload(Trade, self._trades)
        self.rows.preload(CashMovement, self._movements)
        trades = [self.rows.require(Trade, key) for key in self._trades]
        movements = [self.rows.require(CashMovement, key) for key in self._movements]
        self._trades.clear()
        self._movements.clear()
        if news := self._curve.differing(_moves(self.rows, self.scope, trades, movements)):
            if self._curve is self._shared:
                self._curve = self._shared.copy()
            self._curve.take(news)
