"""Where a desk stands: one total in its currency, and each account's part of it."""

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from memory.amounts import by_currency
from memory.currencies.sums import ConvertedSum
from memory.desks.day import AccountDay, DeskDay, today_of
from memory.desks.desk import Desk
from memory.desks.exposure import Book, OpenPart
from memory.desks.net import net_in
from memory.models import Account, Trade
from memory.selection.filters import ALL, Filters
from memory.selection.trades import Selection
from memory.words import Mode, Status


class Part(NamedTuple):
    account: Account
    net: ConvertedSum
    today: AccountDay | None  # None if it could not be read
    open: OpenPart


class Standing:
    """It counts all three domains, as limits do. Each figure is worked out when it is first asked for."""

    def __init__(self, desk: Desk, mode: str = Mode.LIVE) -> None:
        self.desk, self.mode = desk, mode

    @cached_property
    def day(self) -> DeskDay:
        return today_of(self.desk, self.mode)

    @cached_property
    def book(self) -> Book:
        return Book(self.desk, self.mode)

    @cached_property
    def parts(self) -> list[Part]:
        return [
            Part(account, self._nets[account.name], self.day.parts.get(account.name), self.book.parts[account.name])
            for account in self.desk.accounts
        ]

    @cached_property
    def net(self) -> ConvertedSum:
        return self._total(self._nets.values())

    @cached_property
    def open_pnl(self) -> ConvertedSum:
        return self._total(part.pnl for part in self.book.parts.values())

    @property
    def open_trades(self) -> int:
        return sum(part.trades for part in self.book.parts.values())

    @property
    def unmarked(self) -> int:
        return sum(part.marked.unvalued for part in self.book.parts.values())

    @property
    def has_open_pnl(self) -> bool:
        return self.unmarked < self.open_trades

    @cached_property
    def closed_without_pnl(self) -> int:
        closed = Trade.objects.current().filter(account__in=self.desk.accounts, mode=self.mode, status=Status.CLOSED)
        return closed.filter(net_pnl__isnull=True).count()

    def warnings(self) -> list[str]:
        """Say what each total leaves out, for a door that has no room to say so beside it."""
        found = []
        for name, total in (("The net", self.net), ("Today's net", self.day.net), ("Open P&L", self.open_pnl)):
            if total.missing:
                amounts = by_currency(total.unconverted, signed=True)
                found.append(f"{name} leaves out {amounts}, which has no rate into {total.currency}.")
            if total.stale:
                found.append(f"{name} rests on a stale rate for {', '.join(sorted(total.stale))}.")
        if self.closed_without_pnl:
            found.append(f"The net leaves out closed trades that have no P&L: {self.closed_without_pnl:,}.")
        if self.unmarked:
            found.append(f"Open P&L leaves out open trades that have no figure: {self.unmarked:,}.")
        if self.mode == Mode.LIVE and self.day.doubt:
            return [*found, self.day.doubt]
        return found + [f"Today's net is incomplete: {fault}." for fault in self.day.faults]

    @cached_property
    def _nets(self) -> dict[str, ConvertedSum]:
        filters = Filters(domain=ALL, mode=Mode(self.mode))
        return {one.name: net_in(Selection.pinned_now(one, filters), self.desk.currency) for one in self.desk.accounts}

    def _total(self, parts: Iterable[ConvertedSum]) -> ConvertedSum:
        found = ConvertedSum(self.desk.currency)
        for part in parts:
            found.include(part)
        return found
