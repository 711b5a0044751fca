"""What the open trades stand to lose. It is kept between decisions, which so cost the same however many are open."""

from dataclasses import replace
from datetime import datetime
from decimal import Decimal
from typing import NamedTuple

from memory.amounts import EXACT, ZERO, counted
from memory.currencies.sums import ConvertedSum
from memory.facts.cache import LedgerCache
from memory.facts.rows import Rows
from memory.facts.totals import Filter
from memory.models import Account, AccountSettings, Splits, Trade
from memory.risk.gauges import Gap, Open, doubts_of
from memory.standing.fresh_marks import FreshMarks
from memory.standing.money import Money, Scope
from memory.standing.stakes import Book, Held
from memory.words import Status

_MOST_NAMED = 3


class _Question(NamedTuple):
    scope: tuple[tuple[str, object], ...]
    settings_from: int


class _Books(LedgerCache[_Question, Book]):
    capacity = 100_000

    def load(self, account: Account, question: _Question, index: int) -> Book:
        versions = Trade.objects.filter(account=account, status=Status.OPEN, **dict(question.scope))
        # Apart, each half has an index. The current ones come first, so one that ends meanwhile is not missed.
        trades = [*versions.filter(valid_to__isnull=True), *versions.filter(valid_to__gt=index)]
        settings = _settings_at(account, question)
        return Book(Held(trade, settings) for trade in trades if trade.valid_from <= index)

    def advance(self, answer: Book, account: Account, question: _Question, since: int, index: int) -> Book | None:
        rows, book, scope = Rows.as_of(account, index), answer.copy(), Filter(dict(question.scope))
        if rows.has_begun(Splits, since):
            return None
        changed = rows.select(Trade, ("key", "status"), valid_from__gt=since)
        for trade in changed:
            book.put(trade.key, None)
        if any(trade.status == Status.OPEN for trade in changed):
            settings = _settings_at(account, question)
            for trade in rows.select(Trade, valid_from__gt=since, status=Status.OPEN):
                book.put(trade.key, Held(trade, settings) if scope.passes(vars(trade)) else None)
        return book

    def weigh(self, answer: Book) -> int:
        return len(answer.held) + 100


def _settings_at(account: Account, question: _Question) -> AccountSettings:
    return Rows.as_of(account, question.settings_from).require(AccountSettings, AccountSettings.KEY)


_books = _Books()


class _Marked(NamedTuple):
    pnl: Decimal
    beyond_stop: Decimal  # the part of its open loss that its stop does not cover


class OpenTrades:
    """One transaction's view of one scope, its own earlier writes included."""

    def __init__(self, money: Money, marks: FreshMarks, scope: Scope) -> None:
        self.money, self.marks, self.rows, self.scope = money, marks, money.rows, scope
        question = _Question(tuple(scope.items()), money.settings.valid_from)
        self._book = _books.get(self.rows.account, question, self.rows.base_index).copy()
        self._changed = self.rows.watch(Trade)
        self._marked: dict[str, _Marked] = {}
        self._sums = _Marked(ZERO, ZERO)
        self._rates = money.nothing()  # only for what it has to say about them
        for held in self._book.held.values() if self._book.held and marks.has_any else ():
            self._mark(held)

    def now(self, without: str = "") -> Open:
        """Leave out the trade that is being judged, if it has a row already."""
        self._catch_up()
        own = self._book.held.get(without)
        self._put(without, None)
        unmarked = len(self._book.held) - len(self._marked)
        found = self._summed(self._book, self._sums, self.marks.now, unmarked=unmarked, has_marks=bool(self._marked))
        self._put(without, own)
        return found

    def at(self, moment: datetime, without: str = "") -> Open:
        """As they stood at an earlier moment, for which no mark is kept."""
        self._catch_up()
        held = [one for one in self._book.held.values() if one.trade.opened_at <= moment]
        closed = self.rows.find(Trade, status=Status.CLOSED, at__gt=moment, opened_at__lte=moment, **self.scope)
        held += [Held(trade, self.money.settings) for trade in closed]
        book = Book(one for one in held if one.trade.key != without)
        # A run must not learn of today's rates.
        rated_at = moment if self.scope.get("run") else self.marks.now
        return self._summed(book, _Marked(ZERO, ZERO), rated_at, unmarked=0, has_marks=False)

    def _catch_up(self) -> None:
        wanted = Filter(self.scope | {"status": Status.OPEN})
        self.rows.preload(Trade, self._changed)
        while self._changed:
            trade = self.rows.require(Trade, self._changed.pop())
            self._put(trade.key, Held(trade, self.money.settings) if wanted.passes(vars(trade)) else None)

    def _put(self, key: str, held: Held | None) -> None:
        if before := self._marked.pop(key, None):
            self._sums = _Marked(*map(EXACT.subtract, self._sums, before))
        self._book.put(key, held)
        if held and self.marks.has_any:
            self._mark(held)

    def _mark(self, held: Held) -> None:
        mark = held.mark(self.marks)
        if mark.pnl is not None and mark.currency:
            pnl, at_stop = self._at_home(mark.pnl, mark.currency), self._at_home(held.at_stop.amount, held.currency)
            marked = self._marked[held.trade.key] = _Marked(pnl, max(ZERO, EXACT.subtract(-pnl, at_stop)))
            self._sums = _Marked(*map(EXACT.add, self._sums, marked))

    def _at_home(self, amount: Decimal | None, currency: str) -> Decimal:
        converted = self.money.converted(amount or ZERO, currency, self.marks.now)
        self._rates.include(converted)
        return converted.net

    def _summed(self, book: Book, marked: _Marked, rated_at: datetime, *, unmarked: int, has_marks: bool) -> Open:
        risk = ConvertedSum(self.money.settings.currency, marked.beyond_stop)
        risk.include(replace(self._rates, exact=ZERO))
        for currency, amount in book.at_stops.items():
            self.money.add(risk, amount, currency, rated_at)
        of_marks, of_stops = list(doubts_of(self._rates)), list(doubts_of(risk))
        if unmarked:
            of_marks.append(
                Gap(f"the open P&L of {counted(unmarked, 'open trade')} is left out, for want of a fresh mark")
            )
        if book.unmeasured:
            of_stops.append(Gap(f"the risk of {counted(book.unmeasured, 'open trade')} is unknown, for want of a stop"))
        if book.late_stops:
            annotated = counted(book.late_stops, "open trade")
            of_stops.append(f"the risk of {annotated} goes by a stop that was annotated after the entry")
        of_sizes = sorted(+book.assumptions)[:_MOST_NAMED]
        if unsized := sorted(+book.unsized)[:_MOST_NAMED]:
            of_sizes.append(Gap(f"open risk may be more, as the multiplier of {', '.join(unsized)} is unknown"))
        of_stops += of_sizes
        if has_marks:
            of_marks += of_sizes
        return Open(risk.net, marked.pnl, tuple(of_stops), tuple(of_marks))
