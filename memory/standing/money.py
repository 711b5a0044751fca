"""Adding up an account's money in its own currency, for the limits. It uses rates that are not in the ledger yet."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import replace
from datetime import datetime
from decimal import Decimal
from functools import cached_property, partial
from itertools import pairwise
from typing import Any, TypeVar

from memory.currencies.par import at_par
from memory.currencies.rates import AT_PAR
from memory.currencies.sources import Sources
from memory.currencies.sums import ConvertedSum
from memory.currencies.used import other_currencies
from memory.facts.cache import LedgerCache
from memory.facts.rows import Rows
from memory.models import Account, AccountSettings, CashMovement, Projection, Rate, Trade
from memory.words import CashKind, Mode, Status

T = TypeVar("T")
Lookups = dict[str, Any]
Scope = Lookups  # those that narrow an account to what one set of limits is about
Watched = tuple[type[Projection], str, Lookups]  # rows, with the field that an answer depends on most
_Answers = dict[Hashable, tuple[list[Decimal], Any]]

TRADED = (Status.OPEN, Status.CLOSED)

_MOST_KEPT = 200
_FEW_RATES = 4  # in a day. With more, it is quicker to read each row than to ask for a total at each rate


class _UntilARate(LedgerCache[None, _Answers]):
    """Each answer carries the state of the rows that it came from, so only a new rate has to clear them."""

    def load(self, account: Account, question: None, index: int) -> _Answers:
        return {}

    def advance(self, answer: _Answers, account: Account, question: None, since: int, index: int) -> _Answers | None:
        return None if Rows.as_of(account, None).has_begun(Rate, since) else answer


_answers = _UntilARate()


def scope_of(mode: str, run: str = "") -> Scope:
    """The trades that share one equity. Each backtest run has its own, and so have the backtests that name none."""
    return {"mode": mode, "run": run} if mode == Mode.BACKTEST else {"mode": mode}


def whole_of(scope: Scope) -> Scope:
    """Widen a scope to all the trades that share its equity."""
    return scope_of(scope["mode"], scope.get("run", ""))


def takes_cash(scope: Scope) -> bool:
    """A cash movement names no run, so none belongs to one."""
    return not scope.get("run")


def of_cash(scope: Scope) -> Lookups:
    return {name: value for name, value in scope.items() if name != "run"}


def until(field: str, moment: datetime, now: datetime) -> Lookups:
    """The present has no upper bound: a caller's clock may run a little ahead of ours."""
    return {f"{field}__lte": moment} if moment < now else {}


class Money:
    """One transaction's view, its own earlier writes included."""

    def __init__(self, rows: Rows, settings: AccountSettings) -> None:
        self.rows, self.settings = rows, settings
        self.sources = Sources(rows.account, settings)
        self._at_par = at_par(settings.currency, settings)

    @property
    def currencies(self) -> list[str]:
        return sorted({self.settings.currency, *self._stored_currencies, *self.rows.currencies})

    @property
    def has_cash(self) -> bool:
        """Most accounts that only agents write to have no cash movement, and need none of their totals."""
        return self.rows.has_any(CashMovement)

    @property
    def foreign(self) -> frozenset[str]:
        return frozenset(self.currencies) - self._at_par

    @property
    def needs_rates(self) -> bool:
        return bool(self.foreign)

    @cached_property
    def _stored_currencies(self) -> frozenset[str]:
        return other_currencies(self.rows, self.settings.currency)

    def nothing(self) -> ConvertedSum:
        return ConvertedSum(self.settings.currency)

    def add(self, to: ConvertedSum, amount: Decimal, currency: str, at: datetime) -> None:
        if amount:
            to.add(amount, currency, self.sources.at(currency, at))

    def converted(self, amount: Decimal, currency: str, at: datetime) -> ConvertedSum:
        found = self.nothing()
        self.add(found, amount, currency, at)
        return found

    def add_total(self, to: ConvertedSum, model: type[Projection], field: str, **lookups: Any) -> None:
        """Add the sum of a field over every currency, each row at the rate of its `at`."""
        for currency in self.currencies:
            lookups["currency"] = currency
            if currency in self._at_par:
                to.add(self.rows.total(model, field, **lookups), currency, AT_PAR)
            elif "at__gte" in lookups and "at__lt" in lookups:
                to.include(self._converted(currency, self._of_day(model, field, lookups)))
            elif any(name.startswith("at__") for name in lookups):
                to.include(self._converted(currency, self._each(model, field, lookups)))
            else:
                to.include(self._of_all_time(model, field, lookups))

    def net_of_trades(self, **lookups: Any) -> ConvertedSum:
        """Without the funding that only an agent vouches for."""
        net = self.nothing()
        self.add_total(net, Trade, "net_pnl", status__in=TRADED, **lookups)
        if self.has_cash and self.rows.count(CashMovement, kind=CashKind.FUNDING, claimed=True):
            claimed = self.nothing()
            self.add_total(claimed, Trade, "claimed", status__in=TRADED, **lookups)
            net.include(replace(claimed, exact=claimed.exact.copy_negate()))
        return net

    def _converted(self, currency: str, amounts: Iterator[tuple[datetime, Decimal]]) -> ConvertedSum:
        found = self.nothing()
        for at, amount in amounts:
            self.add(found, amount, currency, at)
        return found

    def _each(self, model: type[Projection], field: str, lookups: Lookups) -> Iterator[tuple[datetime, Decimal]]:
        """Yield them in order of time, so that each day's rates are read once."""
        rows = map(vars, self.rows.find(model, ("key", "at", field), **lookups))
        yield from sorted((row["at"], row[field]) for row in rows if row[field])

    def _of_day(self, model: type[Projection], field: str, lookups: Lookups) -> Iterator[tuple[datetime, Decimal]]:
        start, stop = lookups["at__gte"], lookups["at__lt"]
        changes = self.sources.changes(lookups["currency"], start, stop)
        if len(changes) >= _FEW_RATES:
            yield from self._each(model, field, lookups)
            return
        last = lookups.get("at__lte") or stop
        for since, until in pairwise([start, *changes, stop]):
            if since <= last:
                yield since, self.rows.total(model, field, **lookups | {"at__gte": since, "at__lt": until})

    def kept(self, question: Hashable, watched: list[Watched], read: Callable[[], T]) -> T:
        """Keep an answer from one decision to the next, until any of the watched rows or any rate changes."""
        # Each new version of a row raises the sum of the indexes at which they began.
        state = [
            self.rows.total(model, name, **lookups)
            for model, field, lookups in watched
            for name in (None, field, "valid_from")
        ]
        question = question, self.settings.valid_from
        known = self._kept.get(question)
        if known is None or known[0] != state:
            if len(self._kept) >= _MOST_KEPT:
                self._kept.clear()
            known = self._kept[question] = state, read()
        answer: T = known[1]
        return answer

    def _of_all_time(self, model: type[Projection], field: str, lookups: Lookups) -> ConvertedSum:
        def read() -> ConvertedSum:
            return self._converted(lookups["currency"], self._each(model, field, lookups))

        return self.kept((model, field, *lookups.items()), [(model, field, dict(lookups))], read)

    @cached_property
    def _kept(self) -> _Answers:
        rows = self.rows
        if rows.cache:
            return rows.cache.answer(Rate, "money", partial(_answers.get_at, rows.cache.head, rows.account, None))
        return _answers.get(rows.account, None) if rows.base_index is None else {}
