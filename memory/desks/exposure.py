"""What a desk has open: its notional by instrument, and its open P&L, in the desk's currency at today's rates."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import timedelta
from decimal import Decimal

from audit import clock
from memory.amounts import EXACT, counted, money
from memory.currencies.sources import Sources
from memory.currencies.sums import ConvertedSum
from memory.desks.cost import Cost, cost_of
from memory.desks.desk import Desk
from memory.evaluation.prices.marks import MOST_VALUED, Marks, OpenTotal
from memory.executions.valuation import Mark
from memory.instruments.resolver import instrument_of
from memory.journal.prices import instrument_in
from memory.models import Account, Trade
from memory.words import Direction, Status


@dataclass
class Holding:
    """The open trades in one instrument, however each account spells it."""

    instrument: str
    long: ConvertedSum
    short: ConvertedSum
    held_as: Counter[tuple[Account, str]] = field(default_factory=Counter)  # trades, by account and spelling
    at_mark: int = 0
    at_cost: int = 0
    at_face: int = 0  # inverse contracts, whose size is in dollars whatever the price
    age: timedelta | None = None  # of the oldest mark
    unvalued: Counter[str] = field(default_factory=Counter)  # trades, by the reason that they have no notional
    is_assumed: bool = False

    @property
    def net(self) -> Decimal:
        return EXACT.subtract(self.long.net, self.short.net)

    @property
    def gross(self) -> Decimal:
        return EXACT.add(self.long.net, self.short.net)

    @property
    def is_valued(self) -> bool:
        return bool(self.at_mark or self.at_cost or self.at_face)

    @property
    def spellings(self) -> list[tuple[Account, str, int]]:
        return [(account, symbol, count) for (account, symbol), count in self.held_as.items()]

    @property
    def doubts(self) -> list[str]:
        found = [f"Leaves out {counted(count, 'trade')}: {reason}." for reason, count in self.unvalued.items()]
        for name, side in (("long", self.long), ("short", self.short)):
            for currency, amount in sorted(side.unconverted.items()):
                found.append(f"Leaves out {money(amount)} {currency} {name}, which has no rate into {side.currency}.")
        if stale := sorted(self.long.stale | self.short.stale):
            found.append(f"The rate for {', '.join(stale)} is stale.")
        if self.is_assumed:
            found.append("No market or multiplier was given, so its size was taken to count units.")
        return found

    def count(self, cost: Cost, mark: Mark) -> None:
        """Note how one more trade was valued."""
        if cost.is_face_value:
            self.at_face += 1
        elif mark.age is None:
            self.at_cost += 1
        else:
            self.at_mark += 1
            self.age = max(self.age or mark.age, mark.age)
        self.is_assumed = self.is_assumed or cost.is_assumed


@dataclass(frozen=True)
class OpenPart:
    """One account's open trades."""

    trades: int
    marked: OpenTotal
    pnl: ConvertedSum


class Book:
    def __init__(self, desk: Desk, mode: str) -> None:
        self.desk, self.mode = desk, mode
        self.left_out: list[str] = []  # accounts with too many open trades to value
        self._holdings: dict[str, Holding] = {}
        self._now = clock.now()
        self.parts = {account.name: self._take_in(account) for account in desk.accounts}

    @property
    def holdings(self) -> list[Holding]:
        """The largest comes first."""
        return sorted(self._holdings.values(), key=lambda one: (-one.gross, one.instrument))

    def _take_in(self, account: Account) -> OpenPart:
        held = Trade.objects.current().filter(account=account, mode=self.mode, status=Status.OPEN)
        pnl, count = ConvertedSum(self.desk.currency), held.count()
        if count > MOST_VALUED:
            self.left_out.append(account.name)
            return OpenPart(count, OpenTotal.too_many(count), pnl)
        marks, sources = Marks(account), Sources(account, self.desk.settings_of(account))
        marked = OpenTotal.of([self._add(trade, marks, sources) for trade in held.order_by("symbol", "key")])
        for currency, amount in marked.by_currency.items():
            pnl.add(amount, currency, sources.at(currency, self._now))
        return OpenPart(count, marked, pnl)

    def _add(self, trade: Trade, marks: Marks, sources: Sources) -> Mark:
        holding, cost, mark = self._holding_of(trade), cost_of(trade, marks), marks.mark(trade)
        holding.held_as[marks.account, trade.symbol] += 1
        if cost.amount is None:
            holding.unvalued[cost.reason] += 1
            return mark
        is_short, notional = trade.direction == Direction.SHORT, cost.amount
        if mark.pnl is not None and not cost.is_face_value:
            # The cost and the move since hold across a split, which size times price would not.
            notional = EXACT.subtract(notional, mark.pnl) if is_short else EXACT.add(notional, mark.pnl)
        side, conversion = holding.short if is_short else holding.long, sources.at(cost.currency, self._now)
        side.add(notional.copy_abs(), cost.currency, conversion)
        if conversion:
            holding.count(cost, mark)
        return mark

    def _holding_of(self, trade: Trade) -> Holding:
        identity = (instrument_in(trade) or instrument_of(trade.symbol, trade.market)).id
        if identity not in self._holdings:
            currency = self.desk.currency
            self._holdings[identity] = Holding(identity, ConvertedSum(currency), ConvertedSum(currency))
        return self._holdings[identity]
