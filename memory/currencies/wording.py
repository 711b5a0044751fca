"""How a worked-out amount, such as a mean, is written for people."""

from decimal import Decimal

from memory.amounts import money
from memory.instruments.spellings.pairs import FIAT
from memory.words import DOLLAR_COINS

_IN_CENTS = DOLLAR_COINS | set(FIAT.split("|"))
_HALF_A_CENT = 0.005


def money_in(value: float | Decimal, currency: str) -> str:
    """Write it with its sign. A float is worked out and has endless digits, where a Decimal was recorded."""
    if isinstance(value, Decimal) or abs(value) >= 0.1:
        return money(value, signed=True)
    if currency not in _IN_CENTS:
        return money(float(f"{value:.4g}"), signed=True)
    # Under half a cent one digit stays, so that a loss does not read as zero.
    return money(round(value, 2) if abs(value) >= _HALF_A_CENT else float(f"{value:.1g}"), signed=True)
