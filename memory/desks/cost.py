"""An open trade's notional at its entry, by the same reading of its contract as its mark."""

from decimal import Decimal
from typing import NamedTuple

from memory.amounts import exactly
from memory.executions.valuation import NoFigure, Valuation
from memory.instruments.instrument import Basis
from memory.models import Trade


class Cost(NamedTuple):
    amount: Decimal | None = None
    currency: str = ""  # that of the trade's mark, unless it is a face value
    is_face_value: bool = False  # of an inverse contract, so that no price changes it
    is_assumed: bool = False  # nothing shows that its size counts units
    reason: str = ""  # why it has no amount


def cost_of(trade: Trade, valuation: Valuation) -> Cost:
    with exactly():
        try:
            held = valuation.held(trade)
        except NoFigure as reason:
            return Cost(reason=str(reason))
        instrument, units = held.instrument, held.quantity * held.point_value
        if not instrument.inverse:
            return Cost(units * held.entry_price, held.currency, is_assumed=instrument.basis == Basis.ASSUMED)
    if not instrument.id.startswith(f"{instrument.root}USD"):
        return Cost(reason="it is an inverse contract, and the currency of its size is unknown")
    return Cost(units, "USD", is_face_value=True)
