"""An open trade's notional at its entry, by the same reading of its contract as its mark."""

from decimal import Decimal
from typing import NamedTuple

from memory.amounts import exactly
from memory.evaluation.prices.marks import Marks
from memory.executions.valuation import NoFigure
from memory.instruments.instrument import Basis
from memory.journal.contracts import contract_of, is_past_expiry
from memory.journal.trade import no_multiplier
from memory.models import Trade


class Cost(NamedTuple):
    amount: Decimal | None = None
    currency: str = ""  # that of the trade's mark, unless it is a face value
    is_face_value: bool = False  # of an inverse contract, so that no price changes it
    is_assumed: bool = False  # nothing shows that its size counts units
    reason: str = ""  # why it has no amount


class Costs(Marks):
    def cost(self, trade: Trade) -> Cost:
        try:
            with exactly():
                return self._cost(trade)
        except NoFigure as reason:
            return Cost(reason=str(reason))

    def _cost(self, trade: Trade) -> Cost:
        if is_past_expiry(trade):
            raise NoFigure("it is past its expiry")
        if not trade.quantity or trade.entry_price is None:
            raise NoFigure("its size or its cost is unknown")
        instrument = contract_of(trade, self.settings) or self._old_contract(trade)
        point_value = instrument.scaled(instrument.multiplier)
        if point_value is None:
            raise NoFigure(no_multiplier(trade.symbol))
        if not instrument.inverse:
            amount = trade.quantity * trade.entry_price * point_value
            return Cost(amount, self._currency(trade, instrument), is_assumed=instrument.basis == Basis.ASSUMED)
        if not instrument.id.startswith(f"{instrument.root}USD"):
            raise NoFigure("it is an inverse contract, and the currency of its size is unknown")
        return Cost(trade.quantity * point_value, "USD", is_face_value=True)
