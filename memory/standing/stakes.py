"""What one open trade stands to lose, and the running sums over several."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from decimal import Decimal

from memory.amounts import EXACT, ZERO
from memory.executions.valuation import Mark, NoFigure, Price
from memory.instruments.resolver import Said, resolve
from memory.journal.contracts import contract_of
from memory.models import AccountSettings, Trade
from memory.risk.stops import Order
from memory.standing.fresh_marks import FreshMarks


class Held:
    def __init__(self, trade: Trade, settings: AccountSettings) -> None:
        said = Said(trade.market, multiplier=trade.multiplier)
        instrument = contract_of(trade, settings) or resolve(trade.symbol, said).instrument
        instrument = instrument.model_copy(update={"currency": instrument.currency or trade.currency})
        order = Order(trade.symbol, instrument, trade.entry_price, trade.quantity, settings)
        self.trade, self.at_stop = trade, order.risk_at(trade.stop, trade.direction)
        if self.at_stop.amount is not None and (rest := _unfilled(trade)):
            to_come = replace(order, price=trade.decided_price, size=rest).risk_at(trade.stop, trade.direction)
            self.at_stop = replace(self.at_stop, amount=EXACT.add(self.at_stop.amount, to_come.amount or ZERO))
        self.currency = self.at_stop.currency or settings.currency
        # The notional needs no stop, so it tells what is known of any trade's multiplier.
        worth = order.notional()
        self.is_unsized = worth.is_least
        self.assumption = worth.caveat if worth.amount is not None and not worth.is_least else ""
        self._valued: tuple[Price | None, Mark] = None, Mark()

    def mark(self, marks: FreshMarks) -> Mark:
        try:
            price = marks.price(self.trade)
        except NoFigure:
            return Mark()
        valued = self._valued
        if valued[0] != price:
            valued = self._valued = price, marks.mark(self.trade)
        return valued[1]


def _unfilled(trade: Trade) -> Decimal:
    """The part of a decided size that may still be filled. The first exit ends the order."""
    position, decided = trade.position, (trade.reported or {}).get("quantity")
    if not (position and decided) or trade.mismatch or Decimal(position["exited"]):
        return ZERO
    return max(ZERO, Decimal(decided) * Decimal(position.get("split_ratio", 1)) - Decimal(position["ordered"]))


class Book:
    """Open trades, with running sums of what they would lose at their stops."""

    def __init__(self, held: Iterable[Held] = ()) -> None:
        self.held: dict[str, Held] = {}
        self.at_stops: dict[str, Decimal] = {}  # by currency
        self.unmeasured = 0
        self.late_stops = 0  # those that were annotated
        self.unsized: Counter[str] = Counter()  # by symbol, those whose multiplier is unknown
        self.assumptions: Counter[str] = Counter()  # about the others' multipliers
        for one in held:
            self.put(one.trade.key, one)

    def copy(self) -> "Book":
        twin = Book()
        twin.held, twin.at_stops = self.held.copy(), self.at_stops.copy()
        twin.unsized, twin.assumptions = self.unsized.copy(), self.assumptions.copy()
        twin.unmeasured, twin.late_stops = self.unmeasured, self.late_stops
        return twin

    def put(self, key: str, held: Held | None) -> None:
        if before := self.held.pop(key, None):
            self._count(before, -1)
        if held:
            self.held[key] = held
            self._count(held, 1)

    def _count(self, held: Held, sign: int) -> None:
        if held.is_unsized:
            self.unsized[held.trade.symbol] += sign
        if held.assumption:
            self.assumptions[held.assumption] += sign
        if (risk := held.at_stop.amount) is None:
            self.unmeasured += sign
            return
        self.at_stops[held.currency] = EXACT.fma(risk, sign, self.at_stops.get(held.currency, ZERO))
        if "stop" in held.trade.annotated:
            self.late_stops += sign
